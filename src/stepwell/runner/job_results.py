"""Telling this clone what any worker has landed or parked, for `list`, `next`, `review` and the next run."""

from __future__ import annotations

from stepwell.model.queue import Queue
from stepwell.runner.ledger import Job, Ledger
from stepwell.runner.report import headline
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import closings, parked, run_results


def key_of(token: str, job: Job) -> str:
    """It tells this job, in this run, from every other."""
    return f"{token}-{job.id}" + (f"~{job.round}" if job.round else "")


def is_noted(project: Project, ledger: Ledger, token: str, job: Job) -> bool:
    """A person may have acted on it since, so it must not be noted again."""
    result = run_results.read(project, job.id)
    if result and result.job == key_of(token, job):
        return True
    return job.state == "parked" and not ledger.result_of(job.id)  # by the first release


def note(records: Project, queue: Queue, ledger: Ledger, token: str, job: Job, branch: str) -> None:
    """`records` holds the branch's tip. Call it inside `writing()`."""
    task = queue.by_id.get(job.id)
    if task is None or job.state == "skipped" or (job.state == "landed" and not task.result):
        return
    if job.state == "parked":
        parked.park(records, job.id, headline(job.reason), job.branch)
    else:
        closed_at = task_files.read_page(records.layout, task.path).closing.get("at")
        closings.save(records, task, branch, str(closed_at))
    if text := ledger.result_of(job.id):
        run_results.save(records, run_results.result_of(text).replace(job=key_of(token, job)))
