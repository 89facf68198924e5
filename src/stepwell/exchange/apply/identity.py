"""Matches imported tasks to those that exist already, and picks ids for the new ones.

An id alone proves nothing: every Spec Kit feature has a T001. So an imported task keeps, under `imported`, its
format, its source, its id there and a digest of its title there.
"""

from __future__ import annotations

import filecmp
import os
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import count
from typing import Any

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.model.task import Task, is_id
from stepwell.model.taskline import parse_task_line
from stepwell.model.text import one_line, slug

_REWORDED = 0.7  # the share of its words that a title keeps when it is only reworded
_BIRTH_KEYS = ("created_at", "added_at", "createdAt")


@dataclass
class Known:
    """A task of this project."""

    task: Task
    mark: dict[str, Any]

    def said(self, key: str) -> str:
        return str(self.mark.get(key, ""))


def digest(text: str) -> str:
    return "t" + sha256(one_line(text).encode(errors="replace")).hexdigest()[:11]


def already_here(source_data: SourceData, source: str, known: list[Known], root: str) -> dict[int, Task]:
    """By the incoming task's position. The surest rules go first, and a task here is matched only once."""
    kin = [each for each in known if each.said("format") == source_data.format or each.said("source") == source]
    names = _names_of(source_data, source, kin, root)
    own = [each for each in kin if each.said("source") in names]
    matched: dict[int, Task] = {}
    used: set[str] = set()

    def match(
        candidates: list[Known],
        key_here: Callable[[Known], Hashable],
        key_there: Callable[[IncomingTask], Hashable],
        confirm: Callable[[IncomingTask, Known], bool] = lambda _task, _known: True,
    ) -> None:
        waiting: dict[Hashable, deque[Known]] = defaultdict(deque)
        for each in candidates:
            if each.task.id not in used:
                waiting[key_here(each)].append(each)
        for index, task in enumerate(source_data.tasks):
            if (
                index not in matched
                and (key := key_there(task))
                and (line := waiting.get(key))
                and confirm(task, line[0])
            ):
                matched[index] = line.popleft().task
                used.add(matched[index].id)

    match(known, lambda each: (each.task.link or "").lower(), lambda task: task.address)
    match(own if source_data.numbered else kin, _pair_here, _pair_there)
    if source_data.numbered:
        match(own, lambda each: each.said("title"), lambda task: digest(task.title))  # renumbered
    else:
        match(known, lambda each: each.task.id, lambda task: task.id, _is_same_record)
        match(
            known,
            lambda each: (each.task.created, each.task.title),
            lambda task: task.exported and (str(task.fields.get("created")), task.title),
        )
    # The same file may have been read as another format before, which cut its lines differently.
    if otherwise := [each for each in own if each.said("format") != source_data.format]:
        match(otherwise, lambda each: each.said("title"), lambda task: digest(task.as_written))
        match(otherwise, lambda each: each.said("title"), lambda task: digest(parse_task_line(task.as_written).title))
    match(own, lambda each: each.said("id").lower(), lambda task: task.id.lower(), _is_reworded)
    return matched


def new_ids(source_data: SourceData, matched: dict[int, Task], taken: set[str], steps: set[str]) -> dict[int, str]:
    """`taken` holds ids in lower case, and gains the new ones. An id like a step's number would hide that step."""
    wanted = {index: _usable(task) for index, task in enumerate(source_data.tasks) if index not in matched}
    prefix = _prefix(source_data)
    clashing = {index for index, name in wanted.items() if name.lower() in taken or name.lower() in steps}
    # Half a numbered list with a prefix and half without would read as one list with the other source's.
    if source_data.numbered and (
        (clashing and not matched) or any(task.id.startswith(prefix) for task in matched.values())
    ):
        clashing = set(wanted)
    ids = {}
    suffixes: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for index in sorted(wanted, key=lambda index: (index in clashing, wanted[index] != source_data.tasks[index].id)):
        name = stem = (
            f"{prefix}{wanted[index]}"[:90] if index in clashing and source_data.tasks[index].id else wanted[index]
        )
        while name.lower() in taken:
            name = f"{stem[:90]}-{next(suffixes[stem])}"
        taken.add(name.lower())
        ids[index] = name
    return dict(sorted(ids.items()))


def _names_of(source_data: SourceData, source: str, kin: list[Known], root: str) -> set[str]:
    """The source's name, and those it had before it was moved or copied: most of their tasks are its tasks."""
    pairs = set(map(_pair_there, source_data.tasks))
    sizes = Counter(each.said("source") for each in kin)
    shared = Counter(each.said("source") for each in kin if _pair_here(each) in pairs)
    names = {source}
    for name, number in shared.items():
        other = os.path.join(root, name)
        is_another = os.path.isfile(other) and not filecmp.cmp(other, source_data.path, shallow=False)
        if number * 2 > max(sizes[name], len(pairs)) and not is_another:
            names.add(name)
    return names


def _pair_here(known: Known) -> tuple[str, str]:
    return known.said("id").lower(), known.said("title")


def _pair_there(task: IncomingTask) -> tuple[str, str]:
    return task.id.lower(), digest(task.title)


def _is_same_record(task: IncomingTask, known: Known) -> bool:
    """They have one id."""
    born_together = task.exported and task.fields.get("created") == known.task.created
    return born_together or one_line(task.title) in ("", known.task.title)


def _is_reworded(task: IncomingTask, known: Known) -> bool:
    """They have one id in one source."""
    if task.address and known.task.link:
        return False  # it would have matched by that
    fields = known.mark.get("fields")
    for key in _BIRTH_KEYS:
        if task.unknown.get(key) and isinstance(fields, dict) and fields.get(key):
            return bool(task.unknown[key] == fields[key])
    old, new = known.task.title.lower().split(), task.title.lower().split()[:200]
    return SequenceMatcher(None, old, new).ratio() > _REWORDED


def _usable(task: IncomingTask) -> str:
    if task.id == task.fields.get("step") and not task.exported:
        return f"step-{task.id}"  # steps get renumbered, and ids never do
    if is_id(task.id) and len(task.id.encode()) <= 100:
        return task.id
    safe = re.sub(r"[^A-Za-z0-9._]+|\.{2,}", "-", task.id).strip("-._")[:80]
    return safe or slug(task.title, 30) or digest(task.title)[:7]


def _prefix(source_data: SourceData) -> str:
    folder, name = os.path.split(os.path.abspath(source_data.path))
    own = re.sub(r"\.?tasks$", "", name.rpartition(".")[0] or name)
    return f"{slug(source_data.name or own or os.path.basename(folder), 30) or source_data.format}-"
