"""The report of one run of a Python test runner, in the format that `runners/probes.py` reads."""

from __future__ import annotations

import json
import os
import time

VARIABLE = "STEPWELL_REPORTS"


class Report:
    @classmethod
    def take(cls) -> Report | None:
        """Only the outermost runner reports: those that its tests start find the variable gone."""
        folder = os.environ.pop(VARIABLE, "")
        return cls(folder) if os.path.isdir(folder) else None

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.pid = os.getpid()
        self.lines: list[dict[str, object]] = []
        self.path = os.path.join(folder, f"{time.time_ns()}-{self.pid}.cases")
        with open(os.path.join(folder, "selection.json"), encoding="utf-8") as file:
            # Each chosen file's real path, with its chosen tests, or None for all of them.
            self.selection: dict[str, list[str] | None] | None = json.load(file)

    def wants(self, path: str, name: str | None = None) -> bool:
        if self.selection is None:
            return True
        names = self.selection.get(os.path.realpath(path), [])
        return names is None or (name in names if name else bool(names))

    def begin(self) -> None:
        """An empty report tells of a runner that never came to its end."""
        open(self.path, "w").close()

    def case(self, path: str, name: str, outcome: str) -> None:
        self.lines.append({"file": path, "name": name, "outcome": outcome})

    def unloadable(self, path: str, why: str) -> None:
        self.lines.append({"file": path, "outcome": "unloadable", "why": why.strip().split("\n")[-1]})

    def end(self) -> None:
        os.environ[VARIABLE] = self.folder
        if os.getpid() == self.pid and os.path.exists(self.path):  # a test may have forked
            with open(self.path, "w", encoding="utf-8") as file:
                json.dump(self.lines, file)
