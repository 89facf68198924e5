"""The loop of a run: hand ready tasks to the engine until none is left or a limit is reached."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.runner import job_results
from stepwell.runner.attempt import Attempt
from stepwell.runner.engine import Engine, Unreadable
from stepwell.runner.going_on import with_its_past
from stepwell.runner.job import carry
from stepwell.runner.ledger import DatabaseLost, Job, Run, job_of_phase
from stepwell.runner.notify import notify
from stepwell.runner.plan import closable_phase, ready_in, why_halted
from stepwell.runner.recovery import attempt_after
from stepwell.runner.red_start import checking_the_start
from stepwell.runner.report import Report, report_text
from stepwell.runner.reporting import report_of
from stepwell.runner.session import LEAST_BUDGET
from stepwell.runner.worker import Worker
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.state import paths

Watch = Callable[[list[Job], list[str]], None]
"""Told of the run's jobs and of all its notices so far."""

_POLL_SECONDS = 0.5
_NOT_YET = "not-yet"  # a ready task waits for a free slot, or for a fresh look at what other workers took


class Loop:
    def __init__(self, project: Project, worker: Worker, engine: Engine, run: Run, watch: Watch) -> None:
        self.project, self.worker, self.engine, self.watch = project, worker, engine, watch
        self.ledger, self.token = worker.ledger, run.token
        self.jobs = self.ledger.jobs()
        self.landed: set[str] = set()  # open jobs whose landing `ready` already takes into account
        if not any(job.state == "open" for job in self.jobs):
            worker.worktrees.sweep(attempts=True)  # left by a run that others finished; their claims are in the way
        ended = [job for job in self.jobs if job.state != "open"]
        known = [job for job in ended if job_results.is_noted(project, self.ledger, self.token, job)]
        self.noted = {self._key(job) for job in known}
        self._read_branch()
        # While the run was interrupted, a person may have answered or reopened some of its tasks.
        ready = {job.id for job, _ in self.ready}
        for job in known:
            if job.id in ready:
                self.ledger.offer_again(job)

    def work(self) -> Report:
        worker, reason = self.worker, None
        workflow, log = partial(carry, worker), paths.engine_log(worker.layout)
        has_work = bool(self.ready) or any(job.state == "open" for job in self.jobs)
        with (
            _heartbeat(worker),
            checking_the_start(worker, has_work=has_work) as may_start,
            self.engine.running(self.ledger.worker, worker.most_held, workflow, log),
        ):
            try:
                while not (worker.stopping.is_set() or (may_start.is_set() and (reason := self._turn()))):
                    self.watch(self.jobs, worker.notices)
                    self._call_a_person()
                    worker.changed.wait(_POLL_SECONDS)
                    worker.changed.clear()
            except BaseException as error:
                worker.stop(error)
            while worker.running:
                worker.changed.wait(0.1)
                worker.changed.clear()
        if reason:
            self.ledger.update_run(finished=True)
        elif not isinstance(worker.stopped_by, DatabaseLost):
            with suppress(Refused):
                worker.run_branch.local()  # the next run could not tell an agent's commits from a person's
                self._look()
        cause = worker.stopped_by
        if isinstance(cause, Unreadable) or (cause and not isinstance(cause, KeyboardInterrupt | Refused)):
            raise cause
        self.watch(self.jobs, worker.notices)
        report = report_of(self.project, worker, self.jobs, reason or getattr(cause, "code", "interrupted"))
        if reason:
            worker.worktrees.sweep(attempts=True)
        return report

    def _turn(self) -> str | None:
        """Why the run is over, once it is."""
        self._look()
        for job in self.jobs:
            if job.state == "open" and job.id not in self.worker.held and self.worker.has_room(besides=self.landed):
                self._start(job, self.ledger.take_over(job), recover=True)
        limit = self._admit()
        if self.worker.held != self.worker.running:
            self.engine.wake()  # DBOS may have counted a slot as taken, just before its workflow returned
        if any(job.state == "open" for job in self.jobs) or limit == _NOT_YET:
            return None
        if not self.has_open_tasks:
            return "done"
        return limit or self._limit_reached(self.ledger.run(), tickets=0) or "blocked"

    def _admit(self) -> str | None:
        """Start what is ready and fits. Returns the limit that keeps a ready task out, if one does."""
        taken = {job.id for job in self.jobs}
        for job, is_counted in sorted(self.ready, key=self._issues_first) if self.worker.red_branch else self.ready:
            if job.id in taken:
                continue
            if not self.worker.has_room(besides=self.landed):
                return _NOT_YET
            if (run := self.ledger.run()).finished:
                return None  # another worker has ended it, and a new run may have this task by now
            tickets = sum(each.ticket is not None for each in self.jobs)
            if is_counted and (limit := self._limit_reached(run, tickets)):
                return limit
            job = job.replace(ticket=tickets + 1 if is_counted else None)
            if not self._start(job, self.ledger.admit(job), recover=False):
                return _NOT_YET
            self.jobs.append(job.replace(started_at=time.time()))
        return None

    def _limit_reached(self, run: Run, tickets: int) -> str | None:
        if tickets >= run.max_tasks:
            return "max-tasks"
        if run.max_cost - sum(job.cost for job in self.jobs) < LEAST_BUDGET:
            return "max-cost"
        return "max-time" if time.time() >= self.worker.deadline else None

    def _issues_first(self, ready: tuple[Job, bool]) -> tuple[bool, bool]:
        return ready[1], ready[0].id not in self.issues

    def _start(self, job: Job, is_ours: bool, *, recover: bool) -> bool:
        if not is_ours:
            return False
        if recover and self.worker.options.database:
            self.worker.run_branch.move_fence()
        self.worker.held.add(job.id)
        if recover:
            self.engine.recover(self._key(job), partial(self._first_attempt, job))
        else:
            self.engine.start(self._key(job), self._first_attempt(job, None))
        return True

    def _first_attempt(self, job: Job, last_step: tuple[str, Any] | None) -> dict[str, Any]:
        if last_step and (attempt := attempt_after(job.id, *last_step)):
            return attempt.as_dict()
        if last_step:
            self.worker.say(
                f"{job.ref} starts afresh: another version of Stepwell began it, and this one cannot go on from there. "
                f"Any work is kept on a branch stepwell/task/{job.id}-*."
            )
        if job.phase:
            return Attempt(task=job.id, step="close-phase").as_dict()
        attempt = with_its_past(self.project, Attempt(task=job.id))
        # The earlier rounds of this run are in both costs.
        return attempt.replace(cost_before=max(attempt.cost_before - job.cost * bool(job.round), 0)).as_dict()

    def _key(self, job: Job) -> str:
        return job_results.key_of(self.token, job)

    def _unnoted(self) -> list[Job]:
        return [job for job in self.jobs if job.state != "open" and self._key(job) not in self.noted]

    def _look(self) -> None:
        # Jobs are read before the branch, so that the branch has every landing that they report.
        self.jobs = self.ledger.jobs()
        ended, landed = self._unnoted(), self.worker.landed.copy()
        if ended or landed - self.landed:
            self._read_branch()
        self.landed = landed
        if any(job.state == "landed" and job.worker != self.ledger.worker for job in ended):
            self.worker.red_branch = ""
        if any(job.state == "parked" and job.worker == self.ledger.worker for job in ended):
            self.worker.needs_person.set()

    def _read_branch(self) -> None:
        run_branch = self.worker.run_branch
        with opened(self.worker.worktrees.records(run_branch.tip())) as records:
            records.require_config()
            queue = load_queue(records)
            if ended := self._unnoted():
                with records.writing(touches_tasks=False):
                    for job in ended:
                        job_results.note(records, queue, self.ledger, self.token, job, run_branch.branch)
                self.noted.update(map(self._key, ended))
            phase = closable_phase(records, queue)
            tasks = [(task, not why_halted(records, task)) for task in ready_in(queue)]
        self.has_open_tasks = any(True for _ in queue.open_tasks())
        self.issues = {task.id for task, _ in tasks if task.severity}
        # What needs no agent comes first, and counts towards no limit.
        tasks.sort(key=lambda pair: pair[1])
        self.ready = [(Job(id=task.id, ref=task.ref, title=task.title), is_counted) for task, is_counted in tasks]
        if phase:
            self.ready.insert(0, (Job(id=job_of_phase(phase.number), ref=phase.ref, title=phase.title), False))

    def _call_a_person(self) -> None:
        if self.worker.needs_person.is_set() and self.worker.config.run.notify.strip():
            self.worker.needs_person.clear()
            report = report_of(self.project, self.worker, self.jobs, "running")
            if failure := notify(self.project, "needs-person", report_text(report)):
                self.worker.say(failure)


@contextmanager
def _heartbeat(worker: Worker) -> Iterator[None]:
    over, ledger = threading.Event(), worker.ledger

    def beat() -> None:
        try:
            while not over.wait(ledger.patience / 6):
                ledger.beat()
        except Exception as error:
            worker.stop(error)

    ledger.beat()
    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        if not isinstance(worker.stopped_by, DatabaseLost):
            ledger.retire(ledger.worker)
