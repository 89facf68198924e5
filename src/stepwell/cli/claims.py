"""Commands that take and give up tasks."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.core import claiming, saved_work, task_branch
from stepwell.core.queue import load_queue
from stepwell.model.text import some_of
from stepwell.status.task_brief import Occasion, task_brief
from stepwell.store.records.task_files import read_page
from stepwell.store.records.task_notes import read_notes

_task_argument = click.argument("ref", metavar="[ID]", required=False)


@command("claim", examples=("claim", "claim k3x9qd --as night-shift"))
@_task_argument
@owner_option
@take_over_option
def claim(call: Call, ref: str | None, take_over: bool) -> Reply:
    """Reserve a task without starting it. The default is the next one that is ready."""
    task = claiming.claim(call.project, call.actor, ref, take_over=take_over)
    return call.task_reply(task, f"Claimed {task.id}: {task.title}")


@command("start", examples=("start", "start 2.3 --branch", "start --take-over"))
@_task_argument
@click.option("--branch", is_flag=True, help="Work on a branch that is named after the task.")
@click.option("--merge", is_flag=True, help="Bring suspended work back although it conflicts, with git's markers.")
@owner_option
@take_over_option
def start(call: Call, ref: str | None, branch: bool, merge: bool, take_over: bool) -> Reply:
    """Begin a task, or resume one.

    The default is the task in progress, or else the next one that is ready. Stepwell notes the commit, the branch, the
    files that are already changed and the checks, so that `done` can tell what the task changed.
    """
    task, resumed = claiming.start(
        call.project, call.actor, ref, take_over=take_over, on_own_branch=branch, with_conflicts=merge
    )
    notes = read_notes(call.project.layout, task.id)
    body = read_page(call.project.layout, task.path).body
    brief = task_brief(call.project, task, Occasion(heading=f"{'Resumed' if resumed else 'Started'} task"))
    conflicts = call.project.git.status().conflicts if merge else []
    text = lines(
        f"On branch {task_branch.name_for(task)}." if branch else "",
        f"Resolve the conflicts in {some_of(conflicts)}, and `git add` those files. "
        f"The work as it was suspended stays in {saved_work.backup_of(task.id)}."
        if conflicts
        else "",
        brief,
    )
    more = {"branch": task_branch.name_for(task)} if branch else {}
    return call.task_reply(
        task, text, resumed=resumed, brief=brief, body=body.strip(), notes=notes.as_dict(), conflicts=conflicts, **more
    )


@command("suspend", examples=("suspend",))
@owner_option
@take_over_option
def suspend(call: Call, take_over: bool) -> Reply:
    """Put the task in progress aside, with its uncommitted work, and free the worktree.

    Staged and untracked files are saved too. Records, ignored files and changes from before the task's start stay
    where they are. `stepwell start ID` brings the work back.
    """
    from stepwell.core import suspending

    made = suspending.suspend(call.project, call.actor, take_over=take_over)
    text = lines(
        f"Suspended {made.task.id}: {made.task.title}",
        f"Saved in {made.ref}: {some_of(made.files)}." if made.ref else "It had no uncommitted work.",
        f"Left as they were before the task started: {some_of(made.left)}." if made.left else "",
        f"`stepwell start {made.task.id}` brings it back.",
    )
    return call.task_reply(made.task, text, ref=made.ref, files=made.files, left=made.left)


@command("release", examples=("release", "release k3x9qd --take-over"))
@_task_argument
@owner_option
@take_over_option
def release(call: Call, ref: str | None, take_over: bool) -> Reply:
    """Give up a task so that others can take it.

    Changed files stay, and count as the task's work if it is started here again.
    """
    task_id = claiming.release(call.project, call.actor, ref, take_over=take_over)
    if task := load_queue(call.project).by_id.get(task_id):
        return call.task_reply(task, f"Released {task.id}: {task.title}")
    return Reply(data={"id": task_id}, text=f"Released {task_id}.")
