"""What the board shows, as JSON."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import PurePath
from typing import Any

from stepwell.core import approvals, task_history
from stepwell.core.queue import load_queue
from stepwell.core.task_history import Moment
from stepwell.core.workflows import flows
from stepwell.documents.document_index import load_documents
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile
from stepwell.model.phase import Phase
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.model.text import clip
from stepwell.status.overview import read_overview
from stepwell.store.project import Project
from stepwell.store.records.task_files import read_page
from stepwell.store.state import events
from stepwell.store.state.events import LoggedEvent
from stepwell.system import clock

_BODY_LIMIT = 4000
_MOMENTS_LIMIT = 100


def project_data(project: Project, actor: Actor) -> dict[str, Any]:
    overview = read_overview(project, actor)
    queue = overview.queue
    costs = _costs(events.query(project, kind="attempt"))
    closed = sorted((task for task in queue.tasks if not task.is_open), key=lambda task: task.created, reverse=True)
    waiting = {each.path: each for each in overview.waiting_documents()}
    documents = {each.path: each.status for each in load_documents(project)[0]}
    return {
        "name": PurePath(project.root).name,
        "branch": overview.git.branch,
        "paused": overview.paused,
        "next": {**overview.next.as_dict(), "task": overview.next.task.id if overview.next.task else None},
        "cost": round(sum(costs.values()), 4),
        "phases": [_phase(queue, phase) for phase in queue.phases],
        "tasks": [_card(queue, task, costs.get(task.id)) for task in (*queue.open_tasks(), *closed)],
        "claims": [_claim(project, queue, task_id) for task_id in queue.claims],
        "gates": [{"target": gate.target, "question": gate.question} for gate in approvals.waiting(project)],
        "findings": [finding.as_dict() for finding in overview.findings],
        "problems": [str(problem) for problem in overview.problems],
        "documents": [
            {"path": path, "status": documents.get(path), "waits": waiting[path].reason if path in waiting else None}
            for path in dict.fromkeys([*waiting, *sorted(documents, reverse=True)])
        ],
    }


def task_data(project: Project, task_id: str) -> dict[str, Any] | None:
    task = load_queue(project).by_id.get(task_id)
    if task is None:
        return None
    moments = task_history.timeline(project, task, task_history.commits_of(project, task, whole_history=False))
    return _detail(project, task, task_history.happenings(project, task.id), moments)


def every_task_data(project: Project) -> dict[str, dict[str, Any]]:
    """Git is not asked about each task, so these timelines lack commits made along the way, and handoffs."""
    logged = defaultdict(list)
    for event in task_history.happenings(project):
        logged[event.task].append(event)
    return {task.id: _detail(project, task, logged[task.id]) for task in load_queue(project).tasks}


def _card(queue: Queue, task: Task, cost: float | None) -> dict[str, Any]:
    status = queue.status_of(task)
    why = queue.why_waiting(task) if task.is_open else task.reason
    card = {
        "id": task.id,
        "title": task.title,
        "status": status if status != "pending" else "waiting" if why else "ready",
        "why": why,
        "after": queue.dependencies(task),
        "priority": task.priority if task.priority != "medium" else None,
        "cost": cost,
        **{key: getattr(task, key) for key in ("step", "severity", "halt", "result")},
    }
    return {key: value for key, value in card.items() if value}


def _phase(queue: Queue, phase: Phase) -> dict[str, Any]:
    statuses = Counter(step.status for step in queue.steps_of(phase.number))
    state = "closed" if phase.closed else "current" if phase is queue.current_phase else "later"
    total = statuses.total() - statuses["dropped"]
    return {"number": phase.number, "title": phase.title, "state": state, "done": statuses["done"], "total": total}


def _claim(project: Project, queue: Queue, task_id: str) -> dict[str, Any]:
    claim, position = queue.claims[task_id], flows.position(project, task_id)
    return {
        "task": task_id,
        "owner": claim.owner,
        "worktree": PurePath(claim.worktree).name,
        "since": clock.stamp(claim.started_at or claim.claimed_at),
        "expired": claim.expired,
        "stage": f"{position.workflow}: {position}" if position else None,
    }


def _costs(attempts: list[LoggedEvent]) -> dict[str | None, float]:
    costs: dict[str | None, float] = defaultdict(float)
    for attempt in attempts:
        costs[attempt.task] += attempt.details.get("cost_usd") or 0
    return costs


def _detail(
    project: Project, task: Task, logged: list[LoggedEvent], moments: list[Moment] | None = None
) -> dict[str, Any]:
    try:
        page = read_page(project.layout, task.path)
    except (BadFile, FileNotFoundError):  # it changed after the queue was read
        return {"path": task.path, "body": "", "evidence": [], "timeline": []}
    closed = page.closing if task.result else {}
    if moments is None:
        moments = task_history.recorded_moments(task, closed, logged)
    return {
        "path": task.path,
        "body": clip(page.body.strip(), _BODY_LIMIT),
        "evidence": _evidence(closed, logged),
        "timeline": [[moment.at, moment.summary] for moment in moments[-_MOMENTS_LIMIT:]],
    }


def _evidence(closed: dict[str, Any], logged: list[LoggedEvent]) -> list[str]:
    """What the task closed on, or else each check's last run."""
    checks = closed.get("checks")
    if not isinstance(checks, list):
        return list(
            {event.summary.partition(":")[0]: event.summary for event in logged if event.kind == "check"}.values()
        )
    return [
        f"{check.get('name')}: {check.get('result')}"
        + (f", {check['tests']} executed" if "tests" in check else "")
        + f" ({check.get('command')})"
        for check in checks
        if isinstance(check, dict)
    ]
