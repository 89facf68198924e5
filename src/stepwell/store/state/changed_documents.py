"""The documents that a session's present turn has changed. Hooks of parallel tools append, so none needs a lock."""

from __future__ import annotations

import os

from stepwell.store.state.hook_state import file_name
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout


class Touched:
    def __init__(self, layout: Layout, session: str) -> None:
        self._path = f"{layout.private}/touched/{file_name(session)}"

    def note(self, what: str, subjects: list[str]) -> None:
        """`changed` or `triaged` with paths, `warned` with messages, `reported` with paths."""
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        with open(self._path, "ab", buffering=0) as file:
            file.write("".join(f"{fastjson.dumps([what, each])}\n" for each in subjects).encode())

    def noted(self, what: str) -> list[str]:
        return list(dict.fromkeys(subject for kind, subject in self._notes() if kind == what))

    def to_report(self) -> list[str]:
        """Those changed since the agent last triaged them; none once this turn has had its report."""
        last = {subject: kind for kind, subject in self._notes()}
        return [] if self.noted("reported") else sorted(path for path, kind in last.items() if kind == "changed")

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def clear(self) -> None:
        try:
            os.unlink(self._path)
        except FileNotFoundError:
            pass

    def _notes(self) -> list[list[str]]:
        try:
            with open(self._path, "rb") as file:
                notes: list[list[str]] = [fastjson.loads(line.decode()) for line in file]
        except (OSError, ValueError):
            return []
        return notes
