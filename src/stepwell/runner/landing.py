"""An attempt's last step: its changes are put on the branch's tip in a clean worktree, checked, and committed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stepwell.core import approvals, checks
from stepwell.core.checks import Progress
from stepwell.core.closing import conditions
from stepwell.core.closing.operation import Write, close
from stepwell.core.closing.task import TaskClosing
from stepwell.core.content import work_of
from stepwell.core.proof.test_files import is_test_file
from stepwell.core.queue import load_queue
from stepwell.model.claim import Baseline
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.runner.attempt import Attempt
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import events
from stepwell.system import trees


def land(worker: Worker, attempt: Attempt) -> Attempt:
    if not worker.run_branch.git.resolve(f"{attempt.commit}^{{commit}}"):
        return attempt.ended("lost")
    with worker.turn_to_land(attempt.task):
        while True:
            tip = worker.run_branch.tip()
            with opened(worker.worktrees.landing(tip)) as project:
                task = _task_in(project, attempt)
                if task is None or task.status != "pending":
                    is_done = task and task.status == "done"
                    return attempt.ended("landed") if is_done else attempt.ended("parked", "it is no longer pending")
                try:
                    commit = _rebuild(worker, project, attempt, task, tip)
                except Refused as refusal:
                    return attempt.refused(refusal)
                finally:
                    approvals.forget(project, task.id)
                if worker.advance(task.id, tip, commit, worktree=project.root, tags=[]):
                    summary = f"landed on {worker.run_branch.branch}"
                    events.record(project.layout, actor_of(task.id), "commit", summary, task=task.id, commit=commit)
                    return attempt.ended("landed")


def _task_in(project: Project, attempt: Attempt) -> Task | None:
    """Others wait for this landing, so the whole queue is read only if the task's file has moved."""
    try:
        return task_files.task_of(task_files.read_page(project.layout, attempt.path))
    except FileNotFoundError:
        return load_queue(project).by_id.get(attempt.task)


def _rebuild(worker: Worker, project: Project, attempt: Attempt, task: Task, tip: str) -> str:
    """One commit on `tip`, whose closing describes the checks that ran here."""
    work = worker.work_hashes.get(tip) or work_of(project, tip)
    before = Baseline(head=tip, branch=None, work=work, dirty={}, checks=project.config.checks)
    _count_tests(worker, project, attempt, before)
    own = _apply(worker, project, attempt)
    worker.set_up(task.id, project)
    landing = _Landing(project, worker.progress(task.id), task, before, attempt, own)
    commit = close(landing, (), conditions.AFTER_CHECKS_OF_A_LANDING)
    assert commit
    if landing.result() != "partial" and landing.results:
        worker.work_hashes[commit.hash] = landing.content.work
    return commit.hash


class _Landing(TaskClosing):
    """The closing that the attempt made, renewed for the content that it has on top of the tip."""

    fresh = True

    def __init__(
        self, project: Project, progress: Progress, task: Task, before: Baseline, attempt: Attempt, own: list[str]
    ) -> None:
        super().__init__(project, actor_of(task.id), progress, task, before)
        self.attempt, self.own = attempt, own

    def left_out(self) -> list[str]:
        own = set(self.own)
        return [path for path in self.content.dirty if path not in own]

    def record(self) -> dict[str, Any]:
        earlier, renewed = self.attempt.closing, super().record()
        names = {check.name for check in self.checks}
        renewed["checks"] += [each for each in earlier.get("checks", []) if each["name"] not in names]
        return {**earlier, **{key: renewed[key] for key in ("at", "work", "checks", "result")}}

    @contextmanager
    def written(self, record: dict[str, Any], write: Write) -> Iterator[list[str]]:
        write({self.task.path: self.closed_page(record).text})
        yield [*self.own, self.task.path]

    def message(self, record: dict[str, Any]) -> str:
        return self.with_trailers(self.attempt.message, record)


def _count_tests(worker: Worker, project: Project, attempt: Attempt, before: Baseline) -> None:
    """A loss of tests shows only against a count from before the change, which this machine may not have."""
    edited = trees.differences(project.git, attempt.base, str(attempt.commit), "--diff-filter=M")
    if project.config.tasks.guard_tests and any(map(is_test_file, edited)) and not checks.are_green(project):
        worker.set_up(attempt.task, project)
        checks.verify(project, actor_of(attempt.task), before.checks, progress=worker.progress(attempt.task))
        worker.worktrees.landing(str(before.head))


def _apply(worker: Worker, project: Project, attempt: Attempt) -> list[str]:
    """The paths that the attempt's commit changes on the tip."""
    git = project.git
    code, _, error = git.call("cherry-pick", "--no-commit", str(attempt.commit))
    if code:
        paths = git.fields("diff", "-z", "--name-only", "--diff-filter=U")
        raise Refused("conflict", f"conflict with {worker.run_branch.branch}: {some_of(paths) or error.strip()}")
    return git.fields("diff-index", "--cached", "-z", "--name-only", "--ignore-submodules=none", "HEAD", "--")
