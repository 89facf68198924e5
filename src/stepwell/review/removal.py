"""Working out what has to go with a task: its dependants, and later tasks that do not apply or are red without it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial

from stepwell.model.evidence import Evidence
from stepwell.model.queue import Queue
from stepwell.model.text import some_of
from stepwell.review import patches
from stepwell.review.checking import Checker
from stepwell.review.finished import Finished, with_dependants
from stepwell.store.project import Project
from stepwell.system.tree_merge import Merged

Conflicts = dict[str, list[str]]  # the files in which taking off each task conflicts


class Removal:
    """`finished` has the tasks that may be taken off `tip`, oldest first. It begins with the named ones alone."""

    def __init__(self, project: Project, tip: str, queue: Queue, finished: list[Finished], ids: Iterable[str]) -> None:
        self.project, self.tip, self.queue = project, tip, queue
        self.finished = {each.task.id: each for each in finished}
        self.named = [each for each in finished if each.task.id in set(ids)]
        self.reopened = self._with_dependants(each.task.id for each in self.named)
        self.repairs: dict[str, str] = {}  # why each cannot stay
        self._merges: dict[tuple[str, str], Merged] = {}

    @property
    def ids(self) -> set[str]:
        return self.reopened | self.repairs.keys()

    @property
    def tasks(self) -> list[Finished]:
        return [each for task_id, each in self.finished.items() if task_id in self.ids]

    @property
    def later(self) -> list[Finished]:
        """The tasks that stay, and came after one that goes."""
        order = list(self.finished)
        return [self.finished[key] for key in order[min(map(order.index, self.ids)) :] if key not in self.ids]

    @property
    def tree(self) -> str:
        return self._without(self.ids)[0]

    @property
    def conflicts(self) -> list[str]:
        return sorted({path for paths in self._without(self.ids)[1].values() for path in paths})

    def add_what_no_longer_applies(self) -> None:
        """Conflicts remain only where a commit of no task changed the same lines."""
        while needed := self._in_the_way(self.ids):
            for task_id, paths in needed.items():
                self._repair(task_id, f"it changed the same lines of {some_of(paths)}")

    def add_what_turns_red(self, checker: Checker) -> list[Evidence]:
        """Gives the checks that stay red however many later tasks go. A check that was red before blames nobody."""
        while True:
            later = [each.task.id for each in self.later]
            red = self._failures(checker, later, len(later))
            if not red or not later:
                return red
            checker.explain("to find the task that is red without it")
            if self._failures(checker, later, 0):
                return red
            count = bisect_left(range(len(later)), True, key=partial(self._is_red, checker, later))
            failure = self._failures(checker, later, count)[0]
            self._repair(later[count - 1], f"check `{failure.name}` is red ({failure.failure})")
            self.add_what_no_longer_applies()

    def _is_red(self, checker: Checker, later: list[str], count: int) -> bool:
        return bool(self._failures(checker, later, count))

    def _failures(self, checker: Checker, later: list[str], count: int) -> list[Evidence]:
        """With only the first `count` of the later tasks."""
        tree, _ = self._without(self.ids | set(later[count:]))
        return checker.new_failures(tree, self.tip, [self.finished[task_id].task for task_id in later[:count]])

    def _repair(self, task_id: str, why: str) -> None:
        waits = f"it waits for {self.finished[task_id].name}, which has to be repaired"
        for each in self._with_dependants([task_id]) - self.ids:
            self.repairs[each] = waits
        self.repairs[task_id] = why

    def _in_the_way(self, ids: set[str]) -> Conflicts:
        """The fewest further tasks to take off. All that touch a conflicting file are suspects, and each is tried."""
        order, suspects = list(self.finished), Conflicts()
        while True:
            _, conflicts = self._without(ids | suspects.keys())
            found = {
                other: shared
                for task_id, paths in conflicts.items()
                for other in order[order.index(task_id) :]
                if other not in ids and other not in suspects
                if (shared := sorted(self.finished[other].paths.intersection(paths)))
            }
            if not found:
                break
            suspects |= found
        for task_id in sorted(suspects, key=order.index):
            _, remaining = self._without(ids | suspects.keys() - {task_id})
            if all(set(paths) <= set(conflicts.get(each, ())) for each, paths in remaining.items()):
                del suspects[task_id]
        return suspects

    def _without(self, ids: set[str]) -> tuple[str, Conflicts]:
        tree, conflicts = self.tip, {}
        for task_id in (each for each in reversed(self.finished) if each in ids):
            if (tree, task_id) not in self._merges:
                self._merges[tree, task_id] = patches.taken_off(self.project, tree, self.finished[task_id])
            merged = self._merges[tree, task_id]
            tree = merged.tree
            if merged.conflicts:
                conflicts[task_id] = merged.conflicts
        return tree, conflicts

    def _with_dependants(self, ids: Iterable[str]) -> set[str]:
        return with_dependants(self.queue, ids, [each.task for each in self.finished.values()])
