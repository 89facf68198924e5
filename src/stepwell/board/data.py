"""The project as a whole, as JSON. Whoever can reach the port may read this, so it holds no diff or agent's message."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import PurePath
from typing import Any

from stepwell.board.closings import marks, proof_data
from stepwell.core.queue import load_queue
from stepwell.core.task_history import without_agents_words
from stepwell.core.workflows import flows
from stepwell.documents.document_index import load_documents
from stepwell.model.actor import Actor
from stepwell.model.phase import Phase
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.review.item import Item
from stepwell.status.overview import read_overview
from stepwell.store.project import Project
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import events
from stepwell.store.state.events import LoggedEvent
from stepwell.store.state.task_extracts import extracts
from stepwell.system import clock

_OF_AN_ITEM = ("id", "kind", "title", "step", "result", "doubts", "remarks", "actions")


def project_data(project: Project, actor: Actor, items: list[Item]) -> dict[str, Any]:
    queue = load_queue(project)
    queue.parked = {task_id: without_agents_words(reason) for task_id, reason in queue.parked.items()}
    overview = read_overview(project, actor, queue)
    step = overview.next
    costs = _costs(events.query(project, kind="attempt"))
    closed = sorted((task for task in queue.tasks if not task.is_open), key=lambda task: task.created, reverse=True)
    checked = [task for task in closed if task.result not in (None, "imported")]
    marked = extracts(project.layout, checked, marks, "board/closings", "review/doubts", "model/proof")
    kinds = {item.id: item.kind for item in items}
    waiting = {each.path: each for each in overview.waiting_documents()}
    documents = {each.path: each.status for each in load_documents(project)[0]}
    return {
        "name": PurePath(project.root).name,
        "branch": overview.git.branch,
        "paused": overview.paused,
        "next": {
            "action": step.action,
            "reason": step.reason,
            "command": step.command,
            "task": step.task and step.task.id,
        },
        "cost": round(sum(costs.values()), 4),
        "phases": [_phase(queue, phase) for phase in queue.phases],
        "tasks": [
            _card(queue, task, cost=costs.get(task.id), marks=marked.get(task.id), review=kinds.get(task.id))
            for task in (*queue.open_tasks(), *closed)
        ],
        "claims": [_claim(project, queue, task_id) for task_id in queue.claims],
        "gates": [{"target": item.id, "question": item.summary} for item in items if item.kind == "gate"],
        "review": [_waiting(item) for item in items],
        "findings": [finding.as_dict() for finding in overview.findings],
        "problems": [str(problem) for problem in overview.problems],
        "documents": [
            {"path": path, "status": documents.get(path), "waits": waiting[path].reason if path in waiting else None}
            for path in dict.fromkeys([*waiting, *sorted(documents, reverse=True)])
        ],
    }


def descriptions(project: Project) -> dict[str, str]:
    """For the filter, which asks for them when it is first used."""
    return extracts(project.layout, list(load_queue(project).tasks), _description, "board/data")


def _description(page: Page) -> str:
    return f"{page.body.strip()} {page.closing.get('by') or ''}"


def _card(queue: Queue, task: Task, **more: object) -> dict[str, Any]:
    status = queue.status_of(task)
    why = queue.why_waiting(task) if task.is_open else task.reason
    card = {
        "id": task.id,
        "title": task.title,
        "status": status if status != "pending" else "waiting" if why else "ready",
        "why": why,
        "after": queue.dependencies(task),
        "priority": task.priority if task.priority != "medium" else None,
        **{key: getattr(task, key) for key in ("step", "severity", "halt", "result", "tags")},
        **more,
    }
    return {key: value for key, value in card.items() if value}


def _waiting(item: Item) -> dict[str, Any]:
    """Only a gate's summary is sure to be in Stepwell's words, and not an agent's."""
    fields = {key: getattr(item, key) for key in _OF_AN_ITEM}
    return {**fields, "proof": proof_data(item.proof), "summary": item.summary if item.kind == "gate" else ""}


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
