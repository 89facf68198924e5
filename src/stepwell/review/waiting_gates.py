"""The gates that wait in any worktree of the clone, or in a task that a run has parked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.core import subjects
from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.model.gate import Gate
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.store.layout import find_repository
from stepwell.store.project import Project
from stepwell.store.state import gates, run_results


class PlacedGate(Record):
    gate: Gate
    worktree: str | None  # None: its task is parked, and its content is the kept commit


def waiting_gates(project: Project) -> list[PlacedGate]:
    """This worktree's come first. A worktree that was removed has nobody left to wait for an answer."""
    placed = [PlacedGate(gate=gate, worktree=worktree) for worktree, gate in gates.waiting_anywhere(project)]
    standing = [each for each in placed if is_worktree(project, str(each.worktree))]
    parked = [PlacedGate(gate=gate, worktree=None) for gate in run_results.waiting_gates(project)]
    return sorted([*parked, *standing], key=lambda each: each.worktree != project.root)


def gates_named(project: Project, ref: str) -> list[PlacedGate]:
    """By target, or by the step number that the task has where the gate waits."""
    waiting = waiting_gates(project)
    return [each for each in waiting if each.gate.target == ref] or [
        each for each in waiting if (task := task_of(project, each)) and task.step == ref
    ]


def task_of(project: Project, placed: PlacedGate) -> Task | None:
    with in_worktree(project, placed.worktree) as there:
        return load_queue(there).by_id.get(placed.gate.target)


def digest_of(project: Project, placed: PlacedGate) -> str:
    gate = placed.gate
    with in_worktree(project, placed.worktree) as there:
        content = subjects.current(there, gate.covers, gate.target) if placed.worktree else gate.seen
    return subjects.digest(gate.kind, gate.subject, content)


def is_worktree(project: Project, root: str) -> bool:
    layout = find_repository(root)
    return bool(layout and layout.root == root and layout.common_dir == project.layout.common_dir)


@contextmanager
def in_worktree(project: Project, root: str | None) -> Iterator[Project]:
    layout = None if root is None or root == project.root else find_repository(root)
    if layout is None:
        yield project
        return
    other = project_at(layout)
    try:
        yield other
    finally:
        other.database.close()
