"""A run: hand ready tasks to the engine until none is left or a limit is reached."""

from __future__ import annotations

import fcntl
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from stepwell.core.queue import load_queue
from stepwell.hosts.headless.base import Agent
from stepwell.model.errors import Refused
from stepwell.model.queue import Queue
from stepwell.runner.agent import LEAST_BUDGET
from stepwell.runner.engine import Engine
from stepwell.runner.job import carry
from stepwell.runner.ledger import DatabaseLost, Job, Ledger, Run, job_of_phase
from stepwell.runner.plan import closable_phase, why_halted, why_left
from stepwell.runner.report import Report, command_to_take_up, headline
from stepwell.runner.run_branch import RunBranch
from stepwell.runner.settings import Options
from stepwell.runner.starting_point import set_out
from stepwell.runner.worker import Worker
from stepwell.runner.worktrees import Worktrees, opened
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import closings, parked, paths
from stepwell.system import files

Watch = Callable[[list[Job]], None]
_KEPT_LOGS = 500
_POLL_SECONDS = 0.5
_ON_THE_REMOTE = "remote"
_NOT_YET = "not-yet"  # a ready task waits for a free slot, or for a fresh look at what other workers took


def run(project: Project, options: Options, agent: Agent, watch: Watch) -> Report:
    config, folder = project.config.run, paths.run_folder(project.layout)
    remote = config.remote if options.push else None
    run_branch = RunBranch(Worktrees(project.layout), options.branch, remote, f"{folder}/git.log")
    run_branch.require_free()
    name = secrets.token_hex(6)
    with _only_run_in_clone(folder, name) as name_before:
        engine = Engine(options.database, folder, options.branch, config.worker_seconds)
        with closing(engine):
            worker = Worker(project, options, agent, Ledger(engine.database, name, config.worker_seconds), run_branch)
            worker.ledger.create_tables()
            worker.ledger.retire(name_before)
            _tidy_up(worker)
            try:
                set_out(worker)
                return _Loop(project, worker, engine, _join(worker), watch).work()
            finally:
                worker.worktrees.sweep(attempts=False)


class _Loop:
    def __init__(self, project: Project, worker: Worker, engine: Engine, run: Run, watch: Watch) -> None:
        self.project, self.worker, self.engine, self.watch = project, worker, engine, watch
        self.ledger, self.token = worker.ledger, run.token
        self.jobs = self.ledger.jobs()
        if not any(job.state == "open" for job in self.jobs):
            worker.worktrees.sweep(attempts=True)  # left by a run that others finished; their claims are in the way
        self.ended = {job.id for job in self.jobs if job.state == "parked"}  # a person may have reopened these
        self._read_branch()

    def work(self) -> Report:
        worker, reason = self.worker, None
        workflow, log = partial(carry, worker), paths.engine_log(worker.layout)
        with _heartbeat(worker), self.engine.running(self.ledger.worker, worker.most_held, workflow, log):
            try:
                while not (worker.stopping.is_set() or (reason := self._turn())):
                    worker.changed.wait(_POLL_SECONDS)
                    worker.changed.clear()
            except BaseException as error:
                worker.stop(error)
            while worker.running:
                worker.changed.wait(0.1)
                worker.changed.clear()
        if reason:
            self.ledger.update_run(finished=True)
            worker.worktrees.sweep(attempts=True)
        elif not isinstance(worker.stopped_by, DatabaseLost):
            with suppress(Refused):
                worker.run_branch.local()  # the next run could not tell an agent's commits from a person's
                self._look()
        return self._report(reason)

    def _turn(self) -> str | None:
        """Why the run is over, once it is."""
        self._look()
        for job in self.jobs:
            if job.state == "open" and job.id not in self.worker.held and self.worker.has_room():
                self._start(job, self.ledger.take_over(job), recover=True)
        limit = self._admit()
        if self.worker.held != self.worker.running:
            self.engine.wake()  # DBOS may have counted a slot as taken, just before its workflow returned
        self.watch(self.jobs)
        if any(job.state == "open" for job in self.jobs) or limit == _NOT_YET:
            return None
        if not self.left:
            return "done"
        return limit or self._limit_reached(self.ledger.run(), tickets=0) or "blocked"

    def _admit(self) -> str | None:
        """Start what is ready and fits. Returns the limit that keeps a ready task out, if one does."""
        taken = {job.id for job in self.jobs}
        for job, is_counted in self.ready:
            if job.id in taken:
                continue
            if not self.worker.has_room():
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

    def _start(self, job: Job, is_ours: bool, *, recover: bool) -> bool:
        if is_ours:
            if recover and self.worker.options.database:
                self.worker.run_branch.move_fence()
            self.worker.held.add(job.id)
            self.engine.start(f"{self.token}-{job.id}", job.id, recover=recover)
        return is_ours

    def _look(self) -> None:
        # Jobs are read before the branch, so that the branch has every landing that they report.
        self.jobs = self.ledger.jobs()
        if any(job.state != "open" and job.id not in self.ended for job in self.jobs):
            self._read_branch()

    def _read_branch(self) -> None:
        with opened(self.worker.worktrees.records(self.worker.run_branch.tip())) as records:
            records.require_config()
            self._note_endings(records, load_queue(records))
            self.queue = load_queue(records)
            phase = closable_phase(records, self.queue)
            tasks = [(task, not why_halted(records, task)) for task in self.queue.ready()]
            self.left = [(task, why_left(records, self.queue, task)) for task in self.queue.open_tasks()]
        # What needs no agent comes first, and counts towards no limit.
        tasks.sort(key=lambda pair: pair[1])
        self.ready = [(Job(id=task.id, ref=task.ref, title=task.title), is_counted) for task, is_counted in tasks]
        if phase:
            self.ready.insert(0, (Job(id=job_of_phase(phase.number), ref=phase.ref, title=phase.title), False))

    def _note_endings(self, records: Project, queue: Queue) -> None:
        """Let this clone's `list` and `next` know what any worker has landed or parked."""
        with records.writing(touches_tasks=False):
            for job in self.jobs:
                if job.state == "open" or job.id in self.ended:
                    continue
                self.ended.add(job.id)
                task = queue.by_id.get(job.id)
                if task and job.state == "parked":
                    parked.park(records, job.id, headline(job.reason), job.branch)
                elif task and task.result:
                    closed_at = task_files.read_page(records.layout, task.path).closing.get("at")
                    closings.save(records, task, self.worker.run_branch.branch, str(closed_at))

    def _report(self, reason: str | None) -> Report:
        cause, run_branch, remote = self.worker.stopped_by, self.worker.run_branch, self.worker.config.run.remote
        if cause and not isinstance(cause, KeyboardInterrupt | Refused):
            raise cause
        self.watch(self.jobs)
        jobs, here = {job.id for job in self.jobs}, load_queue(self.project)
        left = [(task, why) for task, why in self.left if task.id not in jobs]
        absent = [task for task in here.open_tasks() if task.id not in self.queue.by_id]
        return Report(
            jobs=sorted(self.jobs, key=lambda job: job.ended_at or time.time()),
            waiting=[*left, *((task, f"it is not on {run_branch.branch}") for task in absent)],
            by_hand={job.id: command_to_take_up(run_branch.git, job, remote) for job in self.jobs if job.branch},
            problems=[str(problem) for problem in self.queue.problems],
            branch=run_branch.branch,
            is_ahead=not run_branch.git.is_ancestor(run_branch.ref),
            reason=reason or (cause.code if isinstance(cause, Refused) else "interrupted"),
            error=cause if isinstance(cause, Refused) else None,
        )


def _join(worker: Worker) -> Run:
    options, config, git = worker.options, worker.config.run, worker.run_branch.git
    clone = f"{socket.gethostname()}:{worker.layout.common_dir!a}" if options.database else "here"
    place, tip = _ON_THE_REMOTE if options.push and options.database else clone, worker.run_branch.tip()
    limits = {"max_tasks": options.max_tasks, "max_cost": options.max_cost}
    run = worker.ledger.join({"place": place, "base": tip, "max_tasks": config.max_tasks, "max_cost": config.max_cost})
    if run.place != place:
        message = f"This database has an unfinished run onto {options.branch}, and its results land elsewhere."
        raise Refused("other-run", message, "Workers share a run only if every one of them is given `--push`.")
    if place == _ON_THE_REMOTE and not git.resolve(f"{run.base}^{{commit}}"):
        message = f"This database has an unfinished run onto {options.branch} of another repository."
        raise Refused("other-run", message, "Give each repository a database of its own.")
    worker.ledger.update_run(**{key: value for key, value in limits.items() if value})
    return run


def _tidy_up(worker: Worker) -> None:
    worker.worktrees.sweep(attempts=False)
    folder = paths.run_logs(worker.layout)
    for name in files.names_in(folder)[:-_KEPT_LOGS]:
        files.remove(f"{folder}/{name}")


@contextmanager
def _only_run_in_clone(folder: str, name: str) -> Iterator[str]:
    """Gives the name of this clone's last worker, which the lock proves to be dead."""

    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/worker", "a+", encoding="ascii", errors="ignore") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            hint = "Wait for it. For more agents, stop it and start again with a larger `-j`."
            raise Refused("already-running", "Another `stepwell run` is at work in this clone.", hint) from None
        file.seek(0)
        before = file.read()
        file.truncate(0)
        file.write(name)
        file.flush()
        yield before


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
