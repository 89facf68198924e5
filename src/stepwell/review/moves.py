"""Making a commit beside every checkout, and then moving a branch forward to it: all the way, or not at all."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager

from stepwell.core import commits, working_memory
from stepwell.core.proof.scratch.worktree import list_worktrees
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.text import some_of
from stepwell.store.layout import is_under
from stepwell.store.project import Project
from stepwell.store.state import paths
from stepwell.system import trees
from stepwell.system.git import Git, GitFailed, child_environment
from stepwell.system.lock import Lock
from stepwell.system.spawn import capture_to_the_end

_FAST_FORWARD = ("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")


def one_at_a_time(project: Project) -> AbstractContextManager[None]:
    """Or an `accept` could bring in what a `reject` in another terminal is taking off."""
    project.require_config()
    return Lock(f"{paths.shared_folder(project.layout)}/review.lock")


def commit_tree(git: Git, tree: str, parents: list[str], message: str) -> str:
    """Like `git revert` and `git cherry-pick`, it runs no hook. It signs where the user's commits are signed."""
    signs = git.ask("config", "--type=bool", "commit.gpgSign") == "true"
    options = [word for parent in parents for word in ("-p", parent)]
    return git.run("commit-tree", *["-S"] * signs, *options, tree, feed=message)


def move_branch(project: Project, name: str, old: str, new: str) -> bool:
    """False when the branch has moved meanwhile. A worktree that has it checked out moves along."""
    git, ref = project.git, f"refs/heads/{name}"
    holders = [each["worktree"] for each in list_worktrees(git) if each.get("branch") == ref]
    try:
        if holder := next(filter(os.path.isdir, holders), None):
            _fast_forward(holder, new)
        else:
            git.run("update-ref", "-m", "stepwell: review", ref, new, old)
    except GitFailed:
        if git.resolve(ref) == old:
            raise
        return git.is_ancestor(new, ref)
    return True


def require_free(project: Project) -> None:
    """What arrives in a worktree while a task is in progress there would count as that task's work."""
    commits.require_no_operation(project)
    if held := load_queue(project).active_claim:
        hint = "Finish it with `stepwell done`, or put its work aside with `stepwell suspend`."
        raise Refused("busy", f"Task {held.task} is in progress in this worktree.", hint)


def require_movable(project: Project, head: str, target: str) -> list[str]:
    """Refuses if uncommitted work is in the way. Gives the new files that are here already, as the target has them."""
    git = project.git
    require_free(project)
    status = git.status()
    commits.require_no_conflict(status.conflicts)
    incoming = trees.differences(git, head, target)
    folders = {path[:end] for path in incoming for end, letter in enumerate(path) if letter == "/"}
    deleted = {path for path, entry in incoming.items() if entry == trees.DELETED}
    in_the_way = [path for path in status.changed if path in incoming or path in folders]
    same = [
        path
        for path in in_the_way
        if path in incoming and path not in deleted and path not in status.staged
        if git.ask("hash-object", "--", path) == incoming[path].split()[1]
    ]
    if in_the_way := [path for path in in_the_way if path not in same]:
        message = f"Nothing was changed: your uncommitted changes to {some_of(in_the_way)} would be overwritten."
        are_records = all(is_under(path, ".stepwell") for path in in_the_way)
        commit = "`stepwell commit --records`" if are_records else "`git commit`"
        hint = f"Commit them with {commit}, or put them aside with `git stash -u`. Then run the command again."
        raise Refused("dirty-tree", message, hint, paths=in_the_way)
    return same


def move_checkout(
    project: Project, head: str, branch: str | None, new: str, *, before: Callable[[], None] = lambda: None
) -> None:
    """Other uncommitted and staged changes stay. `head` and `branch` are where the checkout was.

    `before` is called once nothing stands in the way.
    """
    with project.committing():
        if (project.git.head(), current_branch(project.git)) != (head, branch):
            raise Refused("git-busy", "Nothing was changed: this branch moved meanwhile.", "Run the command again.")
        trees.stage(project.git, require_movable(project, head, new))
        before()
        _fast_forward(project.root, new)
    with project.writing():  # the hooks must hear of the tasks that changed
        working_memory.record_position(project)


def current_branch(git: Git) -> str | None:
    ref = git.ask("symbolic-ref", "--quiet", "HEAD")
    return ref and ref.removeprefix("refs/heads/")


def _fast_forward(root: str, commit: str) -> None:
    """Git finishes this whatever signal ends Stepwell, so no checkout is left between two commits."""
    environment = child_environment(GIT_REFLOG_ACTION="stepwell")
    code, out, error = capture_to_the_end(["git", "-C", root, *_FAST_FORWARD, commit], environment)
    if code and not Git(root).is_ancestor(commit):
        raise GitFailed("merge", os.fsdecode(out + error))
