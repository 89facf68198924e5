"""The commit that a branch would be at with all of a run's landed work, or with some of it."""

from __future__ import annotations

import shlex

from stepwell.audit.commit_reader import PastCommit, read_commits
from stepwell.core import commits
from stepwell.model.errors import Refused
from stepwell.model.text import some_of
from stepwell.review import needs
from stepwell.review.finished import TAKES_BACK_TRAILER, Finished
from stepwell.review.landed import Branch
from stepwell.review.moves import commit_tree
from stepwell.store.layout import NOTES, is_under
from stepwell.store.project import Project
from stepwell.system import tree_merge, trees
from stepwell.system.git import Git


class _Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def merge_all(project: Project, head: str, branch: Branch) -> str:
    try:
        return _merge(project, head, branch.tip, f"Merge branch '{branch.name}'")
    except _Conflict as conflict:
        raise _refusal(branch, branch.landed, conflict.paths) from None


def merge_head(project: Project, branch: Branch) -> str | None:
    """The run's branch with HEAD merged into it; None on a conflict."""
    try:
        return _merge(project, branch.tip, branch.head, f"Merge commit '{branch.head[:12]}' into {branch.name}")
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
            merged = _merge(project, head, copy, f"Merge branch '{branch.name}' ({names})")
            return merged, copy if bases == [start] else None
        except _Conflict as conflict:
            paths = conflict.paths
    if needed := needs.needed_by(project, head, branch, tasks):
        message = f"Nothing was changed: {names} does not apply without {needs.names(needed)}."
        ids = [each.task.id for each in needed]
        raise Refused("conflict", message, needs.advice(needed, tasks), paths=paths, needs=ids)
    raise _refusal(branch, tasks, paths)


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


def _merge(project: Project, ours: str, theirs: str, subject: str) -> str:
    bases = _bases(project, ours, theirs)
    if bases in ([ours], [theirs]):
        return theirs if bases == [ours] else ours
    if not bases:
        hint = "Switch to the branch that the run began on."
        raise Refused("unrelated", "This branch and the run's have no commit in common.", hint)
    if len(bases) == 1:
        bases = [_less_what_both_took_back(project, bases[0], ours, theirs)]
    merged = tree_merge.merge(project.layout.git_dir, bases, ours, theirs)
    if merged.conflicts:
        raise _Conflict(merged.conflicts)
    return commit_tree(project.git, merged.tree, [ours, theirs], commits.merge_message(project, subject))


def _less_what_both_took_back(project: Project, base: str, ours: str, theirs: str) -> str:
    """`undo` takes a task off two branches with two commits, which git cannot know for one change.

    From the true base, the task's next attempt would conflict with its own removal, or silently go with it.
    """
    git_dir, grep = project.layout.git_dir, f"--grep=^{TAKES_BACK_TRAILER}: "
    mine, others = (read_commits(project.git, "--no-merges", grep, f"{base}..{side}") for side in (ours, theirs))
    gone = {task_id for commit in others for task_id in commit.trailers(TAKES_BACK_TRAILER)}
    for commit in reversed(mine):
        if gone.intersection(commit.trailers(TAKES_BACK_TRAILER)):
            tree = tree_merge.merge(git_dir, commit.parents, base, commit.hash).tree
            # Its new notes are on one side only, and a base that had them would have the merge delete them.
            added = trees.differences(project.git, tree, base)
            notes = {path: entry for path, entry in added.items() if entry == trees.DELETED and is_under(path, NOTES)}
            base = tree_merge.with_entries(git_dir, tree, notes)
    return base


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
