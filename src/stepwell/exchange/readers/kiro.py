"""Kiro's `.kiro/specs/NAME/tasks.md`: `- [ ] 2. text`, with subtasks `2.1` that may or may not be indented."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers.any_checklist import begun, make_part
from stepwell.exchange.readers.checklist import Item, read_checklist
from stepwell.exchange.readers.source import Source

_OPTIONAL = r"(\\?\*(?= ))? ?"  # a formatter may have escaped the star
_NUMBER = r"([0-9]+(?:\.[0-9]+)+[a-z]?|[0-9]+[a-z]?(?=\.))\.?"  # "3 retries" has none
_TASK = re.compile(rf"{_OPTIONAL}(?:{_NUMBER}{_OPTIONAL}(?<= ))?(.*)")
_REQUIREMENTS = re.compile(r"^[ \t]+[-*] [_*]Requirements?: [0-9]", re.M)
_BOXES = {"-": ">", "~": " "}  # in progress, and queued


def recognises(source: Source) -> bool:
    if not (items := read_checklist(source).items):
        return False
    is_copied = _REQUIREMENTS.search(source.text) and re.match(r"[0-9]+\. ", items[0].text)
    return bool(_spec_folder(source) or is_copied)


def read(source: Source) -> SourceData:
    checklist = read_checklist(source, every_box=True)
    source_data = begun(source, checklist, dash_drops=False)
    beside = [name for name in ("requirements.md", "design.md") if os.path.isfile(source.at(f"../{name}").path)]
    places: dict[Item | str | None, int] = {}
    for index, item in enumerate(checklist.items):
        task = _task(item)
        if beside and (folder := _spec_folder(source)):
            task.body = f"{task.body}\n\nSee {' and '.join(f'`{folder}/{name}`' for name in beside)}.".strip()
        source_data.tasks.append(task)
        if (whole := places.get(item.parent or task.id.rpartition(".")[0] or None)) is not None:
            make_part(source_data, index, whole, is_needed="tags" not in task.fields)
        places[item] = places[task.id] = index
    return source_data


def _task(item: Item) -> IncomingTask:
    parts = _TASK.match(item.text)
    assert parts
    task = replace(item, box=_BOXES.get(item.box, item.box)).as_task(parts[2] or "", parts[4])
    if parts[1] or parts[3]:
        task.fields["tags"] = ["optional"]
    return task


def _spec_folder(source: Source) -> str:
    """From `.kiro` on; empty for a file elsewhere."""
    _, found, rest = f"{os.path.dirname(os.path.abspath(source.path))}/".rpartition("/.kiro/")
    return f".kiro/{rest}".rstrip("/") if found else ""
