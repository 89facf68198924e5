"""What the commands that write records share: `--commit`, and an option for each section."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stepwell.cli.base import Call, Reply, lines
from stepwell.model.errors import Refused

if TYPE_CHECKING:
    from stepwell.core.commits import Commit

Function = TypeVar("Function", bound=Callable[..., Any])


def section_options(titles: tuple[str, ...]) -> Callable[[Function], Function]:
    """An option for each section of a record, named by the title's first word."""

    def decorate(function: Function) -> Function:
        for title in reversed(titles):
            name = f"--{title.split()[0].lower()}"
            function = click.option(name, default="", metavar="TEXT", help=f"The section {title}.")(function)
        return function

    return decorate


def sections_given(titles: tuple[str, ...], options: dict[str, str]) -> dict[str, str]:
    return {title: options[title.split()[0].lower()] for title in titles}


class Written(Reply):
    """The reply of a command that wrote records, with what `--commit` needs."""

    subject: str
    paths: list[str] | None  # None: every record


def written(reply: Reply, subject: str, paths: list[str] | None) -> Written:
    return Written(data=reply.data, text=reply.text, subject=subject, paths=paths)


def committing(
    help_text: str, finish: Callable[[Call, str], str] = lambda call, text: text
) -> Callable[[Callable[..., Written]], Callable[..., Reply]]:
    """Give `--commit` to a command that writes records. `finish` may add to its text once they are committed."""

    def decorate(function: Callable[..., Written]) -> Callable[..., Reply]:
        @functools.wraps(function)
        def invoke(call: Call, commit: bool, **options: Any) -> Reply:
            write = functools.partial(function, call, **options)
            reply = _write_and_commit(call, write) if commit and not options.get("dry_run") else write()
            return reply.replace(text=finish(call, reply.text))

        return click.option("--commit", is_flag=True, help=help_text)(invoke)

    return decorate


commit_option = committing("Commit the change.")


def _write_and_commit(call: Call, write: Callable[[], Written]) -> Reply:
    """The retry of an interrupted command commits what that one wrote, and gives its reply."""
    from stepwell.store.state.unfinished import Unfinished

    context, project = click.get_current_context(), call.project
    arguments = {name: value for name, value in context.params.items() if name != "as_json"}
    with project.committing():
        note = Unfinished(project, ascii((context.command_path, sorted(arguments.items()))))
        try:
            if outcome := note.resume():
                reply = Written(**outcome)
            else:
                with note.noting_writes():
                    reply = write()
                note.note_outcome(reply.as_dict())
            commit = _commit(call, reply)
        except Refused:
            project.reported()
            raise
    data = {**reply.data, "commit": commit.hash} if commit and "commit" in reply.data else reply.data
    ending = "It was already committed." if outcome and not commit else describe_commit(commit)
    return Reply(data=data, text=lines(reply.text, ending))


def _commit(call: Call, reply: Written) -> Commit | None:
    from stepwell.core.commits import commit_records
    from stepwell.system.git_commit import MessageRefused

    try:
        return commit_records(call.project, reply.subject, reply.paths)
    except Refused as refusal:  # the same command again would write a second record
        way = refusal.hint if isinstance(refusal, MessageRefused) else ""
        refusal.hint = f"The record is written. Fix the cause, then run `stepwell commit --records`. {way}".strip()
        raise


def describe_commit(commit: Commit | None) -> str:
    return f"Committed: {commit.subject}" if commit else "Nothing to commit."
