"""One task, as JSON. Like the project's data, it holds no diff or agent's message."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from stepwell.board import closings
from stepwell.board.comments import without_quotes
from stepwell.board.prose import prose_tree
from stepwell.core import check_paths, task_history
from stepwell.core.content import read_content
from stepwell.core.queue import load_queue
from stepwell.core.task_history import Moment
from stepwell.model.claim import Claim
from stepwell.model.errors import BadFile
from stepwell.model.proof import proof_of
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.model.text import clip
from stepwell.review.doubts import remarks_on
from stepwell.review.waiting_gates import in_worktree, is_worktree
from stepwell.store.project import Project
from stepwell.store.records.task_files import read_page
from stepwell.store.state.events import LoggedEvent

_BODY_LIMIT = 4000
_MOMENTS_LIMIT = 100


def task_data(project: Project, task_id: str) -> dict[str, Any] | None:
    queue = load_queue(project)
    task = queue.by_id.get(task_id)
    if task is None:
        return None
    moments = task_history.timeline(project, task, task_history.commits_of(project, task, whole_history=False))
    return _detail(project, queue, task, task_history.happenings(project, task.id), moments)


def every_task_data(project: Project) -> dict[str, dict[str, Any]]:
    """Git is not asked about each task, so these timelines lack commits made along the way, and handoffs."""
    queue, logged = load_queue(project), defaultdict(list)
    for event in task_history.happenings(project):
        logged[event.task].append(event)
    return {task.id: _detail(project, queue, task, logged[task.id]) for task in queue.tasks}


def _detail(
    project: Project, queue: Queue, task: Task, logged: list[LoggedEvent], moments: list[Moment] | None = None
) -> dict[str, Any]:
    try:
        page = read_page(project.layout, task.path)
    except (BadFile, FileNotFoundError):  # it changed after the queue was read
        return {"path": task.path, "body": "", "evidence": [], "timeline": []}
    closed = page.closing if task.result else {}
    if moments is None:
        moments = task_history.recorded_moments(task, closed, logged)
        moments += task_history.end_of_a_run(project, task) if logged else []
        moments.sort(key=lambda moment: moment.at)
    more = {
        "description": prose_tree(page.body.strip()),
        "proof": closings.proof_data(proof_of(closed)),
        "remarks": remarks_on(closed),
        "acceptance_commands": task.acceptance_commands,
    }
    return {
        "path": task.path,
        "body": clip(page.body.strip(), _BODY_LIMIT),
        "evidence": closings.check_lines(closed) or _last_runs(project, logged, queue.claims.get(task.id)),
        "timeline": [[moment.at, without_quotes(moment.summary)] for moment in moments[-_MOMENTS_LIMIT:]],
        **{key: value for key, value in more.items() if value},
    }


def _last_runs(project: Project, logged: list[LoggedEvent], claim: Claim | None) -> list[str]:
    runs = {event.summary.partition(":")[0]: event.summary for event in logged if event.kind == "check"}
    red = [name for name, summary in runs.items() if summary != f"{name}: green"]
    if red and claim and is_worktree(project, claim.worktree):
        # Green evidence that is reused logs nothing, so only the present content can say whether it is still red.
        with in_worktree(project, claim.worktree) as there:
            work = read_content(there).work
            for check in (each for each in there.config.checks if each.name in red):
                found = check_paths.latest(there, check, work)
                if found is None:
                    runs[check.name] += ", before the latest edits"
                elif found.green:
                    runs[check.name] = f"{check.name}: green"
    return list(runs.values())
