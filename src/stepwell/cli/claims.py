"""Commands that take and give up tasks."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, owner_option, take_over_option
from stepwell.core import claiming
from stepwell.core.queue import load_queue
from stepwell.status.task_brief import Occasion, task_brief
from stepwell.store.records.task_files import read_page
from stepwell.store.records.task_notes import read_notes

_task_argument = click.argument("ref", metavar="[ID]", required=False)


@command("claim", examples=("claim", "claim k3x9qd --as night-shift"))
@_task_argument
@owner_option
@take_over_option
def claim(call: Call, ref: str | None, take_over: bool) -> Reply:
    """Reserve a task, by default the next one that is ready."""
    task = claiming.claim(call.project, call.actor, ref, take_over=take_over)
    return call.task_reply(task, f"Claimed {task.id}: {task.title}")


@command("start", examples=("start", "start 2.3", "start --take-over"))
@_task_argument
@owner_option
@take_over_option
def start(call: Call, ref: str | None, take_over: bool) -> Reply:
    """Begin a task, or resume the one in progress.

    It records the baseline: HEAD, the branch, the files that are already changed, and the checks.
    """
    task, resumed = claiming.start(call.project, call.actor, ref, take_over=take_over)
    notes = read_notes(call.project.layout, task.id)
    body = read_page(call.project.layout, task.path).body
    brief = task_brief(call.project, task, Occasion(heading=f"{'Resumed' if resumed else 'Started'} task"))
    return call.task_reply(task, brief, resumed=resumed, brief=brief, body=body.strip(), notes=notes.as_dict())


@command("release", examples=("release", "release k3x9qd --take-over"))
@_task_argument
@owner_option
@take_over_option
def release(call: Call, ref: str | None, take_over: bool) -> Reply:
    """Give up a claim. Changed files stay, and count as the task's when it is started here again."""
    task_id = claiming.release(call.project, call.actor, ref, take_over=take_over)
    if task := load_queue(call.project).by_id.get(task_id):
        return call.task_reply(task, f"Released {task.id}: {task.title}")
    return Reply(data={"id": task_id}, text=f"Released {task_id}.")
