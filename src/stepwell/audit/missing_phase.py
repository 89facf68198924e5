"""Finds a step whose phase has no file. It is cheap, so session start checks it as well as `validate`."""

from __future__ import annotations

from stepwell.model.finding import ERROR, Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.model.task import Task


def missing_phase(queue: Queue, task: Task) -> Fault | None:
    if not task.phase or any(phase.number == task.phase for phase in queue.phases):
        return None
    if any("/phases/" in problem.path for problem in queue.problems):
        return None  # the unreadable file may be it
    message = f"step {task.ref} is in phase {task.phase}, which has no file"
    return Fault(
        check="phase-dir-missing", severity=ERROR, path=task.path, message=message, fix="stepwell validate --fix"
    )
