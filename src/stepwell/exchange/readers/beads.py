"""Reads `issues.jsonl` of the Beads issue tracker: one object a line."""

from __future__ import annotations

import re
from typing import Any

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import BadFile
from stepwell.model.text import some_of

_PROSE = ("description", "design", "acceptance_criteria", "notes")


def recognises(source: Source) -> bool:
    first = source.text.lstrip().partition("\n")[0].rstrip()
    if not first:
        return source.name.endswith(".jsonl")
    is_record = all(f'"{key}"' in first for key in ("id", "title")) or '"_type"' in first
    return first.startswith("{") and is_record and not re.search(r'(?<!\\)"(?:tasks|userStories|passes)"\s*:', first)


def read(source: Source) -> SourceData:
    source_data = SourceData(name="beads")
    tasks: dict[str, IncomingTask] = {}
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip():
            continue
        if line.startswith("<<<<<<< "):
            raise BadFile(source.path, number, "has an unresolved merge conflict")
        entry, place = source.parse_json(line, number), f"{source.path}:{number}"
        if not isinstance(entry, dict) or not (entry.get("id") or entry.get("_type")):
            raise BadFile(source.path, number, "this line is not an issue: it has no `id`")
        if entry.get("_type", "issue") != "issue" or not entry.get("id"):
            source_data.left_out.append((place, "a memory, or another record that is no issue"))
            entries.keep_rest(source_data, entry)
        elif entry.get("status") == "tombstone":
            source_data.left_out.append((place, "a deleted issue"))
        else:
            task = _task(source, entry)
            # A union merge leaves two lines for one issue.
            if (twin := tasks.get(task.id)) and twin.unknown.get("created_at", twin.title) == task.unknown.get(
                "created_at", task.title
            ):
                source_data.left_out.append((place, "an issue that is in the file twice; its later state came in"))
                tasks[task.id] = max(task, twin, key=lambda each: str(each.unknown.get("updated_at")))
            else:
                tasks[f"{task.id} {number}" if twin else task.id] = task
    source_data.tasks = list(tasks.values())
    unfinished = {task.id for task in source_data.tasks if task.status != "done"}
    parents = {str(task.unknown.get("parent")) for task in source_data.tasks if task.id in unfinished}
    if waiting := [
        task.id for task in source_data.tasks if task.id in parents and unfinished.intersection(task.after or ())
    ]:
        source_data.remarks.append(
            f"These parents wait for other tasks, but their children do not: {some_of(waiting)}."
        )
    return source_data


def _task(source: Source, entry: dict[str, Any]) -> IncomingTask:
    task = entries.task_from(entry, prose=_PROSE)
    for link in source.entries(entry.get("dependencies"), "dependencies"):
        other, kind = entries.text_of(link.get("depends_on_id")), link.get("type") or "blocks"
        if kind == "blocks" and other:
            task.after = [*(task.after or ()), other]
        elif kind == "parent-child":
            task.unknown["parent"] = other
    return task
