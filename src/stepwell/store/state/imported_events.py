"""Putting another tool's events into the log, each at its own time and only once."""

from __future__ import annotations

from collections import Counter

from stepwell.store.project import Project
from stepwell.store.state.events import LoggedEvent
from stepwell.system import fastjson

_MILLISECOND = 10**6


def not_yet_logged(project: Project, past: list[LoggedEvent]) -> list[LoggedEvent]:
    """Each with a free id. Events of one moment keep their order."""
    if not past:
        return []
    rows = project.database.rows("SELECT id, task, summary FROM events")
    ids = {row["id"] for row in rows}
    logged = Counter((row["id"] // _MILLISECOND, row["task"], row["summary"]) for row in rows)
    last_given: dict[int, int] = {}
    new = []
    for event in past:
        key = (event.id // _MILLISECOND, event.task, event.summary)
        if logged[key]:
            logged[key] -= 1
            continue
        event_id = last_given.get(event.id, event.id)
        while event_id in ids:
            event_id += 1
        ids.add(event_id)
        last_given[event.id] = event_id
        new.append(event.replace(id=event_id))
    return new


def insert(project: Project, past: list[LoggedEvent]) -> None:
    rows = [list({**event.as_dict(), "details": fastjson.dumps(event.details)}.values()) for event in past]
    project.database.run_many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
