"""Gathering what a run's report says."""

from __future__ import annotations

import time

from stepwell.core.next import why_unplanned
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.proof import Flag, Proof, proof_of
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.model.text import counted
from stepwell.runner.ledger import Job
from stepwell.runner.plan import why_left
from stepwell.runner.report import Report, command_to_take_up
from stepwell.runner.second_chance import passed_only_alone
from stepwell.runner.worker import Worker
from stepwell.runner.worktrees import opened
from stepwell.store.layout import CONFIG
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import evidence, run_results


def report_of(project: Project, worker: Worker, jobs: list[Job], reason: str) -> Report:
    """The worktree of records holds the branch as it was when these jobs were last looked at."""
    run_branch, cause, taken = worker.run_branch, worker.stopped_by, {job.id for job in jobs}
    with opened(worker.worktrees.records_folder) as records:
        queue = load_queue(records)
        left = [(task, why_left(records, queue, task)) for task in queue.open_tasks() if task.id not in taken]
        jobs = [_as_it_stands(job, queue) for job in jobs]
        landed = (queue.by_id.get(job.id) for job in jobs if job.state == "landed")
        flags = {task.id: _flags_of(records, task) for task in landed if task}
    absent = [task for task in load_queue(project).open_tasks() if task.id not in queue.by_id]
    results = (run_results.read(project, job.id) for job in jobs if job.state == "parked")
    remote = worker.config.run.remote
    return Report(
        jobs=sorted(jobs, key=lambda job: job.ended_at or time.time()),
        waiting=[*left, *((task, f"it is not on {run_branch.branch}") for task in absent)],
        results={result.task: result for result in results if result},
        flags=flags,
        notices=[*worker.notices, *filter(None, [why_unplanned(queue)]), *_hints_on_checks(project, worker)],
        by_hand={job.id: command_to_take_up(run_branch.git, job, remote) for job in jobs if job.branch},
        problems=[str(problem) for problem in queue.problems],
        branch=run_branch.branch,
        is_ahead=not run_branch.git.is_ancestor(run_branch.ref),
        reason=reason,
        error=cause if isinstance(cause, Refused) else None,
    )


def _as_it_stands(job: Job, queue: Queue) -> Job:
    task = queue.by_id.get(job.id)
    if job.state == "landed" and task and task.is_open:
        return job.replace(state="skipped", reason="it landed, and was taken off again")
    return job


def _flags_of(records: Project, task: Task) -> list[Flag]:
    return (proof_of(task_files.read_page(records.layout, task.path).closing) or Proof()).flags


def _hints_on_checks(project: Project, worker: Worker) -> list[str]:
    counts = passed_only_alone(evidence.since(project, worker.started_at)) if worker.check_jobs > 1 else {}
    return [
        f"Check `{check.name}` was red beside other checks and green alone, {counted(counts[check.name], 'time')}. "
        f"If it needs a database or a port to itself, set `exclusive = true` on it in {CONFIG}."
        for check in project.config.checks
        if check.name in counts and not check.exclusive
    ]
