"""Closing a phase on the run's branch."""

from __future__ import annotations

from stepwell.model.errors import Refused
from stepwell.planning import phase_close
from stepwell.runner.attempt import Attempt
from stepwell.runner.ledger import phase_of_job
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened


def close_phase(worker: Worker, attempt: Attempt) -> Attempt:
    job, number = attempt.task, phase_of_job(attempt.task)
    with worker.worktrees.spare() as spare, worker.turn_to_land(job):
        worker.enter(job, "land")
        while True:
            tip = worker.run_branch.tip()
            with opened(worker.worktrees.hold_exactly(spare(), tip)) as project:
                try:
                    worker.set_up(job, project)
                    closed = phase_close.close_phase(project, actor_of(job), number, worker.progress(job))
                except Refused as refusal:
                    return attempt.ended("skipped", refusal.message)
                if closed.commit is None:
                    return attempt.ended("landed")
                has_landed = False
                try:
                    has_landed = worker.advance(job, tip, closed.commit.hash, worktree=project.root, tags=[closed.tag])
                finally:
                    if not has_landed:
                        project.git.call("tag", "--delete", "--", closed.tag)
                if has_landed:
                    return attempt.ended("landed")
