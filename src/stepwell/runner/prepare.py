"""An attempt's first step: a worktree at the branch's tip, with the task claimed and started in it."""

from __future__ import annotations

from stepwell.core import claiming
from stepwell.core.proof.scratch.unsaved import hand_over
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.runner import going_on
from stepwell.runner.attempt import Attempt
from stepwell.runner.plan import why_halted
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.state import claims


def prepare(worker: Worker, attempt: Attempt) -> Attempt:
    worker.enter(attempt.task, "prepare", attempt=attempt.label)
    base, actor = worker.run_branch.tip(), actor_of(attempt.task)
    attempt = attempt.replace(name=worker.worktrees.add_attempt(attempt.task, base), base=base)
    with opened(worker.worktrees.path(attempt.name)) as project:
        try:
            queue = load_queue(project)
            task = queue.find(attempt.task)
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
        needs = [queue.by_id[each].path for each in queue.dependencies(task)]
        attempt = attempt.replace(path=task.path, needs=needs)
        if attempt.earlier_work:
            going_on.reopen_flow(project, task.id)
        try:
            claiming.start(project, actor, task.id)
        except Refused as refusal:
            return attempt.refused(refusal)
        baseline = claims.read_baseline(project, task.id)
        assert baseline
        attempt = attempt.replace(work=baseline.work, dirty=baseline.dirty)
        attempt = going_on.pass_gate(project, actor, going_on.carry_over(project, worker.layout, task, attempt))
        hand_over(project.root)
    return attempt


def take_up(project: Project, attempt: Attempt) -> None:
    """Have the task in progress as it first started, whatever the agent or an interruption did to its claim."""
    actor, held = actor_of(attempt.task), claims.all_claims(project).get(attempt.task)
    if not (held and held.started_at and (held.owner, held.worktree) == (actor.owner, project.root)):
        claiming.start(project, actor, attempt.task)
    with project.writing(touches_tasks=False):
        baseline = claims.read_baseline(project, attempt.task)
        assert baseline
        first = baseline.replace(head=attempt.base, branch=attempt.branch, work=attempt.work, dirty=attempt.dirty)
        claims.save_baseline(project, attempt.task, first.replace(has_commits=False, base=None, commits=[]))
