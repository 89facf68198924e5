"""Tasks as JSON: the same shape for every way in."""

from __future__ import annotations

from stepwell.model.note import open_questions
from stepwell.status.recent_flags import recently_flagged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.core.next import Next
    from stepwell.model.queue import Queue
    from stepwell.model.task import Task
    from stepwell.status.overview import Overview


def task_json(queue: Queue, task: Task) -> dict[str, object]:
    claim = queue.claims.get(task.id)
    return {
        **task.as_dict(),
        "status": queue.status_of(task),
        "after": task.after or [],
        "created": task.created or None,
        "waits_for": queue.unmet(task) if task.is_open else [],
        "owner": claim.owner if claim and not claim.expired else None,
        "suspended": queue.is_suspended(task),
        "done_on": queue.done_elsewhere.get(task.id),
    }


def next_json(queue: Queue, step: Next) -> dict[str, object]:
    task = task_json(queue, step.task) if step.task else None
    return {"action": step.action, "task": task, "reason": step.reason or None, "command": step.command or None}


def status_json(overview: Overview) -> dict[str, object]:
    queue, state = overview.queue, overview.state
    counts: dict[str, int] = {}
    for status in map(queue.status_of, queue.tasks):
        counts[status] = counts.get(status, 0) + 1
    return {
        "next": next_json(queue, overview.next),
        "task": task_json(queue, queue.active) if queue.active else None,
        "question": "\n".join(note.text for note in open_questions(overview.written)) or None,
        "phase": queue.current_phase.as_dict() if queue.current_phase else None,
        "flow": overview.position and overview.position.as_dict(),
        "counts": counts,
        "next_action": (state and state.next_action) or None,
        "notes": (state and state.notes) or None,
        "branch": overview.git.branch,
        "commit": overview.git.head,
        "uncommitted_records": overview.uncommitted_records,
        "findings": [finding.as_dict() for finding in overview.findings],
        "problems": [problem.as_dict() for problem in overview.problems],
        "flagged": [task_json(queue, task) for task in recently_flagged(queue)],
        "suspended": [task_json(queue, task) for task in queue.suspended_tasks()],
        "paused": overview.paused,
        "documents": [waiting.as_dict() for waiting in overview.waiting_documents()],
    }
