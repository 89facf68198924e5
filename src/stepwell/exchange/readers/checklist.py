"""The checkbox items of a Markdown file, and the text around them.

A CommonMark parser does not serve here: these tools have boxes such as `[>]`, and go by lines, so that an unclosed
fence in one task's notes does not swallow the next task.
"""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from functools import lru_cache

from stepwell.exchange.export.session_md import CARRIED
from stepwell.exchange.incoming import IncomingTask
from stepwell.exchange.readers.entries import set_status
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import BadFile
from stepwell.model.taskline import BOXES
from stepwell.model.text import one_line
from stepwell.store.records.markdown_lines import closes, heading_on, opened_by

_ITEM = re.compile(r"( *)(?:[-*+]|[0-9]{1,9}[.)])\s*\[\s?([^\w\s\]]|[xX]|)\s?\](?![(\[])\s*(\S.*)")
_STRAY_BOX = re.compile(r"(?:[ >#*+-]*|.*\| *)\[ \] *\S")  # in a quote, a heading or a table, or with no bullet
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in a list that was saved from a terminal
_BLOCK = re.compile(r"\s*(?:[-*+]\s|[0-9]+[.)]\s|#|>|\||```|~~~|<!--|---|\*\*|[A-Z][\w ]{0,20}:\s|<{7}|={7}|$)")


@dataclass(kw_only=True, eq=False)
class Item:
    box: str
    text: str = ""  # with the lines that it wraps onto
    line: int
    last_line: int
    indent: int
    parent: Item | None = None
    headings: list[str]  # those that it stands under, from the second level down
    below: list[str] = field(default_factory=list)

    @property
    def notes(self) -> str:
        return textwrap.dedent("\n".join(self.below)).strip()

    @property
    def is_finished(self) -> bool:
        return _is_finished(self.box)

    def as_task(self, task_id: str, title: str) -> IncomingTask:
        task = IncomingTask(id=task_id, title=title, body=self.notes, as_written=self.text)
        if self.parent:
            task.part_of = self.parent.text
            task.was_hidden = self.parent.is_finished and not self.is_finished
        set_status(task, BOXES.get(self.box.lower(), f"box {self.box}"))
        if self.headings:
            task.unknown["section"] = " > ".join(self.headings)
        return task


@dataclass
class Checklist:
    title: str = ""
    headings: list[str] = field(default_factory=list)  # of the second level
    items: list[Item] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)  # every line that belongs to no item
    strays: list[int] = field(default_factory=list)  # lines with an open box that is no list item

    @property
    def prose(self) -> str:
        """Empty when there is nothing but headings and rules."""
        has_text = any(line.strip("- ") and not heading_on(line) for line in self.rest)
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self.rest)).strip() if has_text else ""


@lru_cache(maxsize=4)
def read_checklist(source: Source, *, every_box: bool = False) -> Checklist:
    """Without `every_box`, boxes under an item are part of its notes, unless that would bury open work."""
    found = Checklist()
    headings: dict[int, str] = {}
    around: list[Item] = []  # the items that the present line may belong to, outermost first
    wrapped: list[str] = []
    closer = None  # what ends the code block or comment that we are in

    def keep(raw: str, number: int) -> None:
        (around[-1].below if around else found.rest).append(raw)
        if around:
            around[-1].last_line = number

    for number, raw in enumerate(_COLOUR.sub("", source.text).split("\n"), 1):
        words = raw.lstrip(" \t\xa0")
        indent = len(raw[: len(raw) - len(words)].expandtabs(4))
        line = " " * indent + words
        if closer and (not around or indent > around[-1].indent or not words):
            keep(raw, number)
            closer = None if closes(closer, line) else closer
            continue
        closer, box = None, _ITEM.match(line)
        if line.startswith("<<<<<<< "):
            raise BadFile(source.path, number, "has an unresolved merge conflict")
        if wrapped and not (box or _BLOCK.match(line)):
            wrapped.append(words)
            around[-1].last_line = number
            continue
        _join(wrapped, found)
        while around and words and indent <= around[-1].indent + bool(box):
            around.pop()
        parent = around[-1] if around else None
        if box and (not parent or every_box or _would_bury(parent, box[2] or " ")):
            above = list(headings.values())
            item = Item(box=box[2] or " ", line=number, last_line=number, indent=indent, headings=above, parent=parent)
            around.append(item)
            found.items.append(item)
            wrapped.append(box[3])
            continue
        keep(raw, number)
        if closer := opened_by(line):
            opened_at = number
        elif not around and (heading := heading_on(line)):
            level, title = heading.level, heading.text
            headings = {each: text for each, text in headings.items() if each < level}
            if level == 1:
                found.title = found.title or title
            else:
                headings[level] = title
                found.headings += [title] * (level == 2)
        elif not around and _STRAY_BOX.match(line):
            found.strays.append(number)
    _join(wrapped, found)
    if closer and not around and any(map(_ITEM.match, source.text.split("\n")[opened_at:])):
        raise BadFile(source.path, opened_at, "this code block or comment never ends, and hides the tasks below it")
    return found


def _is_finished(box: str) -> bool:
    return BOXES.get(box.lower()) in ("done", "dropped")


def _would_bury(parent: Item, box: str) -> bool:
    """In Stepwell's own export, whatever stands under a task is its body."""
    is_exported = bool(parent.below) and parent.below[0].lstrip().startswith(CARRIED)
    return parent.is_finished and not _is_finished(box) and not is_exported


def _join(wrapped: list[str], found: Checklist) -> None:
    if wrapped:
        found.items[-1].text = one_line(" ".join(wrapped))
        wrapped.clear()
