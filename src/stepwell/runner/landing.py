"""An attempt's last step: its changes are put on the branch's tip in a clean worktree, checked, and committed."""

from __future__ import annotations

from stepwell.core import approvals, checks, commits
from stepwell.core.closing import done_gates
from stepwell.core.content import is_work, read_content, work_of
from stepwell.core.proof.testcount import is_test_file
from stepwell.core.queue import load_queue
from stepwell.model import commit_message
from stepwell.model.claim import Baseline
from stepwell.model.commit_message import EVIDENCE_TRAILER, TASK_TRAILER
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.runner.attempt import Attempt
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import events
from stepwell.system import clock, trees


def land(worker: Worker, attempt: Attempt) -> Attempt:
    if not worker.trunk.git.resolve(f"{attempt.commit}^{{commit}}"):
        return attempt.ended("lost")
    with worker.turn_to_land(attempt.task):
        while True:
            tip = worker.trunk.tip()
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
                    summary = f"landed on {worker.trunk.branch}"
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
    actor, progress, planned = actor_of(task.id), worker.progress(task.id), project.config.checks
    work = worker.work_hashes.get(tip) or work_of(project, tip)
    before = Baseline(head=tip, branch=None, work=work, dirty={}, checks=planned)
    _count_tests(worker, project, attempt, before)
    own = _apply(worker, project, attempt)
    worker.set_up(task.id, project)
    results, content = checks.verify(project, actor, planned, fresh=True, progress=progress)
    checks.require_green(results, "")
    done_gates.require_tests_kept(project, actor, task, before, results, content)
    left_out = any(is_work(project, path) and path not in own for path in content.dirty)
    result = "unverified" if not results else "partial" if left_out else "verified"
    names = {check.name for check in planned}
    regression = [each for each in attempt.closing.get("checks", []) if each["name"] not in names]
    evidence = {"work": content.work, "checks": [*map(checks.as_record, results), *regression], "result": result}
    closing = {**attempt.closing, "at": clock.stamp(precise=True), **evidence}
    task_files.update(project.layout, task, {"status": "done", "closed": closing})
    trailers = [(TASK_TRAILER, task.id), (EVIDENCE_TRAILER, f"{result} {content.work}")]
    commit = commits.make_commit(project, [*own, task.path], commit_message.compose(attempt.message, trailers))
    after = read_content(project)
    if after.work != content.work or any(is_work(project, path) and path in after.dirty for path in own):
        raise Refused("unsettled", "A git hook changed the files after the checks ran.")
    if not left_out:
        worker.work_hashes[commit.hash] = content.work
    return commit.hash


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
        raise Refused("conflict", f"conflict with {worker.trunk.branch}: {some_of(paths) or error.strip()}")
    return git.fields("diff-index", "--cached", "-z", "--name-only", "--ignore-submodules=none", "HEAD", "--")
