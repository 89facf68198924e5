"""The index: a worktree's tasks and phases, parsed once. Every load checks every file, so no edit goes unseen."""

from __future__ import annotations

import marshal

from stepwell.model.errors import BadFile, Problem
from stepwell.model.phase import Phase
from stepwell.model.task import Task
from stepwell.model.task_table import Arrangement, TaskTable, arrange, rearrange
from stepwell.store.layout import PHASES, TASKS
from stepwell.store.state import file_cache
from stepwell.system import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.layout import Layout

_READERS = ("store/state/index", "model/closing", "model/task", "model/text", "system/clock")
_TASK_READERS = (
    *_READERS,
    "store/records/task_fields",
    "store/records/task_files",
    "model/task_table",
    "store/records/acceptance_fields",
    "model/proof",
)
_PHASE_READERS = (*_READERS, "store/records/phase_files", "model/phase")


def load_tasks(layout: Layout) -> tuple[TaskTable, list[Problem]]:
    parsed = _load(layout, TASKS, _TASK_READERS, _summarise)
    arrangement, twins = parsed.summary
    problems = [problem for task_id, paths in twins.items() for problem in _twin_problems(layout, task_id, paths)]
    return TaskTable(parsed.rows, Arrangement(**arrangement)), [*parsed.problems, *problems]


def load_phases(layout: Layout) -> tuple[list[Phase], list[Problem]]:
    parsed = _load(layout, PHASES, _PHASE_READERS, None)
    return [Phase(**fields) for fields in parsed.records()], parsed.problems


def _load(
    layout: Layout, folder: str, readers: tuple[str, ...], summarise: file_cache.Summarise | None
) -> file_cache.Parsed:
    return file_cache.load(
        f"{layout.private}/{folder.rpartition('/')[2]}.index",
        layout.at(folder),
        lambda: scan.markdown_files(layout.at(folder)),
        lambda name: _parse(layout, folder, name),
        readers=readers,
        summarise=summarise,
    )


def _parse(layout: Layout, folder: str, name: str) -> dict[str, Any]:
    from stepwell.store.records.task_files import read_page, task_of

    path = f"{folder}/{name}"
    try:
        page = read_page(layout, path)
    except FileNotFoundError:
        raise BadFile(path, 1, "is a link to nothing, or has just been removed") from None
    if folder == TASKS:  # without its defaults, the index is half the size
        return {name: value for name, value in vars(task_of(page)).items() if value != getattr(Task, name, ...)}
    from stepwell.store.records.phase_files import phase_of

    return vars(phase_of(page))


def _summarise(rows: list[bytes], earlier: Any, moved: list[int | None]) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The tasks' arrangement, and the paths of each id that several files have."""
    had_twins = earlier and earlier[1]
    arranged = rearrange(rows, Arrangement(**earlier[0]), moved) if earlier and not had_twins else arrange(rows)
    if len(arranged.ids) == len(rows):
        return vars(arranged), {}
    paths: dict[str, list[str]] = {}
    for fields in map(marshal.loads, rows):
        paths.setdefault(fields["id"], []).append(fields["path"])
    twins = {task_id: sorted(each) for task_id, each in paths.items() if len(each) > 1}
    return vars(arrange(rows, leave_out=set(twins))), twins


def _twin_problems(layout: Layout, task_id: str, paths: list[str]) -> list[Problem]:
    """Two files with one id are both unreadable: either could be the true one."""
    from stepwell.store.records.task_files import read_page

    return [
        Problem(
            path=path,
            line=read_page(layout, path).line_of("id"),
            message=f"id `{task_id}` is also in {paths[1] if path == paths[0] else paths[0]}",
        )
        for path in paths
    ]
