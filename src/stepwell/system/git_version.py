"""The oldest git that works, and the refusal of older ones."""

from __future__ import annotations

import os
from contextlib import suppress

from stepwell.model.errors import BadFile, Refused
from stepwell.system import files
from stepwell.system.git import Git

# 2.26 brought `config --show-scope` and 2.29 `fetch --no-write-fetch-head`. Only since 2.30 does
# `rev-parse --end-of-options` keep a revision that starts with a dash from acting as an option.
OLDEST = (2, 30)


def require_recent_git(note: str | None = None) -> None:
    """With a file for a note, git is asked only when the program on PATH is not the one last accepted."""
    program = _program_mark()
    if program is None:
        return  # the first call of git says that it is missing
    with suppress(BadFile):
        if note and files.read_if_present(note) == program:
            return
    # As in "git version 2.39.5 (Apple Git-154)". What cannot be read is no proof of age.
    version = (Git("/").ask("version") or "").removeprefix("git version ").partition(" ")[0]
    numbers = version.split(".")[:2]
    if all(map(str.isdecimal, numbers)) and tuple(map(int, numbers)) < OLDEST:
        raise Refused("old-git", f"Stepwell needs git {OLDEST[0]}.{OLDEST[1]} or later, and this is git {version}.", "")
    if note and os.path.isdir(os.path.dirname(note)):
        with suppress(OSError):  # a sandbox may keep git's directory read-only
            files.write(note, program, durable=False)


def _program_mark() -> str | None:
    for folder in os.get_exec_path():
        path = os.path.join(folder, "git")
        if os.path.isfile(path) and os.access(path, os.X_OK):
            facts = os.stat(path)
            return f"{OLDEST} {path!a} {facts.st_size} {facts.st_ctime_ns}\n"
    return None
