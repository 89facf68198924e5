"""Tasks by id, with their sort orders worked out in advance.

The index stores an `Arrangement` beside the packed tasks, so that `next` unpacks only the few that it looks at.
"""

from __future__ import annotations

import marshal

from stepwell.model.record import Record
from stepwell.model.task import PRIORITIES, Task, step_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
else:
    from _collections_abc import Mapping  # loaded with Python itself, unlike `collections`

_RANK = {priority: rank for rank, priority in enumerate(PRIORITIES)}


class Arrangement(Record):
    """Every number here is a position in the list of tasks."""

    ids: dict[str, int]
    open: list[int]  # pending and blocked tasks, in the order in which they would be started
    steps: dict[str, list[int]]  # by phase, in order
    open_steps: dict[str, list[int]]
    step_before: list[int | None]  # for each task; dropped steps are passed over
    unproven: list[int]  # done, with no closing
    flagged: list[int]  # done, with a flag; the newest first


class TaskTable(Mapping[str, Task]):
    def __init__(self, rows: Sequence[Task | bytes], arrangement: Arrangement) -> None:
        """A row is a task, or its fields as `marshal` packs them."""
        self._rows = list(rows)
        self._arrangement = arrangement
        self._by_step: dict[str, dict[str, list[Task]]] = {}

    def __getitem__(self, task_id: str) -> Task:
        return self._at(self._arrangement.ids[task_id])

    def __setitem__(self, task_id: str, task: Task) -> None:
        """Replace a task in this copy. Its place in every order stays."""
        self._rows[self._arrangement.ids[task_id]] = task

    def __contains__(self, task_id: object) -> bool:
        return task_id in self._arrangement.ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrangement.ids)

    def __len__(self) -> int:
        return len(self._arrangement.ids)

    def all(self) -> list[Task]:
        return list(map(self._at, self._arrangement.ids.values()))

    def open(self) -> Iterator[Task]:
        return map(self._at, self._arrangement.open)

    def count_open(self) -> int:
        return len(self._arrangement.open)

    def open_among(self, task_ids: list[str]) -> list[Task]:
        positions = set(map(self._arrangement.ids.get, task_ids))
        return [self._at(position) for position in self._arrangement.open if position in positions] if positions else []

    def unproven(self) -> list[Task]:
        return list(map(self._at, self._arrangement.unproven))

    def flagged(self) -> Iterator[Task]:
        return map(self._at, self._arrangement.flagged)

    def steps_of(self, phase: str) -> list[Task]:
        return list(map(self._at, self._arrangement.steps.get(phase, ())))

    def open_steps_of(self, phase: str) -> list[Task]:
        return list(map(self._at, self._arrangement.open_steps.get(phase, ())))

    def numbered(self, step: str) -> list[Task]:
        phase = step.partition(".")[0]
        if phase not in self._by_step:
            self._by_step[phase] = {}
            for task in self.steps_of(phase):
                self._by_step[phase].setdefault(task.ref, []).append(task)
        return self._by_step[phase].get(step, [])

    def step_before(self, task: Task) -> Task | None:
        position = self._arrangement.ids.get(task.id)
        before = None if position is None else self._arrangement.step_before[position]
        return None if before is None else self._at(before)

    def _at(self, position: int) -> Task:
        row = self._rows[position]
        if isinstance(row, bytes):
            row = self._rows[position] = Task(**marshal.loads(row))
        return row


def arrange(tasks: list[Task], leave_out: set[str] | None = None) -> Arrangement:
    ids = {task.id: position for position, task in enumerate(tasks) if not (leave_out and task.id in leave_out)}
    numbered = ((step_key(step), tasks[at].created, at) for at in ids.values() if (step := tasks[at].step))
    steps: dict[str, list[int]] = {}
    for *_, position in sorted(numbered):
        steps.setdefault(tasks[position].phase or "", []).append(position)
    step_before: list[int | None] = [None] * len(tasks)
    for positions in steps.values():
        before = None
        for position in positions:
            step_before[position] = before
            if tasks[position].status != "dropped":
                before = position
    flagged = (at for at in ids.values() if tasks[at].flags and tasks[at].status == "done")
    return Arrangement(
        ids=ids,
        open=sorted((at for at in ids.values() if tasks[at].is_open), key=lambda at: start_order(tasks[at])),
        steps=steps,
        open_steps={phase: [at for at in positions if tasks[at].is_open] for phase, positions in steps.items()},
        step_before=step_before,
        unproven=[at for at in ids.values() if tasks[at].status == "done" and not tasks[at].result],
        flagged=sorted(flagged, key=lambda at: tasks[at].closed_at or "", reverse=True),
    )


def start_order(task: Task) -> tuple[object, ...]:
    place = step_key(task.step) if task.step else ()
    return (task.severity != "blocker", _RANK[task.priority], not place, place, task.created, task.path)
