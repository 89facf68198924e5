"""The durable workflow: prepare, agent, verify, land, and once more after a failure."""

from __future__ import annotations

import time
from collections.abc import Callable

from stepwell.model.errors import Refused
from stepwell.runner import engine
from stepwell.runner.agent import run_agent
from stepwell.runner.attempt import Attempt
from stepwell.runner.landing import land
from stepwell.runner.ledger import DatabaseLost, phase_of_job
from stepwell.runner.phase import close_phase
from stepwell.runner.prepare import prepare
from stepwell.runner.run_branch import RunBranchUnusable
from stepwell.runner.verify import verify
from stepwell.runner.worker import Interrupted, Worker
from stepwell.runner.worktrees import BRANCH_PREFIX

Step = Callable[[Worker, Attempt], Attempt]


def carry(worker: Worker, job: str) -> None:
    worker.running.add(job)
    try:
        attempt = Attempt(task=job)
        if phase_of_job(job):
            attempt = _durably(close_phase, worker, attempt)
        while not attempt.outcome:
            for step in (prepare, run_agent, verify, land):
                if step is prepare:
                    worker.finishing.discard(job)
                elif step is verify and not attempt.outcome:
                    worker.finishing.add(job)
                attempt = attempt if attempt.outcome else _durably(step, worker, attempt)
            attempt = _durably(tidy, worker, attempt)
            if attempt.outcome == "lost" or (attempt.outcome == "failed" and not attempt.earlier_failure):
                attempt = attempt.followed()
        _durably(finish, worker, attempt)
    except (Interrupted, engine.Superseded):
        if attempt.name and not worker.stopping.is_set():
            worker.worktrees.discard(attempt.name)  # the job is another worker's now
        # Left to DBOS, a superseded thread would wait for the other worker, and keep this process from ending.
        raise Interrupted from None
    except Exception as error:
        raise worker.stop(error) from None
    finally:
        worker.running.discard(job)
        worker.held.discard(job)
        worker.finishing.discard(job)
        worker.changed.set()


def _durably(step: Step, worker: Worker, attempt: Attempt) -> Attempt:
    return Attempt(**engine.step(step.__name__, lambda: _guarded(step, worker, attempt).as_dict()))


def _guarded(step: Step, worker: Worker, attempt: Attempt) -> Attempt:
    """An exception that DBOS saw would be replayed for ever, so each becomes an outcome or stops the worker."""
    try:
        try:
            worker.require(attempt.task)
            result = step(worker, attempt)
        except Refused as refusal:
            if isinstance(refusal, DatabaseLost | RunBranchUnusable) or step in (prepare, tidy, finish):
                raise
            result = attempt.ended("parked", refusal.message)
        # Ctrl-C reaches git too, and what that breaks is not the task's fault.
        if result.outcome in ("failed", "parked") and worker.stopping.wait(0.05) and step is not finish:
            raise Interrupted
        return result
    except Exception as error:
        raise worker.stop(error) from None


def tidy(worker: Worker, attempt: Attempt) -> Attempt:
    """The worktree goes. Work that did not land stays on the attempt's branch."""
    git = worker.run_branch.git
    is_kept = attempt.outcome != "landed" and attempt.commit and git.resolve(f"{attempt.commit}^{{commit}}")
    if attempt.name:
        worker.worktrees.discard(attempt.name, held=attempt.held, keep=attempt.commit if is_kept else None)
    if attempt.earlier_name and attempt.carried and (attempt.outcome == "landed" or is_kept):
        git.run("update-ref", "-d", f"refs/heads/{BRANCH_PREFIX}{attempt.earlier_name}")
    return attempt


def finish(worker: Worker, attempt: Attempt) -> Attempt:
    branches = (BRANCH_PREFIX + name for name in (attempt.name, attempt.earlier_name) if name)
    branch = next((each for each in branches if worker.run_branch.git.resolve(f"refs/heads/{each}")), None)
    if branch:
        worker.run_branch.publish(branch)
    state, reason = attempt.outcome, attempt.reason
    if state == "failed":
        state, reason = "parked", f"failed twice: {reason}"
    elif state != "landed" and attempt.earlier_failure:
        reason = f"{reason}\nThe first attempt failed: {attempt.earlier_failure}"
    if state == "skipped" and branch:
        state = "parked"  # somebody has to decide about that work
    # PostgreSQL stores neither NUL nor a file name's stray bytes.
    reason = reason.replace("\0", "").encode(errors="replace").decode()
    if not worker.ledger.update(attempt.task, state=state, reason=reason, branch=branch, ended_at=time.time()):
        raise Interrupted
    return attempt
