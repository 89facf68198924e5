"""The files that an import will write. None is written until all are valid."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stepwell.model.closing import result_of
from stepwell.model.errors import Refused
from stepwell.store.project import Project
from stepwell.system import clock, files


@dataclass
class Report:
    sources: list[dict[str, str]] = field(default_factory=list)  # `path` and `format`
    added: Counter[str] = field(default_factory=Counter)  # by noun: task, phase, decision...
    present: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)  # of the added tasks
    tasks: list[str] = field(default_factory=list)  # ids of the added tasks
    renamed: list[dict[str, str]] = field(default_factory=list)  # `from` and `to`
    absent: list[dict[str, str]] = field(default_factory=list)  # `task` and `after`
    left_out: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # the records that hold the sources' content, new or not


class Draft:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.texts: dict[str, str] = {}
        self.report = Report()
        self.at = clock.stamp()
        self.author = project.git.author()

    def add(self, noun: str, path: str, text: str) -> None:
        if len(text.encode(errors="replace")) > files.MAX_TEXT_BYTES:
            message = f"{path} would be larger than the {files.MAX_TEXT_BYTES // 2**20} MiB that a record may have."
            raise Refused("too-large", message, "Shorten it in a copy of the source, and import the copy.")
        self.texts[path] = text
        self.report.added[noun] += 1
        self.report.paths.append(path)

    def found(self, noun: str, path: str) -> None:
        self.report.present[noun] += 1
        self.report.paths.append(path)

    def read(self, path: str) -> str | None:
        """A record as it will be."""
        return self.texts.get(path) or files.read_if_present(self.project.layout.at(path), path)

    def closing(self, old: Any) -> dict[str, Any]:
        """Evidence holds only in the repository whose commits bear it out, so an `old` closing is merely kept."""
        if result_of(old) == "imported":
            return dict(old)
        return {"at": self.at, "by": self.author, "result": "imported", **({"was": old} if old else {})}
