"""Maps other tools' task fields, statuses and priorities to Stepwell's."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from stepwell.exchange.incoming import IncomingPhase, IncomingTask, SourceData
from stepwell.exchange.readers.source import Source
from stepwell.model.task import is_number
from stepwell.store.records.frontmatter import format_yaml

_STATUS_WORDS = {
    "pending": "pending open todo new ready queued planned backlog",
    "under way": "inprogress active claimed started doing executing hooked review inreview fixpendingtest",
    "done": "done completed complete closed resolved finished",
    "blocked": "blocked failed deferred onhold draft pinned",
    "dropped": "dropped cancelled canceled wontdo wontfix abandoned",
}
_STATUSES = {word: status for status, words in _STATUS_WORDS.items() for word in words.split()}
_PRIORITY_WORDS = {
    "critical": "critical urgent 0 p0",
    "high": "high 1 p1",
    "medium": "medium normal mediumhigh 2 p2",
    "low": "low 3 4 p3 p4",
}
_PRIORITIES = {word: priority for priority, words in _PRIORITY_WORDS.items() for word in words.split()}


def word_of(value: object) -> str:
    """`In-Progress` and `in_progress` are one word."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text_of(value)).lower())


def text_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def texts_of(value: object) -> list[str]:
    """A list, or one value, or several with commas between."""
    items = value if isinstance(value, list) else text_of(value).split(",")
    return [text for item in items if (text := text_of(item))]


def task_from(entry: Mapping[str, Any], *, prose: tuple[str, ...] = (), id_key: str = "id") -> IncomingTask:
    """The `prose` keys make the body. Every key that is not understood goes to `unknown`."""
    rest = dict(entry)
    task = IncomingTask(id=text_of(rest.pop(id_key, None)), title=text_of(rest.pop("title", None)), unknown=rest)
    set_status(task, rest.pop("status", None))
    given = rest.pop("priority", None)
    priority = _PRIORITIES.get(word_of(given))
    if priority not in (None, "medium"):
        task.fields["priority"] = priority
    if given is not None and word_of(given) != priority:
        rest["priority"] = given
    task.body = "\n\n".join(filter(None, (_section(key, rest) for key in prose)))
    return task


def set_status(task: IncomingTask, given: object) -> None:
    """A status that is not known is unfinished."""
    word = word_of(given)
    status = _STATUSES.get(word)
    task.under_way = status == "under way"
    task.status = "pending" if status is None or task.under_way else status
    if word and word != task.status and (task.status != "done" and status != "pending"):
        task.unknown["status"] = given
    if task.status == "blocked":
        task.fields["reason"] = f"it was {text_of(given).lower()} when it was imported"


def has_unknown_status(task: IncomingTask) -> bool:
    return "status" in task.unknown and word_of(task.unknown["status"]) not in _STATUSES


def has_unknown_priority(task: IncomingTask) -> bool:
    return word_of(task.unknown.get("priority")) not in ("", *_PRIORITIES)


def restore(task: IncomingTask, record: Mapping[str, Any]) -> None:
    """Take back the keys that an export carried beside what its format can say."""
    task.exported, task.under_way = True, False
    task.unknown.pop("status", None)
    task.fields = {key: value for key, value in record.items() if key not in ("id", "title", "status", "after")}


def exported_phases(source: Source, records: object) -> list[IncomingPhase]:
    phases = []
    for record in source.entries(records, "phases"):
        fields = dict(record)
        number, title, body = (text_of(fields.pop(key, None)) for key in ("number", "title", "body"))
        if not is_number(number):
            raise source.error("phases", f"`{number}` is not a phase number")
        closed = bool(fields.get("closed"))
        phases.append(IncomingPhase(number=number, title=title, body=body, closed=closed, fields=fields))
    return phases


def keep_rest(source_data: SourceData, values: Mapping[str, Any]) -> None:
    """Keys of the file that belong to no task."""
    if values:
        source_data.prose.append(f"```yaml\n{format_yaml(dict(values))}```")


def _section(key: str, entry: dict[str, Any]) -> str:
    value = entry.get(key)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(f"- {item}" for item in value)
    if not isinstance(value, str | None):
        return ""
    entry.pop(key, None)
    text = text_of(value).replace("\r\n", "\n")
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).capitalize()
    return f"## {heading}\n\n{text}" if text and key != "description" else text
