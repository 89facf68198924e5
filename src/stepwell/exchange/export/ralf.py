"""Exports tasks and the log in the format of the RALF agent loop: `queue.yaml` and `events.yaml`."""

from __future__ import annotations

from typing import Any

from stepwell.exchange.export.gather import Export, WholeTask
from stepwell.model.queue import Queue
from stepwell.store.records.frontmatter import format_yaml
from stepwell.store.state.events import IMPORTED_EVENT, LoggedEvent
from stepwell.system import clock

QUEUE_FILE, EVENTS_FILE = "queue.yaml", "events.yaml"
CARRIED = "stepwell"  # the key for what RALF has no field for
_STATUSES = {"done": "completed", "dropped": "cancelled", "parked": "pending"}
_TYPES = {"started": "started", "resumed": "started", "done": "completed"}


def render_queue(export: Export) -> str:
    queue = [_entry(export.queue, each) for each in export.tasks]
    return format_yaml({"queue": queue, **({CARRIED: {"phases": export.phases}} if export.phases else {})})


def render_events(events: list[LoggedEvent]) -> str:
    return format_yaml({"events": list(map(_event, events))})


def _entry(queue: Queue, whole: WholeTask) -> dict[str, Any]:
    task, mark = whole.task, whole.fields.get("imported")
    status = queue.status_of(task) if task.status == "pending" else task.status
    dependencies = queue.dependencies(task)
    carried = {key: value for key, value in whole.fields.items() if key not in ("id", "title", "status", "priority")}
    if task.after is None and dependencies:
        carried["step_before"] = dependencies
    entry = {
        "id": task.id,
        "title": task.title,
        "status": _STATUSES.get(status, status),
        "priority": task.priority,
        "dependencies": list(dependencies),
        **({"description": whole.body} if whole.body else {}),
    }
    # A task that came from RALF gets its other fields back.
    own = mark.get("fields") if isinstance(mark, dict) and mark.get("format") == "ralf" else None
    others = own.items() if isinstance(own, dict) else ()
    stale = (*entry, "description", "blockedBy", "blocks")
    return {**entry, **{key: value for key, value in others if key not in stale}, CARRIED: carried}


def _event(event: LoggedEvent) -> dict[str, Any]:
    verb = event.summary.replace(":", " ").partition(" ")[0]
    entry = {
        "timestamp": f"{clock.stamp(event.id // 10**9).removesuffix('Z')}.{event.id // 1000 % 10**6:06d}Z",
        "type": _TYPES.get(verb, event.kind) if event.kind == "transition" else event.kind,
        "task_id": event.task,
        "agent": event.owner,
        "run_id": event.session,
        "message": event.summary,
        **(event.details if event.kind == IMPORTED_EVENT else {"data": event.details or None}),
    }
    return {key: value for key, value in entry.items() if value is not None}
