"""Matches a plan's steps to existing tasks, and numbers them."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher

from stepwell.core.tasks import MAX_TITLE, new_id
from stepwell.model.errors import BadFile
from stepwell.model.queue import Queue
from stepwell.model.task import Task, step_key
from stepwell.planning.plan_file import Plan, PlannedStep

_ALIKE = 0.8


class Slot:
    """One step of the plan."""

    def __init__(self, phase: str, step: PlannedStep) -> None:
        self.phase, self.step = phase, step
        self.task: Task | None = None  # the one that exists already
        self.id = ""
        self.number = ""


def place(plan: Plan, queue: Queue, planned: set[str], movable: set[str]) -> list[Slot]:
    """`planned` are the ids of tasks that came from a plan; `movable`, those that may change their phase."""
    slots = [Slot(phase.number, step) for phase in plan.phases for step in phase.steps]
    for slot in slots:
        if len(slot.step.title) > MAX_TITLE:
            hint = "Put details after a blank line, indented under the step."
            raise BadFile(plan.path, slot.step.line, f"a title may have {MAX_TITLE} characters", hint)
    _match(slots, queue, planned, movable)
    ids = set(queue.by_id)
    for slot in slots:
        slot.id = (
            slot.task.id if slot.task else next(each for each in iter(lambda: new_id(queue), "") if each not in ids)
        )
        ids.add(slot.id)
    for phase in plan.phases:
        _number(plan, queue, phase.number, [slot for slot in slots if slot.phase == phase.number])
    return slots


def is_fixed(queue: Queue, task: Task) -> bool:
    """Commits cite the number of a step that is done or under way."""
    return task.status == "done" or queue.status_of(task) == "in_progress" or task.id in queue.done_elsewhere


def free_numbers(phase: str, after: str | None, taken: set[str]) -> Iterator[str]:
    position = step_key(after)[2] if after else 0
    while True:
        position += 1
        if f"{phase}.{position}" not in taken:
            yield f"{phase}.{position}"


class References:
    """What `after` may name: steps of the plan by number or title, and other tasks by id or number."""

    def __init__(self, plan: Plan, queue: Queue, slots: list[Slot]) -> None:
        self.plan, self.queue = plan, queue
        self.ids = {_words(slot.step.title): slot.id for slot in slots} | {slot.number: slot.id for slot in slots}

    def resolve(self, slot: Slot, text: str) -> list[str]:
        if whole := self.ids.get(_words(text)):
            return [whole]
        return list(dict.fromkeys(self._one(slot, ref) for ref in re.findall(r"[^\s,`]+", text) if ref != "and"))

    def _one(self, slot: Slot, ref: str) -> str:
        found = [self.ids[ref]] if ref in self.ids else [task.id for task in self.queue.matching(ref)]
        if len(found) != 1:
            hint = "Give step numbers, task ids, or one step's title."
            raise BadFile(self.plan.path, slot.step.line, f"`after` names `{ref}`, which is no step", hint)
        return found[0]


def _match(slots: list[Slot], queue: Queue, planned: set[str], movable: set[str]) -> None:
    """By title, then by title in another phase, then by number. A new step never inherits finished work."""
    free = {task.id: task for task in queue.tasks if task.step or task.id in planned}

    def pair(of_slot: Callable[[Slot], Hashable], of_task: Callable[[Task], Hashable]) -> None:
        waiting: dict[Hashable, list[Task]] = {}
        for task in sorted(free.values(), key=lambda task: (task.status == "dropped", step_key(task.step or "0.0"))):
            waiting.setdefault(of_task(task), []).append(task)
        for slot in slots:
            if slot.task is None and (key := of_slot(slot)) and waiting.get(key):
                slot.task = free.pop(waiting[key].pop(0).id)

    pair(lambda slot: (slot.phase, _words(slot.step.title)), lambda task: (task.phase, _words(task.title)))
    pair(
        lambda slot: _words(slot.step.title),
        lambda task: task.id in movable and not is_fixed(queue, task) and _words(task.title),
    )
    pair(lambda slot: slot.step.number, lambda task: task.id in planned and task.status != "dropped" and task.step)
    # With no number to go by, a step that is reworded in place is still that step.
    position: dict[str, int] = {}
    for slot in slots:
        position[slot.phase] = position.get(slot.phase, 0) + 1
        for task in queue.matching(f"{slot.phase}.{position[slot.phase]}"):
            is_candidate = slot.task is None and task.id in free and task.id in planned and task.is_open
            if is_candidate and SequenceMatcher(None, task.title, slot.step.title).ratio() >= _ALIKE:
                slot.task = free.pop(task.id)


def _number(plan: Plan, queue: Queue, phase: str, slots: list[Slot]) -> None:
    holders = {task.ref: task for task in queue.steps_of(phase) if is_fixed(queue, task)}
    taken = set(holders)
    for slot in slots:
        wanted, line = slot.step.number, slot.step.line
        if slot.task and is_fixed(queue, slot.task):
            slot.number = slot.task.ref
            if wanted not in (None, slot.number):
                message = f"`{slot.task.title}` is done or under way as step {slot.number}, and keeps that number"
                raise BadFile(plan.path, line, message, "To put a step between 1.2 and 1.3, number it 1.2a.")
        elif wanted in taken:
            message = (
                f"step {wanted} is `{holders[wanted].title}`" if wanted in holders else f"step {wanted} is given twice"
            )
            raise BadFile(plan.path, line, message, "Give this step another number, or leave the number out.")
        elif wanted:
            slot.number = wanted
            taken.add(wanted)
    last = None
    for slot in slots:
        slot.number = last = slot.number or next(free_numbers(phase, last, taken))
        taken.add(slot.number)


def _words(title: str) -> str:
    return " ".join(title.casefold().rstrip(".").split())
