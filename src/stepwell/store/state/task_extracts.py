"""What the board needs of every task beyond the index. It is cached apart, so that no other command loads it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stepwell.model.errors import BadFile
from stepwell.model.task import Task
from stepwell.store.layout import TASKS, Layout
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_files import read_page
from stepwell.store.state import file_cache
from stepwell.system import scan


def extracts(layout: Layout, tasks: list[Task], extract: Callable[[Page], Any], *readers: str) -> dict[str, Any]:
    """By id, what `extract` makes of each readable file. Its name names the cache, which ends when `readers` change."""
    ids = {task.path.removeprefix(f"{TASKS}/"): task.id for task in tasks}

    def parse(name: str) -> dict[str, Any]:
        try:
            return {"name": name, "value": extract(read_page(layout, f"{TASKS}/{name}"))}
        except FileNotFoundError:
            raise BadFile(f"{TASKS}/{name}", 1, "has just been removed") from None

    path = f"{layout.private}/{extract.__name__.strip('_')}.index"
    folder, readers = layout.at(TASKS), ("store/state/task_extracts", *readers)
    parsed = file_cache.load(path, folder, lambda: scan.look_at(folder, list(ids)), parse, readers=readers)
    return {ids[record["name"]]: record["value"] for record in parsed.records()}
