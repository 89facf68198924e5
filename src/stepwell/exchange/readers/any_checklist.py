"""Any Markdown checklist: every box is a task, and one with boxes under it waits for those."""

from __future__ import annotations

from stepwell.exchange.incoming import SourceData, by_position
from stepwell.exchange.readers.checklist import Checklist, read_checklist
from stepwell.exchange.readers.source import Source
from stepwell.model.text import counted


def recognises(source: Source) -> bool:
    return bool(read_checklist(source).items)


def read(source: Source) -> SourceData:
    checklist = read_checklist(source, every_box=True)
    source_data = begun(source, checklist)
    source_data.tasks = [item.as_task("", item.text) for item in checklist.items]
    places = {item: index for index, item in enumerate(checklist.items)}
    for index, item in enumerate(checklist.items):
        if item.parent:
            make_part(source_data, index, places[item.parent])
    return source_data


def begun(source: Source, checklist: Checklist, *, dash_drops: bool = True) -> SourceData:
    """All but the tasks."""
    strays = [(f"{source.path}:{line}", "a box that does not begin a list item") for line in checklist.strays]
    source_data = SourceData(numbered=True, prose=[checklist.prose], left_out=strays)
    if dash_drops and (dashed := sum(item.box == "-" for item in checklist.items)):
        source_data.remarks.append(
            f"`[-]` was taken for dropped, in {counted(dashed, 'task')}. Where it means in progress, import with "
            "`--from kiro`, or `stepwell reopen` them."
        )
    return source_data


def make_part(source_data: SourceData, index: int, whole_index: int, *, is_needed: bool = True) -> None:
    part, whole = source_data.tasks[index], source_data.tasks[whole_index]
    is_open, is_whole_open = (task.status in ("pending", "blocked") for task in (part, whole))
    part.part_of, part.was_hidden = whole.title, is_open and not is_whole_open and is_needed
    if is_open and is_whole_open and is_needed:
        whole.after = whole.after or []
        whole.after.append(by_position(index))
