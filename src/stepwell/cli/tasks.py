"""Commands that write task files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import click

from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.cli.records import Written, commit_option, written
from stepwell.core import tasks
from stepwell.core.queue import load_queue
from stepwell.core.workflows import plan_steps
from stepwell.model.commit_message import shortened
from stepwell.model.errors import WrongUsage
from stepwell.model.task import Task
from stepwell.status.task_json import task_json
from stepwell.store.records.task_fields import FIELDS

Function = TypeVar("Function", bound=Callable[..., Any])


def _options() -> Iterator[Callable[[Function], Function]]:
    for key, field in FIELDS.items():
        if not (option := field.option):
            continue
        settings: dict[str, Any] = {"metavar": option.metavar, "multiple": option.repeatable}
        if "/" in option.flag:
            settings = {"default": None}
        elif field.choices:
            settings["type"] = click.Choice(field.choices, case_sensitive=False)
        yield click.option(option.flag, option.name or key, help=option.help, **settings)
        if option.empty_help:
            yield click.option(f"--no{option.flag[1:]}", f"no_{key}", is_flag=True, help=option.empty_help)


def _field_options(function: Function) -> Function:
    for option in reversed(list(_options())):
        function = option(function)
    return function


def _fields(**options: Any) -> dict[str, Any]:
    """The keys that were given. An empty value removes its key."""
    lists = {}
    for key, field in FIELDS.items():
        if field.option and field.option.repeatable:
            flag, values, emptied = field.option.flag, options.pop(key), options.pop(f"no_{key}", False)
            if values and emptied:
                raise WrongUsage(f"`{flag}` and `--no{flag[1:]}` contradict each other.", "Give one of them.")
            if values or emptied:
                lists[key] = list(values)
    return {key: value or None for key, value in sorted(options.items()) if value is not None} | lists


def _reply(call: Call, task: Task, verb: str, past: str) -> Written:
    step = f" (step {task.step})" if task.step else ""
    reply = call.task_reply(task, f"{past} {task.id}{step}: {task.title}")
    return written(reply, f"chore(tasks): {verb} {shortened(task.title)}", [task.path])


@command(
    "add",
    examples=(
        'add "Export to CSV" --priority high',
        'add "Document the export" --after k3x9qd',
        'add "Fix the rounding" --type fix --check "python demo.py | grep -x 0.30"',
    ),
)
@click.argument("title")
@click.option("--body", default="", metavar="TEXT", help="The task's description, in Markdown.")
@_field_options
@commit_option
def add(call: Call, title: str, body: str, **options: Any) -> Written:
    """Add a task."""
    task = tasks.add(call.project, call.actor, title, _fields(**options), body)
    reply = _reply(call, task, "add", "Added")
    advice = plan_steps.advice(call.project, call.actor, load_queue(call.project), [task])
    return reply.replace(text=lines(reply.text, advice))


@command(
    "edit",
    examples=(
        "edit k3x9qd --priority low",
        "edit 2.3 --no-after",
        'edit k3x9qd --command ""',
        'edit 2.3 --remove-check accept-1 --check "pytest tests/test_csv.py"',
    ),
)
@click.argument("ref", metavar="ID")
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--body", metavar="TEXT", help="A new description, which replaces the whole of the old one.")
@_field_options
@click.option(
    "--remove-check",
    multiple=True,
    metavar="NAME",
    help="Remove an acceptance command, such as accept-1. An agent needs approval. Repeatable.",
)
@commit_option
def edit(
    call: Call, ref: str, title: str | None, body: str | None, remove_check: tuple[str, ...], **options: Any
) -> Written:
    """Change a task's fields.

    An empty value removes a field, and `--after` replaces the whole list. The rest of the file stays as it is.
    """
    fields = _fields(**options) | ({} if title is None else {"title": title})
    if not (fields or remove_check) and body is None:
        raise WrongUsage("Nothing to change.", "`stepwell edit --help` lists the fields.")
    task = tasks.edit(call.project, call.actor, ref, fields, body=body, removed_checks=remove_check)
    return _reply(call, task, "edit", "Edited")


@command("split", examples=('split 2.3 "Parse the header" "Parse the rows"',))
@click.argument("ref", metavar="ID")
@click.argument("titles", metavar="TITLE...", nargs=-1)
@owner_option
@take_over_option
@commit_option
def split(call: Call, ref: str, titles: tuple[str, ...], take_over: bool) -> Written:
    """Replace a task by its parts, in order.

    The first keeps the task's id, place, dependencies and work in progress. What waited for the task waits for the
    last, which inherits the acceptance commands. An agent needs approval to split an issue.
    """
    from stepwell.core import splitting

    made = splitting.split(call.project, call.actor, ref, titles, take_over=take_over)
    queue = load_queue(call.project)
    rows = [f"  {part.id}{f' (step {part.step})' if part.step else ''}: {part.title}" for part in made.parts]
    heir = made.parts[-1]
    text = lines(
        f"Split {made.whole.ref} ({made.whole.title}) into:",
        *rows,
        f"Its acceptance commands now belong to {heir.id}." if heir.acceptance_commands else "",
    )
    parts = [task_json(queue, part) for part in made.parts]
    reply = Reply(data={**parts[0], "tasks": parts}, text=text)
    return written(reply, f"chore(tasks): split {shortened(made.whole.title)}", made.paths)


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


@command("reopen", examples=("reopen k3x9qd", 'reopen 2.3 2.4 --reason "the totals are wrong"'))
@click.argument("ref", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", default="", metavar="TEXT", help="What should change. The next agent reads it first.")
@commit_option
def reopen(call: Call, ref: tuple[str, ...], reason: str) -> Written:
    """Make a done, dropped, blocked or parked task pending again.

    It takes no code back: `undo` does. Work that a run has landed is taken off by the next `run` or `accept`.
    """
    from stepwell.review.reopening import reopen as reopen_task

    queue = load_queue(call.project)
    ids = dict.fromkeys(queue.find(each).id for each in ref)
    done = [reopen_task(call.project, call.actor, task_id, reason) for task_id in ids]
    replies = [_reply(call, each.task, "reopen", "Reopened") for each in done]
    first, warnings = replies[0], [each.warning for each in done if each.warning]
    data = {**first.data, "tasks": [each.data for each in replies], "warnings": warnings}
    text = lines(*(each.text for each in replies), *(f"Warning: {each}" for each in warnings))
    subject = first.subject if len(done) == 1 else f"chore(tasks): reopen {len(done)} tasks"
    return written(Reply(data=data, text=text), subject, [path for each in done for path in each.paths])
