"""One `stepwell run` process: what its threads share."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from stepwell.core.checks import Progress
from stepwell.core.proof.scratch.place import Unfit
from stepwell.core.proof.scratch.worktree import prepare_worktree
from stepwell.hosts.headless.base import Agent
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.text import clip, one_line, printable
from stepwell.runner import train
from stepwell.runner.attempt import Attempt
from stepwell.runner.ledger import Ledger
from stepwell.runner.run_branch import RunBranch
from stepwell.runner.settings import Options
from stepwell.runner.shared_train import SharedTrain
from stepwell.store.project import Project
from stepwell.store.state import hook_state, paths
from stepwell.system import clock, process

# An install writes these into the source. Other ignored files may hold secrets, so only `setup` hands them to an agent.
_VERSION_FILES = ("_version.py", "__version__.py", "version.py")


class Interrupted(BaseException):
    """The worker is stopping, or has lost the job. DBOS records no outcome for this, so the job can be resumed."""


class Worker:
    def __init__(self, project: Project, options: Options, agent: Agent, ledger: Ledger, run_branch: RunBranch) -> None:
        self.layout, self.config = project.layout, project.config
        self.options, self.agent, self.ledger = options, agent, ledger
        self.run_branch, self.worktrees = run_branch, run_branch.worktrees
        self.reviews = options.review or project.config.run.review
        self.started_at = clock.stamp()
        self.deadline = time.time() + project.config.run.max_hours * 3600
        self.held: set[str] = set()  # jobs given to the engine
        self.running: set[str] = set()  # those that it has begun
        self.without_agent: set[str] = set()  # those whose agent has ended, or that wait for their turn to repair
        self.landed: set[str] = set()  # those that have only to tidy up
        # A job that waits to land must not keep an agent idle. With one agent, each task still sees the one before.
        self.most_held = 2 * options.jobs - 1
        self.check_jobs = project.config.run.check_jobs or options.jobs
        self.train = SharedTrain(self.check_jobs, self.require)
        self.red_branch = ""  # how the checks fail on the branch's tip, while they do
        self.notices: list[str] = []
        self.needs_person = threading.Event()
        self.work_hashes: dict[tuple[str, str], str] = {}  # of the commits that it has made
        self.changed = threading.Event()
        self.stopping = threading.Event()
        self.stopped_by: BaseException | None = None
        self._actions: dict[str, str] = {}
        self._landing = threading.Lock()
        self._agents = threading.Semaphore(options.jobs)

    def has_room(self, besides: set[str]) -> bool:
        most = 1 if self.red_branch else self.most_held
        return len(self.held - besides) < most and len(self.held - self.without_agent) < self.options.jobs

    def make_room(self, job: str) -> None:
        """The job needs no agent for now, so the loop may start another."""
        if job not in self.without_agent:
            self.without_agent.add(job)
            self.changed.set()

    def note_landing(self, job: str) -> None:
        """What waits for the job may start while it tidies up."""
        self.landed.add(job)
        self.changed.set()

    def say(self, notice: str, *, needs_person: bool = False) -> None:
        """It is shown at once, and again in the report."""
        self.notices.append(notice)
        if needs_person:
            self.needs_person.set()
        self.changed.set()

    def stop(self, cause: BaseException) -> Interrupted:
        """Tell every thread to put its job down."""
        self.stopped_by = self.stopped_by or cause
        self.stopping.set()
        self.changed.set()
        return Interrupted()

    def require(self, job: str | None) -> None:
        if self.stopping.is_set() or (job and not self.ledger.holds(job)):
            raise Interrupted
        if job:
            hook_state.renew(self.layout, actor_of(job).owner)

    def enter(self, job: str, stage: str, **columns: object) -> None:
        if self.stopping.is_set() or not self.ledger.update(job, stage=stage, action="", **columns):
            raise Interrupted
        self._actions.pop(job, None)

    def show(self, job: str, action: str) -> None:
        """As `require`, and the live table learns what the job is doing."""
        self.require(job)
        if self._actions.get(job, "") != action:
            self._actions[job] = action
            self.ledger.update(job, action=printable(clip(one_line(action), 200)).encode(errors="replace").decode())

    def cost_of(self, attempt: Attempt) -> float:
        """The task's, over all runs."""
        return round(attempt.cost_before + self.ledger.job(attempt.task).cost, 6)

    def look_at_tip(self) -> str:
        """The train learns of it under the lock, so that no older look can undo what it knows of a landing."""
        with self.run_branch.lock:
            tip = self.run_branch.tip()
            self.train.change(train.moved, tip)
        return tip

    def pause(self, job: str, seconds: float) -> None:
        until = time.time() + seconds
        while (left := until - time.time()) > 0:
            self.stopping.wait(min(left, 1))
            self.require(job)

    def progress(self, job: str | None) -> Progress:
        return lambda check, _elapsed: self.show(job, f"check {check.name}") if job else self.require(None)

    def new_log(self, name: str) -> str:
        return f"{paths.run_logs(self.layout)}/{clock.name_stamp()}-{name}.log"

    def set_up(self, job: str | None, project: Project) -> None:
        """Make one of the run's worktrees fit for checks and commits."""
        _require_portable(project, self.layout.root)
        variables = prepare_worktree(
            self.worktrees.git,
            project.root,
            lends_file=lambda path: os.path.basename(path) in _VERSION_FILES,
            for_work=True,
            setup=partial(self._run_setup, job, project.root) if self.config.run.setup.strip() else None,
        )
        project.git.variables.update(variables)
        project.work_hashes = self.work_hashes

    def _run_setup(self, job: str | None, worktree: str, variables: dict[str, str]) -> None:
        config = self.config.run
        log = self.new_log("setup")
        code = process.run_logged(
            config.setup,
            cwd=worktree,
            log=log,
            timeout=config.task_minutes * 60,
            variables=variables,
            tick=lambda _: self.show(job, "setup") if job else self.require(None),
        )
        if code != 0:
            verdict = "timed out" if code is None else f"ended with exit code {code}"
            message = f"The `[run] setup` command {verdict}.\n{process.read_tail(log, 2000).strip()}\nWhole log: {log}"
            raise Refused("setup-failed", message, "Fix it. The same command then carries on.")

    def advance(self, job: str, old: str, new: str, *, worktree: str, tags: list[str]) -> bool:
        """Move the branch for a job that is still this worker's. A take-over after the check moves the fence."""
        fence = self.run_branch.fence() if self.options.database else None
        self.require(job)
        return self.run_branch.advance(old, new, worktree=worktree, tags=tags, fence=fence)

    @contextmanager
    def turn_for_an_agent(self, job: str) -> Iterator[None]:
        """A second try may find that another job has taken its place."""
        while not self._agents.acquire(timeout=1):
            self.enter(job, "waiting for an agent")
        try:
            yield
        finally:
            self._agents.release()

    @contextmanager
    def turn_to_land(self, job: str) -> Iterator[None]:
        """Turns only keep workers from spoiling each other's checks for ever. Safety comes from compare-and-swap."""
        with self._landing:
            while not self.ledger.begin_landing():
                self.pause(job, 0.2)
            try:
                yield
            finally:
                self.ledger.end_landing()


def _require_portable(project: Project, checkout: str) -> None:
    for check in project.config.checks:
        for path in re.findall(rf"{re.escape(checkout)}(?![\w.-])/?([\w./-]*)", check.command):
            if project.git.resolve(f"HEAD:{path}"):
                message = f"Check `{check.name}` names {checkout}, so in a worktree it would test your checkout."
                raise Unfit(message, "Under `[checks]`, write that path from the repository's root, and commit it.")


def actor_of(job: str) -> Actor:
    """The run is held to an agent's rules: it cannot approve anything."""
    return Actor(owner=f"run-{job}", in_agent=True, in_run=True)
