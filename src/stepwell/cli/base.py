"""What every command shares: `--json`, the project, the actor, and printing."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import click

from stepwell.core.projects import open_project
from stepwell.core.queue import load_queue
from stepwell.hosts.identity import find_actor
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import printable
from stepwell.status.task_json import task_json
from stepwell.store.project import Project
from stepwell.store.state import events, hook_state, paths
from stepwell.system import fastjson, interrupts
from stepwell.system.git_version import require_recent_git

# These look at the task files again only after one was replaced. `done` waits, but then replaces its own task's file.
_LOOK_ONCE = (
    "add", "ask", "block", "claim", "done", "drift", "drop", "edit", "handoff", "list", "next", "note", "release",
    "show", "split", "start", "status", "suspend",
)  # fmt: skip

_EXAMPLES = "\b\nExamples:"  # click leaves the lines of a paragraph after \b as they are

owner_option = click.option("--as", "owner", metavar="NAME", help="The name under which you hold tasks.")
take_over_option = click.option("--take-over", is_flag=True, help="Go ahead although someone else holds the task.")
replace_option = click.option("--force", is_flag=True, help="Also replace a file that this command did not write.")


class Reply(Record):
    data: Mapping[str, object]
    text: str
    exit_code: int = 0


class Call:
    """One run of a command."""

    def __init__(self, owner: str | None, as_json: bool) -> None:
        self.owner = owner
        self.as_json = as_json

    @functools.cached_property
    def project(self) -> Project:
        project = open_project(os.getcwd())
        context = click.get_current_context()
        context.call_on_close(project.database.close)
        project.looks_once = context.parent is context.find_root() and context.command.name in _LOOK_ONCE
        require_recent_git(paths.accepted_git(project.layout))
        hook_state.renew(project.layout, find_actor(project.root, name=self.owner).owner)
        return project

    @functools.cached_property
    def actor(self) -> Actor:
        return find_actor(self.project.root, name=self.owner)

    @property
    def is_person_at_terminal(self) -> bool:
        return not self.actor.in_agent and sys.stdin.isatty()

    def path(self, given: str) -> str:
        """A path from the command line, as seen from the repository's root. A link names itself."""
        folder, name = os.path.split(os.path.abspath(given))
        inside = self.project.layout.relative(folder, os.getcwd())
        path = os.path.normpath(f"{inside}/{name}") if inside else self.project.layout.relative(given, os.getcwd())
        if path is None:
            raise WrongUsage(f"{given} is outside the repository.", f"Give a path under {self.project.root}.")
        return path

    def task_reply(self, task: Task, text: str, **more: object) -> Reply:
        return Reply(data={**task_json(load_queue(self.project), task), **more}, text=text)

    @functools.cached_property
    def progress(self) -> Callable[[Check, float], None]:
        from stepwell.cli.check_progress import for_stderr

        return for_stderr(functools.partial(emit, err=True))


def command(
    name: str, *, group: click.Group | None = None, examples: tuple[str, ...] = ()
) -> Callable[[Callable[..., Reply | None]], click.Command]:
    """Make a command of `function(call, **options)`. It returns a Reply, which is printed as text or JSON."""

    def decorate(function: Callable[..., Reply | None]) -> click.Command:
        @functools.wraps(function)
        def invoke(as_json: bool, owner: str | None = None, **options: Any) -> int:
            as_json = as_json or click.get_current_context().find_root().params.get("as_json", False)
            call = Call(owner, as_json)
            try:
                reply = function(call, **options)
            except Refused as refusal:
                if "project" in vars(call) and not isinstance(refusal, WrongUsage):
                    verb = f"{group.name} {name}" if group else name
                    events.record_refusal(call.project.layout, call.actor, refusal, command=verb)
                raise
            finally:
                for warning in call.project.warnings() if "project" in vars(call) else ():
                    emit(f"Warning: {warning}", err=True)
            if reply is None:
                return 0
            interrupts.ignore()
            emit(reply.data if as_json else reply.text)
            if "project" in vars(call):
                call.project.reported()
            if "project" in vars(call) and call.project.config_error:
                emit(f"Error: {call.project.config_error}", err=True)
                return 1
            return reply.exit_code

        epilog = "\n".join([_EXAMPLES, *(f"  stepwell {each}" for each in examples)]) if examples else None
        made = click.command(name, epilog=epilog)(invoke)
        for parameter in made.params:
            if parameter.name in ("ref", "refs", "after") or parameter.metavar == "[ID] TEXT":
                parameter.shell_complete = _complete_task  # type: ignore[assignment,method-assign]
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."))
        if group:
            add_to_group(group, made)
        return made

    return decorate


def add_to_group(group: click.Group, made: click.Command) -> None:
    """The group's help repeats the first example of each of its commands."""
    made.short_help = made.get_short_help_str(200)  # or the group's list would cut it off
    group.add_command(made)
    examples = (made.epilog or "").removeprefix(_EXAMPLES).strip("\n").split("\n")
    group.epilog = f"{group.epilog or _EXAMPLES}\n{examples[0]}"


def _complete_task(context: click.Context, typed: str) -> list[object]:
    from click.shell_completion import CompletionItem

    try:
        tasks = load_queue(open_project(os.getcwd())).tasks
    except Refused:
        return []
    takes_closed = context.command.name in ("show", "reopen", "review", "undo", "note")
    return [
        CompletionItem(name, help=printable(task.title))
        for task in tasks
        if task.is_open or takes_closed
        if (name := task.id if task.id.startswith(typed) else task.ref).startswith(typed)
    ]


def emit(output: str | Mapping[str, object], *, err: bool = False) -> None:
    if text := printable(output) if isinstance(output, str) else fastjson.dumps(output):
        stream = sys.stderr if err else sys.stdout
        try:
            print(text, file=stream, flush=True)
        except BrokenPipeError:  # `| head` has seen enough: the work goes on, and the exit code stays true
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def fitted(text: str) -> str:
    """On a terminal, long rows break between words and hang. A command in backticks stays whole, to be copied."""
    if not sys.stdout.isatty():
        return text
    import textwrap
    from shutil import get_terminal_size

    wrapper = textwrap.TextWrapper(
        get_terminal_size().columns, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(row if "`" in row else wrapper.fill(row) for row in text.split("\n"))


def lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))
