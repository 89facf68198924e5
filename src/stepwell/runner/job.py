"""The durable workflow: it takes one step after another, as the attempt names them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stepwell.model.errors import Refused
from stepwell.runner import engine, train
from stepwell.runner.agent import run_agent
from stepwell.runner.attempt import REPAIRS, Attempt, Step
from stepwell.runner.ending import finish, tidy
from stepwell.runner.landing import land
from stepwell.runner.ledger import DatabaseLost
from stepwell.runner.phase import close_phase
from stepwell.runner.prepare import prepare
from stepwell.runner.reviewer import review
from stepwell.runner.run_branch import RunBranchUnusable
from stepwell.runner.train import Repair
from stepwell.runner.verify import verify
from stepwell.runner.worker import Interrupted, Worker

_STEPS: dict[Step, Callable[[Worker, Attempt], Attempt]] = {
    "prepare": prepare,
    "agent": run_agent,
    "verify": verify,
    "review": review,
    "land": land,
    "close-phase": close_phase,
    "tidy": tidy,
    "finish": finish,
}


def carry(worker: Worker, first: dict[str, Any]) -> None:
    attempt = Attempt(**first)
    job = attempt.task
    worker.running.add(job)
    try:
        while attempt.step != "over":
            attempt = _durably(worker, attempt)
    except (Interrupted, engine.Superseded):
        if attempt.name and not worker.stopping.is_set():
            worker.worktrees.discard(attempt.name)  # the job is another worker's now
        # Left to DBOS, a superseded thread would wait for the other worker, and keep this process from ending.
        raise Interrupted from None
    except Exception as error:
        raise worker.stop(error) from None
    finally:
        worker.train.change(train.repair_ended, job)
        worker.running.discard(job)
        worker.held.discard(job)
        worker.without_agent.discard(job)
        worker.landed.discard(job)
        worker.changed.set()


def _durably(worker: Worker, attempt: Attempt) -> Attempt:
    def take_step() -> dict[str, Any]:
        following = _guarded(worker, attempt).onward()
        return (following.onward() if following.step == "review" and not worker.reviews else following).as_dict()

    return Attempt(**engine.step(take_step))


def _guarded(worker: Worker, attempt: Attempt) -> Attempt:
    """An exception that DBOS saw would be replayed for ever, so each becomes an outcome or stops the worker."""
    try:
        try:
            worker.require(attempt.task)
            _take_turns(worker, attempt)
            result = _STEPS[attempt.step](worker, attempt)
        except Refused as refusal:
            if isinstance(refusal, DatabaseLost | RunBranchUnusable) or attempt.step in ("prepare", "tidy", "finish"):
                raise
            result = attempt.ended("parked", refusal.message)
        # Ctrl-C reaches git too, and what that breaks is not the task's fault.
        if result.outcome not in (attempt.outcome, "landed") and worker.stopping.wait(0.05):
            raise Interrupted
        return result
    except Exception as error:
        raise worker.stop(error) from None


def _take_turns(worker: Worker, attempt: Attempt) -> None:
    """A repair has its turn until it lands or needs another. A job that needs no agent leaves room for the next."""
    job = attempt.task
    if attempt.outcome in (*REPAIRS, "landed"):
        worker.train.change(train.repair_ended, job)
    elif attempt.step == "prepare" and attempt.cause in REPAIRS and not worker.train.is_repairing(job):
        worker.make_room(job)
        worker.enter(job, "waiting to repair", attempt=attempt.label)
        repair = Repair(task=job, paths=frozenset(attempt.touched), contested=frozenset(attempt.contested))
        worker.train.wait_to_repair(repair)
    if attempt.step in ("prepare", "agent"):
        worker.without_agent.discard(job)
    elif attempt.step in ("verify", "review", "land"):
        worker.make_room(job)
