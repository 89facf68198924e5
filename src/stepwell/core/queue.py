"""Loading the queue."""

from __future__ import annotations

import time

from stepwell.core.remote_closings import remote_closings
from stepwell.model.queue import Queue
from stepwell.store.layout import PHASES, TASKS
from stepwell.store.state import claims, closings, index, parked, suspensions
from stepwell.system import scan
from stepwell.system.spawn import meanwhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from stepwell.model.errors import Problem
    from stepwell.model.task_table import TaskTable
    from stepwell.store.project import Project

    Loaded = TypeVar("Loaded")


def load_queue(project: Project) -> Queue:
    # Claims are read first: `done` writes the task's file before it gives up the claim.
    held = claims.all_claims(project)
    tasks, task_problems = _tasks(project)
    phases, phase_problems = _once(project, PHASES, lambda: index.load_phases(project.layout))
    return Queue(
        tasks.copy(),
        phases=phases,
        problems=[*task_problems, *phase_problems],
        claims=held,
        parked=parked.reasons(project),
        done_elsewhere=_done_elsewhere(project, tasks),
        worktree=project.root,
        suspended=suspensions.worktrees(project),
    )


def look_at_tasks_meanwhile(project: Project) -> Callable[[], None]:
    """Begin the next look at the task files, where that will be kept. The function that is returned waits for it."""
    if not (project.looks_once and scan.settled_signature(project.layout.at(TASKS))):
        return lambda: None

    def look() -> int:
        try:
            _tasks(project)
        except OSError:
            return 0  # the next look says what is wrong
        return time.time_ns()

    ended = meanwhile(look)
    return lambda: None if scan.is_recent(ended()) else project.forget(TASKS)


def _tasks(project: Project) -> tuple[TaskTable, list[Problem]]:
    return _once(project, TASKS, lambda: index.load_tasks(project.layout))


def _once(project: Project, folder: str, load: Callable[[], Loaded]) -> Loaded:
    """Stepwell and git replace files, which shows in their folder. An edit in place is for the next command to see."""
    return (
        project.once(folder, scan.settled_signature(project.layout.at(folder)), load) if project.looks_once else load()
    )


def _done_elsewhere(project: Project, tasks: TaskTable) -> dict[str, str]:
    remote = remote_closings(project) if tasks.count_open() else []
    closed = [*closings.task_ids(project), *(closing["task"] for closing in remote)]
    pending = [task.id for task in tasks.open_among(closed) if task.status == "pending"]
    if not pending:
        return {}
    from stepwell.core.unmerged import unmerged_closings

    return unmerged_closings(project, pending, remote)
