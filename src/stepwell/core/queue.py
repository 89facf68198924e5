"""Loading the queue."""

from __future__ import annotations

from stepwell.core.remote_closings import remote_closings
from stepwell.model.queue import Queue
from stepwell.store.state import claims, closings, index, parked, suspensions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from stepwell.model.task_table import TaskTable
    from stepwell.store.project import Project


def load_queue(project: Project, scanned: Callable[[], bytes] | None = None) -> Queue:
    # Claims are read first: `done` writes the task's file before it gives up the claim.
    held = claims.all_claims(project)
    tasks, task_problems = index.load_tasks(project.layout, scanned)
    phases, phase_problems = index.load_phases(project.layout)
    return Queue(
        tasks,
        phases=phases,
        problems=[*task_problems, *phase_problems],
        claims=held,
        parked=parked.reasons(project),
        done_elsewhere=_done_elsewhere(project, tasks),
        worktree=project.root,
        suspended=suspensions.worktrees(project),
    )


def _done_elsewhere(project: Project, tasks: TaskTable) -> dict[str, str]:
    remote = remote_closings(project) if tasks.count_open() else []
    closed = [*closings.task_ids(project), *(closing["task"] for closing in remote)]
    pending = [task.id for task in tasks.open_among(closed) if task.status == "pending"]
    if not pending:
        return {}
    from stepwell.core.unmerged import unmerged_closings

    return unmerged_closings(project, pending, remote)
