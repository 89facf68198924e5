"""Reads the `session.md` of claudeutils: notes for the next session, with a checklist of tasks."""

from __future__ import annotations

import re
from typing import Any

from stepwell.exchange.export.session_md import CARRIED
from stepwell.exchange.incoming import IncomingNotes, IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.checklist import Item, read_checklist
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import BadFile
from stepwell.model.taskline import parse_task_line
from stepwell.store.records import markdown

_TASK_SECTION = re.compile(r"(?:pending|worktree|in-tree|completed) tasks|completed this session", re.I)
_NOT_TAKEN = re.compile(r"worktree|backlog", re.I)
_BLOCKED_ON = re.compile(r"\bblocked (?:on|by)\b[^|\n]*", re.I)


def recognises(source: Source) -> bool:
    checklist = read_checklist(source)
    return (
        bool(re.match(r"session\b", checklist.title, re.I))
        or any(map(_TASK_SECTION.match, checklist.headings))
        or any(re.match(r"\*\*(?!T?[0-9])[^*]+\*\* \W+ `/", item.text) for item in checklist.items)
    )


def read(source: Source) -> SourceData:
    checklist = read_checklist(source)
    source_data = SourceData()
    # What that tool would start first comes first.
    for item in sorted(checklist.items, key=_turn):
        source_data.tasks.append(_task(source, item))
    rest = []
    for line in checklist.prose.split("\n"):
        if line.startswith(CARRIED):
            source_data.phases += entries.exported_phases(source, _carried(source, line, 1).get("phases"))
        else:
            rest.append(line)
    source_data.notes = _notes("\n".join(rest))
    if not source_data.tasks:
        source_data.remarks.append(f"{source.path} has no `- [ ]` line, so it gave no task.")
    return source_data


def _turn(item: Item) -> tuple[bool, bool]:
    return item.box != ">", bool(item.headings and _NOT_TAKEN.match(item.headings[0]))


def _task(source: Source, item: Item) -> IncomingTask:
    line = parse_task_line(item.text)
    task = item.as_task("", line.title)
    notes = task.body.split("\n")
    place = next((index for index, note in enumerate(notes) if note.startswith(CARRIED)), None)
    if place is not None:
        record = _carried(source, notes.pop(place), item.line + 1 + place)
        entries.restore(task, record)
        task.unknown.clear()
        task.id, task.body = entries.text_of(record.get("id")), "\n".join(notes)
        task.title = entries.text_of(record.get("title")) or line.title
        task.after = entries.texts_of(record["after"]) if "after" in record else None
    task.body = "\n\n".join(filter(None, [*line.remarks, task.body]))
    given = {"command": line.command, "model": line.model, "restart": line.restart}
    task.fields |= {key: value for key, value in given.items() if value}
    task.unknown |= {key: value for key, value in {"key": line.key, "worktree": line.worktree}.items() if value}
    if task.status in ("blocked", "dropped") and not task.exported:
        blocked_on = _BLOCKED_ON.search(task.body)
        if reason := (blocked_on[0] if blocked_on else "; ".join(line.remarks)):
            task.fields["reason"] = reason.strip()
    return task


def _carried(source: Source, line: str, number: int) -> dict[str, Any]:
    record = source.parse_json(line.removeprefix(CARRIED).rstrip().removesuffix("-->"), number)
    if not isinstance(record, dict):
        raise BadFile(source.path, number, "Stepwell's own comment line is damaged")
    return record


def _notes(text: str) -> IncomingNotes | None:
    lines = text.split("\n")
    sections = [section for section in markdown.sections(text) if section.level == 2]
    opening = [line for line in lines[: sections[0].start if sections else None] if not line.startswith("# ")]
    summary = ["\n".join(opening).strip()]
    next_action: list[str] = []
    notes: list[str] = []
    for section in sections:
        if not any(line.strip("- ") and not line.startswith("#") for line in section.text.split("\n")):
            continue
        if section.name.startswith("next step"):
            next_action.append(section.text.strip())
        else:
            whole = f"### {section.title}\n\n{section.text.strip()}"
            (summary if section.name.startswith("completed") else notes).append(whole)
    said, to_do, noted = ("\n\n".join(part).strip() for part in (summary, next_action, notes))
    return IncomingNotes(summary=said, next_action=to_do, notes=noted) if said or to_do or noted else None
