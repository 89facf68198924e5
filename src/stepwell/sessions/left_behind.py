"""Telling a session which uncommitted files the last handoff left behind."""

from __future__ import annotations

import os

from stepwell.model.errors import BadFile
from stepwell.model.text import clip, some_of
from stepwell.store.layout import JOURNAL
from stepwell.store.records import journal
from stepwell.store.state import answer_cache, hook_state, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project
    from stepwell.system.git import Status


def report(project: Project, status: Status) -> list[str]:
    """One line, until commits have brought those files, a newer handoff arrives, or the files are back as they were."""
    name = next(journal.handoff_names(project.layout), None)
    if name is None or not _mentions_any(project, name):
        return []
    author, left = answer_cache.remembered(
        project.layout, "left-behind", [name, status.head], lambda: _still_left(project, name)
    )
    changed = set(map(printable_path, status.changed))
    if absent := [] if _was_made_here(project, name) else [path for path in left if path not in changed]:
        whose = f"The last handoff, by {clip(author, 60)}, left files uncommitted"
        return [f"{whose}, and this checkout lacks that work: {some_of(absent)}."]
    here = [path for path in left if path in changed]
    return [f"The last handoff left files uncommitted here: {some_of(here)}."] if here else []


def note_made_here(project: Project, name: str) -> None:
    hook_state.write_json(paths.last_handoff(project.layout), {"name": name})


def printable_path(path: str) -> str:
    """A file's name need not be UTF-8, and a record must be."""
    return os.fsencode(path).decode(errors="replace")


def _was_made_here(project: Project, name: str) -> bool:
    return hook_state.read_json(paths.last_handoff(project.layout)) == {"name": name}


def _mentions_any(project: Project, name: str) -> bool:
    """Most handoffs leave nothing, and need no parser to tell."""
    try:
        with open(project.layout.at(f"{JOURNAL}/{name}/HANDOFF.md"), "rb") as file:
            return b"\nuncommitted:" in file.read(10_000)
    except OSError:
        return False


def _still_left(project: Project, name: str) -> tuple[str, list[str]]:
    try:
        handoff = journal.read_handoff(project.layout, name)
    except BadFile:
        return "", []  # drift reports it
    start = handoff.commit and project.git.resolve(f"{handoff.commit}^{{commit}}")
    # A squash or a rebase may have taken that commit away, but not the time.
    since = [f"{start}..HEAD"] if start else [f"--since={handoff.at}", "HEAD"]
    committed = project.git.ask("log", "--format=", "--name-only", "-z", "--no-renames", *since, "--") or ""
    names = {printable_path(path).strip("\n") for path in committed.split("\0")}
    return handoff.author, [path for path in handoff.uncommitted if path not in names]
