"""Tasks by id, with their sort orders worked out in advance.

The index stores an `Arrangement` beside the packed tasks, so that `next` unpacks only the few that it looks at.
"""

from __future__ import annotations

import marshal

from stepwell.model.record import Record
from stepwell.model.task import PRIORITIES, Task, step_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import Any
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

    def copy(self) -> TaskTable:
        return TaskTable(self._rows, self._arrangement)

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


_NO_TASKS = Arrangement(ids={}, open=[], steps={}, open_steps={}, step_before=[], unproven=[], flagged=[])


def arrange(tasks: Sequence[Task | bytes], leave_out: set[str] | None = None) -> Arrangement:
    return rearrange(tasks, _NO_TASKS, [], leave_out)


def rearrange(
    tasks: Sequence[Task | bytes], earlier: Arrangement, moved: Sequence[int | None], leave_out: set[str] | None = None
) -> Arrangement:
    """`moved` has the new position of each earlier task, or None if it has changed or gone. Few others are unpacked."""
    at = TaskTable(tasks, earlier)._at

    def kept(positions: list[int]) -> list[int]:
        return [now for position in positions if (now := moved[position]) is not None]

    new = sorted(set(range(len(tasks))).difference(moved))
    new = [each for each in new if not (leave_out and at(each).id in leave_out)]
    ids = {task_id: now for task_id, position in earlier.ids.items() if (now := moved[position]) is not None}
    ids |= {at(each).id: each for each in new}
    steps = {phase: kept(positions) for phase, positions in earlier.steps.items()}
    open_steps = {phase: kept(positions) for phase, positions in earlier.open_steps.items()}
    step_before: list[int | None] = [None] * len(tasks)
    for now, before in zip(moved, earlier.step_before, strict=True):
        if now is not None and before is not None:
            step_before[now] = moved[before]
    changed_phases = {phase for phase, positions in steps.items() if len(positions) < len(earlier.steps[phase])}
    for each in new:
        if at(each).step:
            steps.setdefault(phase := at(each).phase or "", []).append(each)
            changed_phases.add(phase)
    for phase in changed_phases:
        steps[phase].sort(key=lambda each: (step_key(at(each).ref), at(each).created, at(each).path))
        open_steps[phase] = [each for each in steps[phase] if at(each).is_open]
        before = None
        for each in steps[phase]:
            step_before[each] = before
            before = before if at(each).status == "dropped" else each
    done = [each for each in new if at(each).status == "done"]
    flagged = [each for each in done if at(each).flags]
    return Arrangement(
        ids=ids,
        open=_merged(
            kept(earlier.open), [each for each in new if at(each).is_open], lambda each: start_order(at(each))
        ),
        steps={phase: positions for phase, positions in steps.items() if positions},
        open_steps={phase: positions for phase, positions in open_steps.items() if steps[phase]},
        step_before=step_before,
        unproven=sorted([*kept(earlier.unproven), *(each for each in done if not at(each).result)]),
        flagged=_merged(kept(earlier.flagged)[::-1], flagged, lambda each: (at(each).closed_at or "", at(each).path))[
            ::-1
        ],
    )


def _merged(in_order: list[int], new: list[int], key: Callable[[int], Any]) -> list[int]:
    if len(new) * 16 > len(in_order):
        return sorted([*in_order, *new], key=key)
    from bisect import insort

    for each in new:
        insort(in_order, each, key=key)
    return in_order


def start_order(task: Task) -> tuple[object, ...]:
    place = step_key(task.step) if task.step else ()
    return (task.severity != "blocker", _RANK[task.priority], not place, place, task.created, task.path)
