"""Where a run begins: its branch, brought up to date with the user's own and with the remote's."""

from __future__ import annotations

from functools import reduce

from stepwell.core import checks, commits
from stepwell.model.errors import Refused
from stepwell.runner import second_chance
from stepwell.runner.settings import RUN_BRANCH
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.layout import PHASES, TASKS
from stepwell.system import trees
from stepwell.system.git import Git


def set_out(worker: Worker) -> None:
    """A branch that the user named is taken as it is. Stepwell's own also gets the commits of the user's HEAD."""
    run_branch, git = worker.run_branch, worker.run_branch.git
    head = git.run("rev-parse", "HEAD")
    while True:
        local = run_branch.local()
        old = run_branch.fetched() if run_branch.remote else local
        lines = list(filter(None, (old, local)))
        if run_branch.branch == RUN_BRANCH or not lines:
            lines = [*(line for line in lines if not _is_taken(git, line, head)), head]
        start = reduce(lambda ours, theirs: _joined(worker, ours, theirs), lines)
        if start == old or run_branch.advance(old, start, worktree=git.root, tags=[]):
            return


def _is_taken(git: Git, line: str, head: str) -> bool:
    """Whether the user has all of an earlier run's work under other hashes, as after a squash or a rebase."""
    fork = git.ask("merge-base", line, head)
    if not fork or git.run("log", "-1", "--no-merges", "--invert-grep", "--grep=^Stepwell-", f"{head}..{line}"):
        return False
    closed = {path for path in trees.differences(git, fork, line) if path.startswith((TASKS, PHASES))}
    return bool(closed) and closed.isdisjoint(trees.differences(git, line, head))


def _joined(worker: Worker, ours: str, theirs: str) -> str:
    git = worker.run_branch.git
    if git.is_ancestor(theirs, ours):
        return ours
    if git.is_ancestor(ours, theirs):
        return theirs
    with worker.worktrees.spare() as spare:
        return _merged(worker, worker.worktrees.hold_exactly(spare(), ours), theirs)


def _merged(worker: Worker, root: str, theirs: str) -> str:
    branch = worker.run_branch.branch
    hint = f"Take its work with `git merge {branch}`, or give it up by deleting the branch. Then try again."
    with opened(worker.layout.root) as checkout:  # the run's branch may be older than the team's commit rule
        message = commits.merge_message(checkout, f"Merge commit '{theirs[:12]}' into {branch}")
    with opened(root) as project:
        worker.set_up(None, project)  # for the merge's hooks
        if project.git.ask("merge", "--no-ff", "-m", message, theirs) is None:
            raise Refused("diverged", f"Branch {branch} holds work that conflicts with newer commits.", hint)
    with opened(project.root) as merged:
        worker.set_up(None, merged)
        results, _, _ = second_chance.verify(
            merged, actor_of("merge"), merged.config.checks, checks.silent, fresh=False
        )
        if red := [checks.describe_failure(result) for result in results if not result.green]:
            hint = f"If your own branch is red too, fix it. Or `git merge {branch}`, after which a task can fix it."
            raise Refused("diverged", f"Branch {branch} is red when merged with newer commits. {red[0]}", hint)
        return merged.git.run("rev-parse", "HEAD")
