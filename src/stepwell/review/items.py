"""The one list of what waits for a person."""

from __future__ import annotations

from stepwell.core.queue import load_queue
from stepwell.review.item import Item
from stepwell.review.waiting_gates import PlacedGate, in_worktree, waiting_gates
from stepwell.store.project import Project


def list_items(project: Project) -> list[Item]:
    """From every worktree and run of the clone, doubtful work first."""
    return [gate_item(project, placed) for placed in waiting_gates(project)]


def gate_item(project: Project, placed: PlacedGate) -> Item:
    gate = placed.gate
    with in_worktree(project, placed.worktree) as there:
        task = load_queue(there).by_id.get(gate.target)
    return Item(
        id=gate.target,
        kind="gate",
        title=task.title if task else gate.target,
        summary=gate.question,
        actions=[f"stepwell approve {gate.target}", f"stepwell reject {gate.target} --reason TEXT"],
        verbs=["approve", "reject"],
        step=task.step if task else None,
        worktree=None if placed.worktree == project.root else placed.worktree,
    )
