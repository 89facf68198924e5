"""An attempt's first step: a worktree at the branch's tip, with the task claimed and started in it."""

from __future__ import annotations

from contextlib import suppress

from stepwell.core import claiming
from stepwell.core.proof.scratch import submodules
from stepwell.core.proof.scratch.unsaved import hand_over
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.runner.attempt import Attempt
from stepwell.runner.plan import why_halted
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.state import claims
from stepwell.system.nested import declared


def prepare(worker: Worker, attempt: Attempt) -> Attempt:
    worker.enter(attempt.task, "prepare")
    base, actor = worker.run_branch.tip(), actor_of(attempt.task)
    attempt = attempt.replace(name=worker.worktrees.add_attempt(attempt.task, base), base=base)
    with opened(worker.worktrees.path(attempt.name)) as project:
        try:
            task = load_queue(project).find(attempt.task)
            if task.status == "done":
                return attempt.ended("landed")  # by a worker that died before it could say so
            if halt := why_halted(project, task):
                return attempt.ended("parked", halt)
            claiming.claim(project, actor, task.id)
        except Refused as refusal:
            return attempt.ended("skipped", refusal.message)
        try:
            worker.set_up(task.id, project)
        except Refused as refusal:
            # No task has changed anything yet, so every other task would fail in the same way.
            worker.worktrees.discard(attempt.name)
            raise worker.stop(refusal) from None
        try:
            claiming.start(project, actor, task.id)
        except Refused as refusal:
            return attempt.refused(refusal)
        baseline = claims.read_baseline(project, task.id)
        assert baseline
        carried = _carry_over(worker, project, attempt.earlier_work)
        hand_over(project.root)
    return attempt.replace(path=task.path, work=baseline.work, dirty=baseline.dirty, carried=carried)


def take_up(project: Project, attempt: Attempt) -> None:
    """Have the task in progress as it first started, whatever the agent or an interruption did to its claim."""
    actor, held = actor_of(attempt.task), claims.all_claims(project).get(attempt.task)
    if not (held and held.started_at and (held.owner, held.worktree) == (actor.owner, project.root)):
        claiming.start(project, actor, attempt.task)
    with project.writing():
        baseline = claims.read_baseline(project, attempt.task)
        assert baseline
        first = baseline.replace(head=attempt.base, branch=attempt.branch, work=attempt.work, dirty=attempt.dirty)
        claims.save_baseline(project, attempt.task, first.replace(has_commits=False))


def _carry_over(worker: Worker, project: Project, commit: str | None) -> bool:
    """Put an earlier attempt's changes into the worktree, unless they conflict with what has landed since."""
    if not (commit and project.git.resolve(f"{commit}^{{commit}}")):
        return False
    applied = project.git.ask("cherry-pick", "--no-commit", commit) is not None
    if applied and declared(project.root):
        with suppress(Refused):  # the agent is told of the same failure, and can fix it
            submodules.check_out(worker.layout.root, project.root)
    project.git.run("reset", "--quiet", "--mixed" if applied else "--merge")
    return applied
