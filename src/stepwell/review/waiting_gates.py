"""The gates that wait in any worktree of the clone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.core.projects import project_at
from stepwell.model.gate import Gate
from stepwell.model.record import Record
from stepwell.store.layout import find_repository
from stepwell.store.project import Project
from stepwell.store.state import gates


class PlacedGate(Record):
    gate: Gate
    worktree: str


def waiting_gates(project: Project) -> list[PlacedGate]:
    """This worktree's come first. A worktree that was removed has nobody left to wait for an answer."""
    placed = [PlacedGate(gate=gate, worktree=worktree) for worktree, gate in gates.waiting_anywhere(project)]
    standing = [each for each in placed if is_worktree(project, each.worktree)]
    return sorted(standing, key=lambda each: each.worktree != project.root)


def is_worktree(project: Project, root: str) -> bool:
    layout = find_repository(root)
    return bool(layout and layout.root == root and layout.common_dir == project.layout.common_dir)


@contextmanager
def in_worktree(project: Project, root: str) -> Iterator[Project]:
    layout = None if root == project.root else find_repository(root)
    if layout is None:
        yield project
        return
    other = project_at(layout)
    try:
        yield other
    finally:
        other.database.close()
