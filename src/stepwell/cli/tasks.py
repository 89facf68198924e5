"""Commands that write task files."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from stepwell.cli.base import Call, command, owner_option, take_over_option
from stepwell.cli.records import Written, commit_option, written
from stepwell.core import tasks
from stepwell.model.commit_message import shortened
from stepwell.model.errors import WrongUsage
from stepwell.model.task import PRIORITIES, Task

Function = TypeVar("Function", bound=Callable[..., Any])


def _field_options(function: Function) -> Function:
    options = (
        click.option("--phase", metavar="N", help="Make it the next step of this phase."),
        click.option("--priority", type=click.Choice(PRIORITIES, case_sensitive=False), help="The default is medium."),
        click.option("--after", multiple=True, metavar="ID", help="A task that must be done first. Repeatable."),
        click.option("--no-after", is_flag=True, help="Wait for nothing, not even the step before."),
        click.option("--command", metavar="C", help="What the agent should begin with."),
        click.option("--model", metavar="M", help="The model that suits it."),
        click.option("--restart/--no-restart", default=None, help="Whether it wants a fresh session."),
        click.option("--halt", metavar="REASON", help="An agent needs a person's approval to start it."),
        click.option("--workflow", metavar="W", help="The workflow that it follows."),
    )
    for option in reversed(options):
        function = option(function)
    return function


def _fields(after: tuple[str, ...], no_after: bool, **options: Any) -> dict[str, Any]:
    """The keys that were given. An empty value removes its key."""
    if after and no_after:
        raise WrongUsage("`--after` and `--no-after` contradict each other.", "Give one of them.")
    fields = {key: value or None for key, value in sorted(options.items()) if value is not None}
    return {**fields, "after": list(after)} if after or no_after else fields


def _reply(call: Call, task: Task, verb: str, past: str) -> Written:
    step = f" (step {task.step})" if task.step else ""
    reply = call.task_reply(task, f"{past} {task.id}{step}: {task.title}")
    return written(reply, f"chore(tasks): {verb} {shortened(task.title)}", [task.path])


@command("add", examples=('add "Export to CSV" --priority high', 'add "Document the export" --after k3x9qd'))
@click.argument("title")
@click.option("--body", default="", metavar="TEXT", help="The task's description, in Markdown.")
@_field_options
@commit_option
def add(call: Call, title: str, body: str, **options: Any) -> Written:
    """Add a task."""
    return _reply(call, tasks.add(call.project, call.actor, title, _fields(**options), body), "add", "Added")


@command("edit", examples=("edit k3x9qd --priority low", "edit 2.3 --no-after", 'edit k3x9qd --command ""'))
@click.argument("ref", metavar="ID")
@click.option("--title", metavar="TEXT", help="A new title.")
@_field_options
@commit_option
def edit(call: Call, ref: str, title: str | None, **options: Any) -> Written:
    """Change a task's fields.

    An empty value removes a field, and `--after` replaces the whole list. The rest of the file stays as it is.
    """
    fields = _fields(**options) | ({} if title is None else {"title": title})
    if not fields:
        raise WrongUsage("Nothing to change.", "`stepwell edit --help` lists the fields.")
    return _reply(call, tasks.edit(call.project, call.actor, ref, fields), "edit", "Edited")


@command("block", examples=('block --reason "needs the staging password"',))
@click.argument("ref", metavar="[ID]", required=False)
@click.option("--reason", required=True, metavar="TEXT", help="What it waits for.")
@owner_option
@take_over_option
@commit_option
def block(call: Call, ref: str | None, reason: str, take_over: bool) -> Written:
    """Set a task aside until someone reopens it. Changed files stay as they are."""
    return _reply(call, tasks.block(call.project, call.actor, ref, reason, take_over=take_over), "block", "Blocked")


@command("drop", examples=('drop k3x9qd --reason "no longer needed"',))
@click.argument("ref", metavar="ID")
@click.option("--reason", default="", metavar="TEXT", help="Why.")
@owner_option
@take_over_option
@commit_option
def drop(call: Call, ref: str, reason: str, take_over: bool) -> Written:
    """Decide not to do a task. Its file is kept."""
    return _reply(call, tasks.drop(call.project, call.actor, ref, reason, take_over=take_over), "drop", "Dropped")


@command("reopen", examples=("reopen k3x9qd",))
@click.argument("ref", metavar="ID")
@commit_option
def reopen(call: Call, ref: str) -> Written:
    """Make a done, dropped, blocked or parked task pending again."""
    return _reply(call, tasks.reopen(call.project, call.actor, ref), "reopen", "Reopened")
