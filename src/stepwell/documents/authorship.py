"""Who first committed each document, and when."""

from __future__ import annotations

import functools
from datetime import datetime

from stepwell.model.record import Record
from stepwell.store.project import Project


class Origin(Record):
    by: str
    at: datetime


class History:
    """Git is asked only if something is missing, and then once for the whole folder."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def origin(self, path: str) -> Origin | None:
        return self._origins.get(path)

    @functools.cached_property
    def user(self) -> str:
        return handle(self.project.git.author().partition("<")[0])

    @functools.cached_property
    def _origins(self) -> dict[str, Origin]:
        options = ("--reverse", "--diff-filter=AR", "-M", "--name-status", "-z")
        form = "--format=%x00%x01%P%x01%aI%x01%aN"
        folder = f":(literal){self.project.config.documents.folder}"
        log = self.project.git.ask(
            "-c", "log.showRoot=true", "-c", "log.follow=false", "log", *options, form, "--", folder
        )
        shallow = self.project.git.ask("rev-parse", "--is-shallow-repository") == "true"
        origins: dict[str, Origin] = {}
        for commit in (log or "").split("\0\x01")[1:]:
            header, *rest = commit.split("\0")
            parents, at, name = header.split("\x01", 2)
            if shallow and not parents:
                continue  # where a shallow clone's history is cut off, every file looks new
            origin, fields = Origin(by=handle(name), at=datetime.fromisoformat(at)), iter(rest)
            for change in (field.strip() for field in fields):
                if change == "A":
                    origins.setdefault(next(fields), origin)
                elif change.startswith("R"):
                    old, new = next(fields), next(fields)
                    if old in origins:
                        origins[new] = origins.pop(old)
        return origins


def handle(name: str) -> str:
    """`Ada Lovelace` is `@Ada-Lovelace`."""
    return "@" + ("-".join(name.split()).removeprefix("@") or "unknown")


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
