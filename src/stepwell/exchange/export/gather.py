"""Loads every task and phase in full, for export."""

from __future__ import annotations

import json
import re
from typing import Any

from stepwell.core.queue import load_queue
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task, step_key
from stepwell.store.project import Project
from stepwell.store.records.task_fields import FIELDS
from stepwell.store.records.task_files import read_page
from stepwell.system import files

VERSION = 1  # of `export json`


class WholeTask(Record):
    task: Task
    fields: dict[str, Any]  # all of its frontmatter
    body: str


class Export(Record):
    queue: Queue
    tasks: list[WholeTask]  # steps in order, then the others from the oldest
    phases: list[dict[str, Any]]  # each one's frontmatter, `number` and `body`


def gather(project: Project) -> Export:
    queue = load_queue(project)
    tasks, phases = [], []
    for task in sorted(queue.tasks, key=place):
        page = read_page(project.layout, task.path)
        read = {key: getattr(task, key) for key, field in FIELDS.items() if field.export_as_read and key in page.fields}
        tasks.append(WholeTask(task=task, fields=_plain(page.fields | read), body=_body(page.body)))
    for phase in queue.phases:
        page = read_page(project.layout, phase.path)
        phases.append({**_plain(page.fields), "number": phase.number, "title": phase.title, "body": _body(page.body)})
    return Export(queue=queue, tasks=tasks, phases=phases)


def place(task: Task) -> tuple[object, ...]:
    return not task.step, step_key(task.step) if task.step else (), task.created, task.path


def as_document(export: Export) -> dict[str, Any]:
    tasks = [{**each.fields, "body": each.body} for each in export.tasks]
    return {"stepwell": VERSION, "phases": export.phases, "tasks": tasks}


def json_text(value: object, indent: int | None = None) -> str:
    """Readable in any script, and safe on a terminal."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda letter: f"\\u{ord(letter[0]):04x}", text)


def _body(text: str) -> str:
    return files.normalised(text).strip()


def _plain(fields: dict[str, Any]) -> dict[str, Any]:
    """A value with a YAML tag loses the tag."""
    plain: dict[str, Any] = json.loads(json.dumps(fields, skipkeys=True, default=lambda tagged: tagged.value))
    return plain
