"""Reads the RALF agent loop's `queue.yaml` in its four shapes, and the `events.yaml` beside it."""

from __future__ import annotations

import os
import re
from typing import Any

from stepwell.exchange.export.ralf import CARRIED, EVENTS_FILE
from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import BadFile
from stepwell.model.text import one_line
from stepwell.store.state.events import IMPORTED_EVENT, LoggedEvent
from stepwell.system import clock

_LISTS = ("queue", "tasks", "completed")
_PROSE = ("description", "approach", "acceptance_criteria", "notes")
_OPENING = re.compile(r"^(?![ \t]*(?:#|%|---|$))(.*)", re.M)
_KEYS = re.compile(r"""^ {0,4}["']?(?:queue|tasks|next_task|events)["']?[ \t]*:|^[ -]+timestamp:""", re.M)
_LAST_SECOND = 2**63 // 10**9 - 1  # an event's id is its time in nanoseconds


def recognises(source: Source) -> bool:
    opening = _OPENING.search(source.text)
    return bool(opening and re.match(r"""[ -]*["']?\w+["']?[ \t]*:""", opening[1]) and _KEYS.search(source.text))


def read(source: Source) -> SourceData:
    source_data, document = SourceData(name="ralf"), source.yaml
    if not isinstance(document, dict) or not document.keys() & {*_LISTS, "next_task"}:
        _read_events(source, source_data)
        return source_data
    rest = dict(document)
    for key in _LISTS:
        for entry in source.entries(rest.pop(key, None), key):
            task = _task({"status": "completed", **entry} if key == "completed" else entry)
            if not (task.id or task.title):
                raise source.error(key, f"an entry under `{key}` has neither an id nor a title")
            if task.id == "TEMPLATE":
                source_data.left_out.append((f"{source.path}: TEMPLATE", "the queue's template is not a task"))
            else:
                source_data.tasks.append(task)
    source_data.tasks += _pointed_at(rest, {task.id for task in source_data.tasks})
    _turn_blocks_round(source_data.tasks)
    source_data.tasks.sort(key=lambda task: entries.word_of(task.unknown.get("priority")) != "mediumhigh")
    carried = rest.pop(CARRIED, None)
    source_data.phases = entries.exported_phases(source, carried.get("phases") if isinstance(carried, dict) else None)
    entries.keep_rest(source_data, rest if source_data.tasks else {})
    log = Source(os.path.join(os.path.dirname(source.path), EVENTS_FILE))
    if os.path.isfile(log.path) and log.path != source.path:
        try:
            _read_events(log, source_data)
        except BadFile as error:
            source_data.left_out.append((log.path, f"its events cannot be read ({error.problem})"))
    return source_data


def _task(entry: dict[str, Any]) -> IncomingTask:
    record = entry.get(CARRIED)
    prose = ("description",) if isinstance(record, dict) else _PROSE
    task = entries.task_from(entry, prose=prose, id_key="id" if "id" in entry else "task_id")
    named = [ref for key in ("dependencies", "blockedBy") for ref in _references(task.unknown.get(key))]
    task.after = [_id_in(ref) for ref in named] or None
    if named == (task.after or []):  # else they carry prose, which is worth keeping
        task.unknown = {key: value for key, value in task.unknown.items() if key not in ("dependencies", "blockedBy")}
    if isinstance(record, dict):
        priority = task.fields.get("priority")
        entries.restore(task, {**record, "priority": priority})
        task.unknown.pop(CARRIED)
        if (task.after or []) == task.fields.pop("step_before", []):
            task.after = [] if "after" in record else None
    return task


def _references(value: object) -> list[str]:
    if isinstance(value, list):
        # `- TASK-1: must come first` reads as a mapping.
        value = [
            each.get("id") or each.get("task_id") or next(iter(each), None) if isinstance(each, dict) else each
            for each in value
        ]
    return [ref for ref in entries.texts_of(value) if ref.lower() != "none"]


def _id_in(reference: str) -> str:
    return re.split(r"[\s(]", reference)[0].rstrip(":,") or reference


def _turn_blocks_round(tasks: list[IncomingTask]) -> None:
    by_id = {task.id: task for task in tasks}
    for task in tasks:
        for ref in _references(task.unknown.get("blocks")):
            if (other := by_id.get(_id_in(ref))) and not other.exported:
                other.after = other.after or []
                other.after.append(task.id)


def _pointed_at(document: dict[str, Any], listed: set[str]) -> list[IncomingTask]:
    """The shape that has no list, and names only the task that is running and the next one."""
    running, following = document.get("active_execution"), document.get("next_task")
    found = [{"id": running.get("task_id"), "status": "in_progress"}] if isinstance(running, dict) else []
    described = {
        "title": document.get("context_summary"),
        "description": document.get("reasoning"),
        "status": document.get("status") if document.get("status") in ("blocked", "executing") else None,
    }
    found.append({**described, **(following if isinstance(following, dict) else {"id": following})})
    tasks = {task.id: task for task in map(_task, found)}
    return [task for task in tasks.values() if task.id and task.id not in listed]


def _read_events(source: Source, source_data: SourceData) -> None:
    document = source.yaml
    if isinstance(document, dict) and "events" not in document:
        raise source.error("", "has none of the keys `queue`, `tasks`, `next_task` and `events`")
    listed = source.entries(document["events"] if isinstance(document, dict) else document, "events")
    for number, entry in enumerate(listed, 1):
        details = dict(entry)
        try:
            seconds = clock.seconds_of(entries.text_of(details.pop("timestamp", None)))
        except (ValueError, OverflowError):
            seconds = 0
        if not 0 < seconds < _LAST_SECOND:
            source_data.left_out.append((f"{source.path}: event {number}", "its timestamp cannot be read"))
            continue
        task, owner, message = (entries.text_of(details.pop(key, None)) for key in ("task_id", "agent", "message"))
        source_data.events.append(
            LoggedEvent(
                id=round(seconds * 1e6) * 1000,
                kind=IMPORTED_EVENT,
                task=task or None,
                session=None,
                owner=owner or None,
                summary=one_line(message or entries.text_of(details.get("type"))),
                details=details,
            )
        )
