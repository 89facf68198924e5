"""Parsed records, cached in SQLite and checked against each file's size, times and inode."""

from __future__ import annotations

import marshal
import os
import time

from stepwell.model.errors import BadFile, Problem
from stepwell.model.phase import Phase
from stepwell.model.task import Task
from stepwell.store.layout import PHASES, TASKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.database import Database
    from stepwell.store.layout import Layout

    Entry = tuple[int | None, bool, dict[str, Any]]  # signature, whether it parsed, the record's or problem's fields

# A file this new could change again without its timestamp moving, so its signature is not kept.
_SETTLING_NANOSECONDS = 50_000_000


def load_tasks(layout: Layout, database: Database) -> tuple[list[Task], list[Problem]]:
    records, problems = _load(layout, database, TASKS)
    tasks = [Task(**fields) for fields in records]
    if len({task.id for task in tasks}) < len(tasks):
        return _without_twins(layout, tasks, problems)
    return tasks, problems


def load_phases(layout: Layout, database: Database) -> tuple[list[Phase], list[Problem]]:
    records, problems = _load(layout, database, PHASES)
    return [Phase(**fields) for fields in records], problems


def _load(layout: Layout, database: Database, folder: str) -> tuple[list[dict[str, Any]], list[Problem]]:
    settled = time.time_ns() - _SETTLING_NANOSECONDS
    try:
        found = list(os.scandir(layout.at(folder)))
    except FileNotFoundError:
        return [], []
    key = layout.at(folder)
    cached = _cached(database, key)
    entries: dict[str, Entry] = {}
    for file in found:
        name = file.name
        if name[0] == "." or name[-3:].lower() != ".md":
            continue
        try:
            stat = file.stat()
        except FileNotFoundError:
            stat = None
        signature = stat and hash((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino))
        entry = cached.get(name)
        if entry is None or signature is None or entry[0] != signature:
            kept = signature if stat and stat.st_ctime_ns < settled else None
            entry = (kept, *_parse(layout, folder, name))
        entries[name] = entry
    if entries != cached:
        database.try_write("INSERT OR REPLACE INTO record_index VALUES (?, ?)", key, marshal.dumps(entries))
    problems = [Problem(**fields) for _, parsed, fields in entries.values() if not parsed]
    return [fields for _, parsed, fields in entries.values() if parsed], sorted(problems, key=str)


def _cached(database: Database, key: str) -> dict[str, Entry]:
    blob = database.value("SELECT entries FROM record_index WHERE folder = ?", key)
    try:
        entries = marshal.loads(blob) if blob else {}
    except (EOFError, ValueError, TypeError):
        return {}
    return entries if isinstance(entries, dict) else {}


def _parse(layout: Layout, folder: str, name: str) -> tuple[bool, dict[str, Any]]:
    from stepwell.store.phase_files import phase_of
    from stepwell.store.task_files import read_page, task_of

    path = f"{folder}/{name}"
    try:
        page = read_page(layout, path)
        return True, vars(task_of(page) if folder == TASKS else phase_of(page))
    except BadFile as error:
        return False, vars(error.problem)
    except FileNotFoundError:
        return False, vars(Problem(path=path, line=1, message="is a link to nothing, or has just been removed"))


def _without_twins(layout: Layout, tasks: list[Task], problems: list[Problem]) -> tuple[list[Task], list[Problem]]:
    """Two files with one id are both unreadable: either could be the true one."""
    from stepwell.store.task_files import read_page

    by_id: dict[str, list[Task]] = {}
    for task in sorted(tasks, key=lambda task: task.path):
        by_id.setdefault(task.id, []).append(task)
    for twins in by_id.values():
        for task in twins if len(twins) > 1 else ():
            other = twins[1] if task is twins[0] else twins[0]
            line = read_page(layout, task.path).line_of("id")
            problems.append(Problem(path=task.path, line=line, message=f"id `{task.id}` is also in {other.path}"))
    return [twins[0] for twins in by_id.values() if len(twins) == 1], problems
