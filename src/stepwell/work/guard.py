"""Works out what the frequent hooks need to know about the worktree's task, and stores it for them."""

from __future__ import annotations

from stepwell.store import live
from stepwell.work import approvals
from stepwell.work.queue import load_queue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.store.project import Project


def publish(project: Project, queue: Queue | None = None) -> None:
    """Call this after any change to the task in progress, its holder, its stage or its gates."""
    queue = queue or load_queue(project)
    claim, task = queue.active_claim, queue.active
    guard = None
    if claim and task:
        guard = live.Guard(
            task=task.id,
            ref=task.ref,
            title=task.title,
            owner=claim.owner,
            at_gate=any(gate.target == task.id for gate in approvals.waiting(project)),
            stops_at_green=not project.config.commit.auto,
        )
    live.write_guard(project.layout, guard)
