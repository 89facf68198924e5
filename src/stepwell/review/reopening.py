"""Reopening a task. It moves no ref, so landed work is only marked as unwanted."""

from __future__ import annotations

from stepwell.core import notes, tasks
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.review import patches
from stepwell.review.landed import find_landed, run_branches
from stepwell.store.project import Project
from stepwell.store.state import sent_back
from stepwell.store.state.sent_back import SentBack


class Reopened(Record):
    task: Task
    paths: list[str]  # the records that it may have written
    warning: str = ""


def reopen(project: Project, actor: Actor, ref: str, reason: str) -> Reopened:
    task_id, version, warning = load_queue(project).find(ref).id, None, ""
    if found := find_landed(run_branches(project), task_id):
        branch, landed = found
        base, tree = patches.own_change(project, landed)
        version = SentBack(task=task_id, about="work", content=tree, base=base, closed_at=landed.key[1], reason=reason)
        warning = (
            f"The work of {landed.task.ref} is still on {branch.name}, so do not merge that branch by hand. The next "
            f"`stepwell run` or `stepwell accept` takes it off, and `stepwell reject {task_id} --reason TEXT` does now."
        )
    with project.writing():
        if version:
            sent_back.save(project, version)
        task = tasks.reopen(project, actor, task_id)
    written = [notes.send_back(project, actor, task_id, reason).path] if reason.strip() else []
    return Reopened(task=task, paths=[task.path, *written], warning=warning)
