"""What every runner's module provides, and what it is given."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from stepwell.core.proof.outcomes import Selection
from stepwell.model.record import Record

LARGEST_REPORT = 64 * 1024 * 1024


class Unreadable(Exception):
    """A report proves nothing. The message says why."""


class Case(Record):
    """One line of a report: a test with one set of parameters, or something that did not load."""

    file: str  # from the repository's root
    name: str = ""
    outcome: str  # passed, failed, error (its set-up failed), skipped or unloadable
    why: str = ""  # it did not load
    owner: str = ""  # begins its id in place of the file, where a test is known by its package


class Run(Record):
    """One run of a check."""

    root: str  # the real path of the worktree that it runs in
    folder: str  # for probes and reports; it goes when the run ends
    text: str  # its command, with the scripts that it calls
    variables: dict[str, str]  # its whole environment, which a runner's `ask` adds to
    only: Selection | None = None

    def relative(self, path: str) -> str:
        """A file as git names it. One outside the worktree keeps its whole path."""
        if not os.path.isabs(path):
            return path
        for spelling in (os.path.normpath(path), os.path.realpath(path)):
            if f"{spelling}/".startswith(f"{self.root}/"):
                return os.path.relpath(spelling, self.root)
        return path

    def reports(self, suffix: str) -> list[str]:
        return [f"{self.folder}/{name}" for name in sorted(os.listdir(self.folder)) if name.endswith(suffix)]


def rewrite_commands(command: str, pattern: str, replace: Callable[[str], str]) -> str:
    """Only where this shell starts a command: a quoted one may run in a container, or on another machine."""

    def replaced(found: re.Match[str]) -> str:
        before = command[: found.start("own")]
        is_quoted = before.count("'") % 2 or before.count('"') % 2 or "<<" in before
        return found[0] if is_quoted else found["start"] + replace(found["own"])

    start = r"""(?:^|[;&|(\n])\s*(?:(?:export|env|exec|\w+=(?:"[^"]*"|'[^']*'|[^\s"';&|])*) +)*"""
    return re.sub(f"(?P<start>{start})(?P<own>{pattern})", replaced, command)


class Runner:
    name: str
    called: str  # a regular expression that finds it in a command
    words: tuple[str, ...]  # one of these is in all that `called` matches; looking for them spares compiling it

    def is_named_in(self, text: str) -> bool:
        return any(word in text for word in self.words)

    def is_called_in(self, text: str) -> bool:
        return self.is_named_in(text) and bool(re.search(rf"(?<![\w.-])(?:{self.called})(?![\w./=-])", text))

    def ask(self, run: Run) -> None:
        """Arrange for a report in `run.folder`, and for only the tests of `run.only` to run."""
        raise NotImplementedError

    def reaching(self, command: str, run: Run) -> str:
        """The command, changed only where it would shut out what `ask` has arranged."""
        return command


def read_report(path: str, shown_as: str = "the runner's report") -> bytes:
    if os.path.getsize(path) > LARGEST_REPORT:
        raise Unreadable(f"{shown_as} is larger than {LARGEST_REPORT // 2**20} MiB")
    with open(path, "rb") as file:
        return file.read()
