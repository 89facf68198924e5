"""The other landed tasks without which some do not apply, or are red."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import TypeVar

from stepwell.model.text import some_of
from stepwell.review.finished import Finished
from stepwell.review.landed import Branch
from stepwell.store.project import Project
from stepwell.system import tree_merge

T = TypeVar("T")


def needed_by(
    project: Project,
    head: str,
    branch: Branch,
    tasks: list[Finished],
    is_good: Callable[[str], bool] = lambda tree: True,
) -> list[Finished]:
    """The fewest earlier tasks with which these apply to `head` and give a good tree. Empty when none would help."""

    def works_with(others: list[Finished]) -> bool:
        tree = head
        for commit in (commit for each in branch.landed if each in (*others, *tasks) for commit in each.commits):
            merged = tree_merge.merge(project.layout.git_dir, commit.parents, tree, commit.hash)
            if merged.conflicts:
                return False
            tree = merged.tree
        return is_good(tree)

    earlier = [each for each in branch.landed[: branch.landed.index(tasks[-1])] if each not in tasks]
    return fewest(earlier, works_with)


def fewest(candidates: list[T], is_enough: Callable[[list[T]], bool]) -> list[T]:
    """By halving, since each try may run the checks. The caller knows that none of them is not enough."""
    needed: list[T] = []

    def is_enough_up_to(last: int) -> bool:
        return is_enough([*candidates[: last + 1], *needed])

    if not candidates or not is_enough(candidates):
        return []
    while True:
        last = bisect_left(range(len(candidates) - 1), True, key=is_enough_up_to)
        candidates, needed = candidates[:last], [candidates[last], *needed]
        if not candidates or is_enough(needed):
            return needed


def names(needed: list[Finished]) -> str:
    return some_of([each.name for each in needed])


def advice(needed: list[Finished], tasks: list[Finished]) -> str:
    return f"`stepwell accept {' '.join(each.task.id for each in (*needed, *tasks))}` takes them together."
