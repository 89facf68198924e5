"""An attempt's last step: a ride on the merge train. This module carries out the orders that `train.py` gives."""

from __future__ import annotations

from contextlib import ExitStack

from stepwell.core import approvals, checks
from stepwell.core.content import Content
from stepwell.core.queue import load_queue
from stepwell.model.config import Check
from stepwell.model.errors import BadFile, Refused
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.review.moves import one_at_a_time
from stepwell.runner import second_chance, train
from stepwell.runner.attempt import Attempt
from stepwell.runner.going_on import apply_change
from stepwell.runner.landing_commit import checks_owed, commit_landing, waived_in
from stepwell.runner.ledger import DatabaseLost
from stepwell.runner.train import Car
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import events
from stepwell.system import trees
from stepwell.system.spawn import both


class _Candidate(Record):
    """The task's change on top of `base`, staged in a worktree that no agent has touched."""

    attempt: Attempt  # with an outcome, unless it is green
    base: str = ""
    own: list[str] = []  # the paths that it changes there
    content: Content | None = None  # as its checks saw it


class _Overtaken(Exception):
    """What lies ahead of the car has changed while it was being checked."""


def land(worker: Worker, attempt: Attempt) -> Attempt:
    job, shared = attempt.task, worker.train
    if not worker.run_branch.git.resolve(f"{attempt.commit}^{{commit}}"):
        return attempt.ended("lost")
    worker.enter(job, "waiting to land")
    with ExitStack() as later, ExitStack() as build, ExitStack() as ride:
        root, candidate, has_turn = later.enter_context(worker.worktrees.spare()), _Candidate(attempt=attempt), False
        worker.look_at_tip()
        ride.enter_context(shared.riding(Car(task=job, paths=frozenset(attempt.touched))))
        while True:
            order = shared.next_order(job)
            if order.action == "build":
                worker.enter(job, "check merged")
                build.close()
                project = build.enter_context(opened(worker.worktrees.hold_exactly(root(), order.base)))
                candidate = _build(worker, project, attempt, order.base)
            elif order.action == "leave":
                return _sent_back(candidate.attempt, order.base)
            else:
                # A worker that loses the race for the branch keeps its turn, so that a faster one cannot starve it.
                if not has_turn:
                    later.enter_context(worker.turn_to_land(job))
                    has_turn = True
                if worker.look_at_tip() == order.base and (ended := _land(worker, project, candidate, order.base)):
                    return _sent_back(ended, order.base)


def _build(worker: Worker, project: Project, attempt: Attempt, base: str) -> _Candidate:
    job = attempt.task
    try:
        candidate = _checked(worker, project, attempt, base)
    except _Overtaken:
        worker.train.change(train.given_up, job)
        return _Candidate(attempt=attempt)
    except DatabaseLost:
        raise
    except Refused as refusal:
        candidate = _Candidate(attempt=attempt.refused(refusal))
    worker.train.change(train.judged, job, is_green=not candidate.attempt.outcome)
    worker.enter(job, "waiting to land")
    return candidate


def _checked(worker: Worker, project: Project, attempt: Attempt, base: str) -> _Candidate:
    job, git, task = attempt.task, project.git, _task_in(project, attempt)
    if task and task.status == "done":
        return _Candidate(attempt=attempt.ended("landed"))  # by a worker that died before it could say so
    if task is None or task.status != "pending":
        return _Candidate(attempt=attempt.ended("parked", "it is no longer pending"))
    if undone := _undone(project, attempt.needs):
        return _Candidate(attempt=attempt.ended("parked", f"it waits for {some_of(undone)}, which is no longer done"))
    if conflicts := apply_change(git, str(attempt.commit)):
        reason = f"conflict with {worker.run_branch.branch}: {some_of(conflicts)}"
        return _Candidate(attempt=attempt.ended("conflict", reason).replace(contested=conflicts))
    provisional = str(attempt.commit)
    if base != attempt.base:
        tree = git.run("write-tree")
        provisional = git.run("commit-tree", "--no-gpg-sign", "-m", f"Candidate {job}", "-p", base, tree)
    worker.train.change(train.built, job, provisional)
    _, own = both(lambda: worker.set_up(job, project), lambda: list(trees.differences(git, base, provisional)))

    def progress(check: Check, elapsed: float) -> None:
        worker.progress(job)(check, elapsed)
        if worker.train.order_for(job).action != "check":
            raise _Overtaken

    owed = checks_owed(project, task, attempt)
    results, content, were_red = second_chance.verify(project, actor_of(job), owed, progress, fresh=True, since=base)
    checks.require_green(results, "")
    if (closing := second_chance.flagged(attempt.closing, were_red)) != attempt.closing:
        attempt = attempt.replace(closing=second_chance.allowed(project, actor_of(job), task, closing, content.work))
    return _Candidate(attempt=attempt, base=base, own=own, content=content)


def _land(worker: Worker, project: Project, candidate: _Candidate, tip: str) -> Attempt | None:
    """None when the car has to be built again."""
    attempt, job = candidate.attempt, candidate.attempt.task
    worker.enter(job, "land")
    if candidate.base != tip:
        # The cars ahead have landed since, which added only their closings.
        project.git.run("read-tree", "-m", "-u", candidate.base, tip)
        project.git.run("update-ref", "--no-deref", "HEAD", tip)
    task = _task_in(project, attempt)
    assert task and candidate.content
    try:
        commit = commit_landing(worker, project, task, attempt, tip=tip, own=candidate.own, checked=candidate.content)
    except DatabaseLost:
        raise
    except Refused as refusal:
        return attempt.refused(refusal)
    finally:
        if approvals.gates_of(project, job):
            approvals.forget(project, job)
    # A `reject` holds this while it checks the branch, so that a busy train cannot make it start over for ever.
    with one_at_a_time(project), worker.run_branch.lock:
        if not worker.advance(job, tip, commit, worktree=project.root, tags=[]):
            worker.train.change(train.given_up, job)
            worker.look_at_tip()
            return None
        worker.train.change(train.landed, commit)
    waived = waived_in(attempt)
    worker.red_branch = f"Check {some_of(waived)} was waived for task {task.ref}." if waived else ""
    summary = f"landed on {worker.run_branch.branch}"
    events.record(project.layout, actor_of(job), "commit", summary, task=job, commit=commit)
    worker.note_landing(job)
    return attempt.ended("landed").replace(landed_as=commit)


def _sent_back(attempt: Attempt, tip: str) -> Attempt:
    """Work that fails on the very commit that it began from is not the victim of a merge."""
    return attempt.replace(outcome="red") if attempt.outcome == "failed" and tip != attempt.base else attempt


def _task_in(project: Project, attempt: Attempt) -> Task | None:
    """Others wait for this car, so the whole queue is read only if the task's file has moved."""
    try:
        return task_files.task_of(task_files.read_page(project.layout, attempt.path))
    except FileNotFoundError:
        return load_queue(project).by_id.get(attempt.task)


def _undone(project: Project, paths: list[str]) -> list[str]:
    """A person may take landed work off the branch while the run goes on."""
    undone = []
    for path in paths:
        try:
            task = task_files.task_of(task_files.read_page(project.layout, path))
        except (FileNotFoundError, BadFile):
            continue
        undone += [task.id] if task.status != "done" else []
    return undone
