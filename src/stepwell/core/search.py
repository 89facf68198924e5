"""Finding tasks by a word, a status, a phase or a tag."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.model.task import STATUSES
from stepwell.model.text import one_line
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from stepwell.model.queue import Queue
    from stepwell.model.task import Task
    from stepwell.store.layout import Layout

SEARCHABLE_STATUSES = (*STATUSES, "claimed", "in_progress", "parked", "suspended")


class Search(Record):
    text: str = ""
    statuses: tuple[str, ...] = ()  # any of them
    phase: str | None = None
    tags: tuple[str, ...] = ()  # all of them

    @property
    def is_narrow(self) -> bool:
        return bool(self.text.strip() or self.statuses or self.phase or self.tags)


def open_matches(layout: Layout, queue: Queue, search: Search) -> list[Task]:
    """In the order in which they would be started."""
    return _matching(layout, queue, queue.open_tasks(), search)


def closed_matches(layout: Layout, queue: Queue, search: Search) -> list[Task]:
    """Oldest first."""
    found = _matching(layout, queue, (task for task in queue.tasks if not task.is_open), search)
    return sorted(found, key=lambda task: (task.created, task.path))


def _matching(layout: Layout, queue: Queue, tasks: Iterable[Task], search: Search) -> list[Task]:
    if not search.is_narrow:
        return list(tasks)
    text, tags = _folded(search.text), set(map(_folded, search.tags))
    return [
        task
        for task in tasks
        if not search.statuses or _has_status(queue, task, search.statuses)
        if not search.phase or task.phase == search.phase.lower()
        if tags <= set(map(_folded, task.tags))
        if _mentions(layout, task, text)
    ]


def _has_status(queue: Queue, task: Task, statuses: tuple[str, ...]) -> bool:
    return queue.status_of(task) in statuses or ("suspended" in statuses and queue.is_suspended(task))


def _mentions(layout: Layout, task: Task, text: str) -> bool:
    if text == task.step or any(text in _folded(each) for each in (task.id, task.title, *task.tags)):
        return True
    try:
        whole = files.read_text(layout.at(task.path), task.path)
        if text not in _folded(whole):  # this spares the parser nearly every file
            return False
        from stepwell.store.records.frontmatter import Page

        return text in _folded(Page(whole, task.path).body)
    except (BadFile, FileNotFoundError):
        return False  # it changed just now


def _folded(text: str) -> str:
    """Case, line breaks and the two ways to encode an accent make no difference."""
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFC", text)
    return one_line(text).casefold()
