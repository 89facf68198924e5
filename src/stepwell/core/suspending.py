"""Putting the task in progress aside, so that the worktree is free for something urgent."""

from __future__ import annotations

from stepwell.core import baselines, claiming, commits, saved_work, working_memory
from stepwell.core.content import read_content
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.state import claims, events, suspensions


class Suspended(Record):
    task: Task
    ref: str | None  # None: it had no uncommitted work
    files: list[str]  # that the ref holds
    left: list[str]  # changed before the task started, and still in the worktree


def suspend(project: Project, actor: Actor, *, take_over: bool = False) -> Suspended:
    with project.committing(), project.writing():
        queue = load_queue(project)
        task = claiming.named_or_active(queue, None)
        claiming.require_right(project, actor, queue.active_claim, take_over)
        commits.require_settled(project)
        if not task.is_open:
            raise Refused(
                "not-open",
                f"Task {task.ref} is {task.status}.",
                "If `stepwell done` was interrupted, run it again. Otherwise run `stepwell release`.",
            )
        if saved := saved_work.saved_for(project, task.id):  # an earlier attempt was cut off
            saved_work.bring_back(project, task, saved)
        content = read_content(project)
        stored = claims.read_baseline(project, task.id) or baselines.present(project)
        baseline = baselines.put_down(project, task.id, stored, content)
        files = saved_work.take_out(project, task, baseline, content)
        claiming.give_up(project, actor, queue, task.id, take_over=take_over, put_down_as=baseline)
        suspensions.save(project, task.id)
    events.record(project.layout, actor, "transition", "suspended", task=task.id)
    working_memory.record_position(project)
    left = working_memory.dirty_files(project.git.status())
    return Suspended(task=task, ref=saved_work.ref_of(task.id) if files else None, files=files, left=left)
