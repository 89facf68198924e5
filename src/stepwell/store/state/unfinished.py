"""A note of the command that is writing records in order to commit them, so that a retry does not write them twice."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from stepwell.store.layout import LOCAL, RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import files


class Unfinished:
    """Hold the commit lock. The note is one JSON object a line: the command, each file written, then the outcome."""

    def __init__(self, project: Project, command: str) -> None:
        self.layout = project.layout
        self.command = command
        self.path = project.retry_mark("unfinished.jsonl")

    def resume(self) -> dict[str, Any] | None:
        """The outcome of the same command, if it was stopped with all its records written. Half of them are undone."""
        lines = self._read()
        if lines[:1] != [{"command": self.command}]:
            return None
        written = [line for line in lines if "path" in line]
        if "outcome" in lines[-1]:
            is_intact = all(os.path.exists(line["path"]) for line in written)
            return lines[-1]["outcome"] if is_intact else None
        for line in reversed(written):
            if _digest(files.bytes_if_present(line["path"])) == line["after"]:
                _put_back(line["path"], line["before"])
        return None

    @contextmanager
    def noting_writes(self) -> Iterator[None]:
        files.remove(self.path)
        self._append({"command": self.command})
        files.before_write.append(self._note_write)
        try:
            yield
        finally:
            files.before_write.remove(self._note_write)

    def note_outcome(self, outcome: dict[str, Any]) -> None:
        self._append({"outcome": outcome})

    def _note_write(self, path: str, content: bytes) -> None:
        if is_under(path, self.layout.at(RECORDS)) and not is_under(path, self.layout.at(LOCAL)):
            before = files.bytes_if_present(path)
            text = None if before is None else os.fsdecode(before)
            self._append({"path": path, "before": text, "after": _digest(content)})

    def _append(self, line: dict[str, Any]) -> None:
        with open(self.path, "a", encoding="ascii") as file:
            file.write(json.dumps(line) + "\n")

    def _read(self) -> list[dict[str, Any]]:
        """A line that was cut short has no line end, and what it announced never happened."""
        return [json.loads(line) for line in (files.bytes_if_present(self.path) or b"").split(b"\n")[:-1]]


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _put_back(path: str, before: str | None) -> None:
    if before is not None:
        files.write(path, os.fsencode(before))
        return
    files.remove(path)
    with suppress(OSError):
        os.rmdir(os.path.dirname(path))
