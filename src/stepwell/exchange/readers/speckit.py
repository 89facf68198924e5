"""Spec Kit's `tasks.md`: `- [ ] T001 [P] [US1] text` under phase headings."""

from __future__ import annotations

import re

from stepwell.exchange.incoming import SourceData
from stepwell.exchange.readers.any_checklist import begun
from stepwell.exchange.readers.checklist import read_checklist
from stepwell.exchange.readers.source import Source

_TASK = re.compile(r"[*`\[]*(T[0-9]+(?:[a-z]|\.[0-9]+)?)\b[*`\]:.]* ?((?:\[(?:P|US[0-9]+)\] ?)*)(.*)")
_DEPENDS = re.compile(r"\b(?:depends on|blocked by):? ((?:T[0-9]+[a-z]?\b(?:, and |, ?| and | ?[-\u2013] ?)?)+)", re.I)
_RANGE = re.compile(r"T([0-9]{1,6}) ?[-\u2013] ?T([0-9]{1,6})\b|(T[0-9]+[a-z]?)", re.I)
_LONGEST_RANGE = 200


def recognises(source: Source) -> bool:
    """One line about a T5 model does not make a list Spec Kit's."""
    items = read_checklist(source).items
    ids = [parts[1] for item in items if (parts := _TASK.match(item.text))]
    return len(ids) * 2 > len(items) or any(re.match(r"T0[0-9]|T[0-9]{3}", each) for each in ids)


def read(source: Source) -> SourceData:
    checklist = read_checklist(source)
    source_data = begun(source, checklist)
    for item in checklist.items:
        parts = _TASK.match(item.text)
        if not parts and item.parent:
            source_data.tasks.append(item.as_task("", item.text))
            continue
        if not parts:
            source_data.left_out.append((f"{source.path}:{item.line}", "a checkbox with no T-number is not a task"))
            source_data.prose.append(f"- [{item.box}] {item.text}\n{item.notes}")
            continue
        task = item.as_task(parts[1], parts[3])
        if tags := re.findall(r"\w+", parts[2]):
            task.unknown["tags"] = tags
        task.after = [ref for named in _DEPENDS.findall(f"{item.text}\n{item.notes}") for ref in _ids(named)] or None
        source_data.tasks.append(task)
    return source_data


def _ids(text: str) -> list[str]:
    """`T003-T005` stands for three."""
    ids = []
    for first, last, single in _RANGE.findall(text):
        if single:
            ids.append(single)
        elif 0 < int(last) - int(first) <= _LONGEST_RANGE:
            ids += [f"T{number:0{len(first)}d}" for number in range(int(first), int(last) + 1)]
        else:
            ids += [f"T{first}", f"T{last}"]
    return ids
