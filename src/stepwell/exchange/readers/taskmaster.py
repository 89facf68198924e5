"""Taskmaster's `tasks.json`: tags that each hold tasks, or the older form with one list."""

from __future__ import annotations

from typing import Any

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source

_PROSE = ("description", "details", "testStrategy")


def recognises(source: Source) -> bool:
    lists = [tag["tasks"] for tag in _tags(source).values()]
    # An editor's tasks.json has a list of this name too.
    return bool(lists) and all(isinstance(each, dict) and "id" in each for tasks in lists for each in tasks[:1])


def read(source: Source) -> SourceData:
    source_data, tags = SourceData(numbered=True, name="taskmaster"), _tags(source)
    if not tags:
        raise source.error("", "has no `tasks` list, under a tag or by itself")
    for name, tag in tags.items():
        prefix = "" if name in ("", "master") or len(tags) == 1 else f"{name}-"
        for entry in source.entries(tag["tasks"], "tasks"):
            source_data.tasks += _family(source, entry, prefix)
        rest = {key: value for key, value in tag.items() if key != "tasks"}
        entries.keep_rest(source_data, {name: rest} if name and rest else rest)
    if "" not in tags:
        entries.keep_rest(source_data, {key: value for key, value in source.json_object.items() if key not in tags})
    return source_data


def _tags(source: Source) -> dict[str, dict[str, Any]]:
    document = source.json_object
    tags = {"": document} if isinstance(document.get("tasks"), list) else document
    return {name: tag for name, tag in tags.items() if isinstance(tag, dict) and isinstance(tag.get("tasks"), list)}


def _family(source: Source, entry: dict[str, Any], prefix: str) -> list[IncomingTask]:
    """A task, then its subtasks. They wait for what it waits for, and it waits for them."""
    parent = entries.task_from(entry, prose=_PROSE)
    parent.id = parent.id and prefix + parent.id
    waits = [prefix + ref for ref in entries.texts_of(parent.unknown.pop("dependencies", None))]
    subtasks = source.entries(parent.unknown.pop("subtasks", None), "subtasks")
    children = [entries.task_from({"priority": entry.get("priority"), **each}, prose=_PROSE) for each in subtasks]
    siblings = {child.id for child in children}
    for child in children:
        refs = entries.texts_of(child.unknown.pop("dependencies", None))
        own = [f"{parent.id}.{ref}" if ref in siblings else prefix + ref for ref in refs]
        child.id = child.id and (prefix + child.id if "." in child.id else f"{parent.id}.{child.id}")
        child.after = [*(ref for ref in own if ref != parent.id), *(waits if child.status != "done" else ())] or None
        child.unknown["parent"] = parent.id
    unfinished = [child.id for child in children if child.id and child.status in ("pending", "blocked")]
    parent.after = [*waits, *(unfinished if parent.status != "done" else ())] or None
    return [parent, *children]
