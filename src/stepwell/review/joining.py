"""The commit that a branch would be at with all of a run's landed work, or with some of it."""

from __future__ import annotations

import shlex

from stepwell.audit.commit_reader import PastCommit
from stepwell.model.errors import Refused
from stepwell.model.text import some_of
from stepwell.review.finished import Finished
from stepwell.review.landed import Branch
from stepwell.review.moves import commit_tree
from stepwell.store.project import Project
from stepwell.system import tree_merge
from stepwell.system.git import Git


class _Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def merge_all(project: Project, head: str, branch: Branch) -> str:
    try:
        return _merge(project, head, branch.tip, f"Merge branch '{branch.name}'\n")
    except _Conflict as conflict:
        raise _refusal(branch, branch.landed, conflict.paths) from None


def merge_head(project: Project, branch: Branch) -> str | None:
    """The run's branch with HEAD merged into it; None on a conflict."""
    try:
        return _merge(project, branch.tip, branch.head, f"Merge commit '{branch.head[:12]}' into {branch.name}\n")
    except _Conflict:
        return None


def merge_some(project: Project, head: str, branch: Branch, tasks: list[Finished]) -> tuple[str, str | None]:
    """The new commit, and the last of the tasks' copies if those stand on a commit that the run's branch has."""
    bases = _bases(project, head, branch.tip)
    names = some_of([each.task.ref for each in tasks])
    paths: list[str] = []
    # After a squash or a rebase, HEAD has earlier landed work that the common ancestor lacks.
    for start in dict.fromkeys([*(bases if len(bases) == 1 else ()), head]):
        try:
            copy = _copy(project, start, tasks)
            merged = _merge(project, head, copy, f"Merge branch '{branch.name}' ({names})\n")
            return merged, copy if bases == [start] else None
        except _Conflict as conflict:
            paths = conflict.paths
    if needed := _needed(project, head, branch, tasks):
        message = f"Nothing was changed: {names} does not apply without {some_of([each.name for each in needed])}."
        ids = " ".join(each.task.id for each in (*needed, *tasks))
        hint = f"`stepwell accept {ids}` takes them together."
        raise Refused("conflict", message, hint, paths=paths, needs=[each.task.id for each in needed])
    raise _refusal(branch, tasks, paths)


def _needed(project: Project, head: str, branch: Branch, tasks: list[Finished]) -> list[Finished]:
    """The fewest earlier tasks with which these apply. Empty when no others would help."""

    def applies_with(others: list[Finished]) -> bool:
        tree = head
        for commit in (commit for each in branch.landed if each in (*others, *tasks) for commit in each.commits):
            merged = tree_merge.merge(project.layout.git_dir, commit.parents, tree, commit.hash)
            if merged.conflicts:
                return False
            tree = merged.tree
        return True

    needed: list[Finished] = []
    paths = {path for each in tasks for path in each.paths}
    for each in reversed(branch.landed[: branch.landed.index(tasks[-1])]):
        if each not in tasks and each.paths & paths:
            needed.insert(0, each)
            paths |= each.paths
    if not applies_with(needed):
        return []
    for each in reversed(needed):
        if applies_with(rest := [other for other in needed if other is not each]):
            needed = rest
    return needed


def _copy(project: Project, start: str, tasks: list[Finished]) -> str:
    """A commit that stands where it is wanted is taken as it is."""
    for commit in (commit for each in tasks for commit in each.commits):
        if commit.parents == [start]:
            start = commit.hash
            continue
        merged = tree_merge.merge(project.layout.git_dir, commit.parents, start, commit.hash)
        if merged.conflicts:
            raise _Conflict(merged.conflicts)
        start = commit_tree(_as_author_of(project, commit), merged.tree, [start], commit.message)
    return start


def _as_author_of(project: Project, commit: PastCommit) -> Git:
    name, email, date = project.git.run("log", "-1", "--format=%an%n%ae%n%aI", commit.hash, "--").split("\n")
    return Git(project.root, GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_AUTHOR_DATE=date)


def _merge(project: Project, ours: str, theirs: str, message: str) -> str:
    bases = _bases(project, ours, theirs)
    if bases in ([ours], [theirs]):
        return theirs if bases == [ours] else ours
    if not bases:
        hint = "Switch to the branch that the run began on."
        raise Refused("unrelated", "This branch and the run's have no commit in common.", hint)
    merged = tree_merge.merge(project.layout.git_dir, bases, ours, theirs)
    if merged.conflicts:
        raise _Conflict(merged.conflicts)
    return commit_tree(project.git, merged.tree, [ours, theirs], message)


def _bases(project: Project, ours: str, theirs: str) -> list[str]:
    return (project.git.ask("merge-base", "--all", ours, theirs) or "").split()


def _refusal(branch: Branch, tasks: list[Finished], paths: list[str]) -> Refused:
    touching = [each for each in tasks if each.paths.intersection(paths)]
    who = some_of([each.name for each in touching]) or branch.name
    by_hand = f"resolve it by hand with `git merge {shlex.quote(branch.name)}`."
    redo = (
        f"Send it back to the next run with `stepwell reject {touching[0].task.id} --reason TEXT`, or"
        if touching
        else "You can"
    )
    message = f"Nothing was changed: {who} conflicts with your branch in {some_of(paths)}."
    return Refused("conflict", message, f"{redo} {by_hand}", paths=paths)
