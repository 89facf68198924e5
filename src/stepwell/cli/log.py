"""The event log, and a task's history."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.core import task_history
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.model.text import did_you_mean, one_line, some_of
from stepwell.store.project import Project
from stepwell.store.state import events
from stepwell.store.state.events import IMPORTED_EVENT, LoggedEvent
from stepwell.system import clock

_KINDS = (
    "claim", "transition", "check", "approval", "refusal", "tool", "commit", "handoff", "session",
    "attempt", "decision", "document", "drift", "repair", "snapshot", "note", "verdict",
)  # fmt: skip


@command("log", examples=("log", "log --kind refusal -n 1", "log --task 2.3", "log --session 5f1c --json"))
@click.option("--task", "ref", metavar="ID", help="Only this task's events.")
@click.option("--session", metavar="ID", help="Only this session's events. The start of its id is enough.")
@click.option("--kind", "kinds", multiple=True, metavar="K", help=f"Only this kind: {', '.join(_KINDS)}. Repeatable.")
@click.option("-n", "--limit", type=click.IntRange(1, 10**9), default=50, metavar="N", help="The newest N (50).")
@click.option("--all", "everything", is_flag=True, help="Every event that matches.")
def log(
    call: Call, ref: str | None, session: str | None, kinds: tuple[str, ...], limit: int, everything: bool
) -> Reply:
    """Show what happened in this clone, oldest first.

    `--kind refusal` says which hook or command refused, and why.
    """
    project = call.project
    found = events.query(
        project,
        task=_task_id(project, ref) if ref else None,
        session=_session_id(project, session) if session else None,
        kind=[_kind(project, kind.lower()) for kind in kinds],
        limit=None if everything else limit + 1,
    )
    has_more = not everything and len(found) > limit
    found = found[has_more:]
    if call.as_json:
        return Reply(data={"events": [_as_json(event) for event in found], "more": has_more}, text="")
    earlier = "(`--all` shows earlier events.)" if has_more else None
    return Reply(data={}, text=lines(earlier, *map(_row, found)) or "No events.")


def history_reply(call: Call, task: Task, *, timeline: bool, changes: bool) -> Reply:
    """For `show`."""
    commits = task_history.commits_of(call.project, task)
    data, blocks = {}, [f"{task.id}: {task.title}"]
    if timeline:
        moments = task_history.timeline(call.project, task, commits)
        data["timeline"] = [moment.as_dict() for moment in moments]
        blocks.append(task_history.timeline_text(moments))
    if changes:
        made = [*commits, *task_history.work_of_a_run(call.project, task)]
        made += task_history.uncommitted_work(call.project, task)
        data["changes"] = [change.as_dict() for change in made]
        blocks.append(task_history.changes_text(made))
    return call.task_reply(task, "\n\n".join(blocks), **data)


def _task_id(project: Project, ref: str) -> str:
    """The log also knows tasks that are on other branches."""
    queue = load_queue(project)
    return ref if not queue.matching(ref) and ref in events.known(project, "task") else queue.find(ref).id


def _session_id(project: Project, start: str) -> str:
    found = [session for session in events.known(project, "session") if session.startswith(start)]
    if len(found) > 1 and start not in found:
        raise Refused(
            "ambiguous-session", f"`{start}` matches several sessions: {some_of(found)}.", "Give more of the id."
        )
    return found[0] if len(found) == 1 else start


def _kind(project: Project, kind: str) -> str:
    if kind in _KINDS or kind in (known := events.known(project, "kind")):
        return kind
    raise click.BadParameter(
        f"no event is of kind `{kind}`.{did_you_mean(kind, [*_KINDS, *known])}", param_hint="--kind"
    )


def _as_json(event: LoggedEvent) -> dict[str, object]:
    fields = event.as_dict()
    del fields["id"]  # too large for the JSON readers that keep numbers as floats
    return {"at": clock.stamp(event.at, precise=True), **fields}


def _row(event: LoggedEvent) -> str:
    details = {} if event.kind == IMPORTED_EVENT else event.details  # another tool's fields can hold anything
    source = f"{details['hook']} hook: " if details.get("hook") else ""
    if event.kind == "refusal" and details.get("command"):
        source = f"{details['command']}: "
    words = [source + event.summary, *details.get("paths", ()), "(failed)" if details.get("failed") else ""]
    who = (event.session or "")[:8] if event.owner == event.session else (event.owner or "").partition("@")[0]
    return f"{clock.stamp(event.at)}  {event.kind:10}  {event.task or '-':6}  {who:8}  {one_line(' '.join(words))}"
