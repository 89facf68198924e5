"""The one-line form of a task: **Name** — `command` | model | restart"""

from __future__ import annotations

import re

from stepwell.model.record import Record
from stepwell.model.text import one_line

MODELS = ("haiku", "sonnet", "opus")
# The first box for each status is the one that is written.
BOXES = {
    " ": "pending", ">": "in_progress", "x": "done", "!": "blocked", "-": "dropped",
    "\u2013": "dropped", "\u2014": "dropped", "\u2020": "failed", "\u2717": "failed", "\u2713": "done",
}  # fmt: skip

_BOX = re.compile(r"(?:[-*]\s+)?\[[ ]\]\s+")
_BOLD_NAME = re.compile(r"\*\*(.+?)\*\*")
_MARKERS = re.compile(r" ?(?:#(?P<key>[A-Za-z0-9]{5})\b)? ?(?:(?:\u2192|->) ?`(?P<worktree>[^`]+)`)?")
_DASH = re.compile(r"`[^`]*`|(?P<cut> [\u2014\u2013] | --? (?=`))")
_BAR = re.compile(r"`[^`]*`|(?P<cut>\|)")
_LEADING_DASH = re.compile(r"^(?:[\u2014\u2013:]|--?\s)\s*")
_COMMAND = re.compile(r"`([^`]+)`$|`(/[^`]+)`(.*)")


class TaskLine(Record):
    title: str
    command: str | None = None
    model: str | None = None
    restart: bool = False
    key: str | None = None  # `#TOKEN` after a bold name
    worktree: str | None = None  # the code span after an arrow, which is no command
    remarks: list[str] = []  # fields that are none of the above


def parse_task_line(text: str) -> TaskLine:
    """Fields are recognised by their content, not their position."""
    line = one_line(text)
    if box := _BOX.match(line):
        line = line[box.end() :]
    found, fields = _name_and_fields(line)
    for field in fields:
        word = field.lower()
        command = _COMMAND.match(field)
        if word in MODELS:
            found = found.replace(model=word)
        elif word in ("restart", "no restart"):
            found = found.replace(restart=word == "restart")
        elif command and not found.command:
            remark = (command[3] or "").strip()
            found = found.replace(command=command[1] or command[2])
            if remark:
                found = found.replace(remarks=[*found.remarks, remark])
        elif field:
            found = found.replace(remarks=[*found.remarks, field])
    return found


def format_task_line(line: TaskLine) -> str:
    fields = [line.command and f"`{line.command}`", line.model, "restart" if line.restart else None]
    return " \u2014 ".join(filter(None, [f"**{line.title}**", " | ".join(filter(None, fields))]))


def _name_and_fields(line: str) -> tuple[TaskLine, list[str]]:
    if (bold := _BOLD_NAME.match(line)) and (markers := _MARKERS.match(line, bold.end())):
        name = TaskLine(title=bold[1], key=markers["key"], worktree=markers["worktree"])
        return name, _split(_LEADING_DASH.sub("", line[markers.end() :].strip()), _BAR)
    first, *fields = _split(line, _BAR)
    title, *described = _split(first, _DASH)
    return TaskLine(title=title), [" \u2014 ".join(described), *fields]


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """Split at the pattern's `cut` group, which never matches inside a code span."""
    parts, start = [], 0
    for match in separator.finditer(text):
        if match["cut"]:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]
