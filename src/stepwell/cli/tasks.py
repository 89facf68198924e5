"""Commands that write task files."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from stepwell.cli.base import Call, Reply, command, commit_option, lines, owner_option, take_over_option
from stepwell.cli.records import commit_if_asked
from stepwell.model.commit_message import shortened
from stepwell.model.errors import WrongUsage
from stepwell.model.task import PRIORITIES, Task
from stepwell.work import tasks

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
        commit_option,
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


def _reply(call: Call, task: Task, verb: str, past: str, commit: bool) -> Reply:
    committed = commit_if_asked(call, commit, f"chore(tasks): {verb} {shortened(task.title)}", [task.path])
    step = f" (step {task.step})" if task.step else ""
    return call.task_reply(task, lines(f"{past} {task.id}{step}: {task.title}", committed))


@command("add", examples=('add "Export to CSV" --priority high', 'add "Document the export" --after k3x9qd'))
@click.argument("title")
@click.option("--body", default="", metavar="TEXT", help="The task's description, in Markdown.")
@_field_options
def add(call: Call, title: str, body: str, commit: bool, **options: Any) -> Reply:
    """Add a task."""
    return _reply(call, tasks.add(call.project, call.actor, title, _fields(**options), body), "add", "Added", commit)


@command("edit", examples=("edit k3x9qd --priority low", "edit 2.3 --no-after", 'edit k3x9qd --command ""'))
@click.argument("ref", metavar="ID")
@click.option("--title", metavar="TEXT", help="A new title.")
@_field_options
def edit(call: Call, ref: str, title: str | None, commit: bool, **options: Any) -> Reply:
    """Change a task's fields.

    An empty value removes a field, and `--after` replaces the whole list. The rest of the file stays as it is.
    """
    fields = _fields(**options) | ({} if title is None else {"title": title})
    if not fields:
        raise WrongUsage("Nothing to change.", "`stepwell edit --help` lists the fields.")
    return _reply(call, tasks.edit(call.project, call.actor, ref, fields), "edit", "Edited", commit)


@command("block", examples=('block --reason "needs the staging password"',))
@click.argument("ref", metavar="[ID]", required=False)
@click.option("--reason", required=True, metavar="TEXT", help="What it waits for.")
@owner_option
@take_over_option
@commit_option
def block(call: Call, ref: str | None, reason: str, take_over: bool, commit: bool) -> Reply:
    """Set a task aside until someone reopens it. Changed files stay as they are."""
    return _reply(
        call, tasks.block(call.project, call.actor, ref, reason, take_over=take_over), "block", "Blocked", commit
    )


@command("drop", examples=('drop k3x9qd --reason "no longer needed"',))
@click.argument("ref", metavar="ID")
@click.option("--reason", default="", metavar="TEXT", help="Why.")
@owner_option
@take_over_option
@commit_option
def drop(call: Call, ref: str, reason: str, take_over: bool, commit: bool) -> Reply:
    """Decide not to do a task. Its file is kept."""
    return _reply(
        call, tasks.drop(call.project, call.actor, ref, reason, take_over=take_over), "drop", "Dropped", commit
    )


@command("reopen", examples=("reopen k3x9qd",))
@click.argument("ref", metavar="ID")
@commit_option
def reopen(call: Call, ref: str, commit: bool) -> Reply:
    """Make a done, dropped, blocked or parked task pending again."""
    return _reply(call, tasks.reopen(call.project, call.actor, ref), "reopen", "Reopened", commit)
