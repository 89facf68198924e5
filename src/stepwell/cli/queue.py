"""Commands that read the queue. Agents call them often, so they import little."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, fitted, lines, owner_option
from stepwell.core.next import find_next, question_on
from stepwell.core.queue import load_queue
from stepwell.core.search import SEARCHABLE_STATUSES, Search, closed_matches, open_matches
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.model.text import counted
from stepwell.planning.minor_issues import load_minor_issues, minor_issue_lines
from stepwell.status.next_extras import proposal_lines, ready_proposals
from stepwell.status.next_text import describe_next, describe_question
from stepwell.status.task_json import next_json, task_json


@command("list", examples=("list", "list export --tag api", "list --status done --phase 2", "list --all --json"))
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(SEARCHABLE_STATUSES, case_sensitive=False),
    metavar="S",
    help=f"Only tasks with this status: {', '.join(SEARCHABLE_STATUSES)}. Repeatable.",
)
@click.option("--phase", metavar="N", help="Only the steps of this phase.")
@click.option("--tag", "tags", multiple=True, metavar="T", help="Only tasks with this tag. Repeatable.")
@click.option("--all", "everything", is_flag=True, help="Include done and dropped tasks.")
def list_tasks(
    call: Call,
    words: tuple[str, ...],
    statuses: tuple[str, ...],
    phase: str | None,
    tags: tuple[str, ...],
    everything: bool,
) -> Reply:
    """List open tasks, in the order they would start.

    With TEXT, list only the tasks that have it in their id, title, tags or body, ignoring case.
    """
    layout, queue = call.project.layout, load_queue(call.project)
    search = Search(text=" ".join(words), statuses=statuses, phase=phase, tags=tags)
    tasks, nothing = open_matches(layout, queue, search), "No pending tasks." if not queue.problems else ""
    if everything or statuses:
        tasks += closed_matches(layout, queue, search)
    if search.is_narrow and not (tasks or call.as_json):
        closed = 0 if everything or statuses else len(closed_matches(layout, queue, search))
        nothing = (
            f"No open task matches. `--all` shows {counted(closed, 'closed task')}." if closed else "No task matches."
        )
    problems = [*([error.problem] if (error := call.project.config_error) else []), *queue.problems]
    minor = [] if search.is_narrow else [each for each in load_minor_issues(layout) if each.is_open]
    if call.as_json:
        data = {"tasks": [task_json(queue, task) for task in tasks], "problems": [each.as_dict() for each in problems]}
        return Reply(data={**data, "minor_issues": [each.as_dict() for each in minor]}, text="")
    if queue.parked:
        from stepwell.core.parked_questions import mark_answered

        mark_answered(call.project, queue)
    width = max((len(task.id) for task in tasks), default=0)
    rows = [_row(queue, task, width) for task in tasks] or [nothing]
    rows += minor_issue_lines(minor)
    return Reply(data={}, text=fitted(lines(*rows, *(f"Unreadable: {problem}" for problem in queue.problems))))


@command("show", examples=("show k3x9qd", "show 2.3 --json", "show 2.3 --timeline --changes"))
@click.argument("ref", metavar="ID")
@click.option("--timeline", is_flag=True, help="Show what happened to it, and when.")
@click.option("--changes", is_flag=True, help="Show its commits and the files that they changed.")
def show(call: Call, ref: str, timeline: bool, changes: bool) -> Reply:
    """Show one task."""
    from stepwell.model.proof import proof_of
    from stepwell.status.proof_text import acceptance_lines, closing_lines, proof_json
    from stepwell.store.records.task_files import read_page

    queue = load_queue(call.project)
    task = queue.find(ref)
    if timeline or changes:
        from stepwell.cli.log import history_reply

        return history_reply(call, task, timeline=timeline, changes=changes)
    page = read_page(call.project.layout, task.path)
    data, body = task_json(queue, task), page.body.strip()
    facts = [
        f"  {key}: {', '.join(value) if isinstance(value, list) else 'yes' if value is True else value}"
        for key, value in data.items()
        if value and key not in ("id", "title", "acceptance_commands", "flags")
    ]
    closed = page.closing if task.result else None
    facts += [*acceptance_lines(page), *closing_lines(task.id, closed or {})]
    return Reply(
        data={**data, "closed": closed, **proof_json(proof_of(closed)), "body": body},
        text=lines(f"{task.id}: {task.title}", *facts, body and f"\n{body}"),
    )


@command("next", examples=("next", "next --json"))
@click.option("--loop", is_flag=True, help="For an agent that takes task after task: also say whether it must halt.")
@owner_option
def next_action(call: Call, loop: bool) -> Reply:
    """Say what to do next. It runs no check and changes nothing."""
    queue = load_queue(call.project)
    step = find_next(call.project, call.actor, queue)
    question, proposals = question_on(call.project, step.task), ready_proposals(call.project)
    offered = [{"path": each.path, "title": each.title} for each in proposals]
    data = {**next_json(queue, step), "question": question, "proposals": offered}
    asked = describe_question(step.task.id, question) if step.task and question else None
    if loop:
        from stepwell.status.work_loop import next_round
        from stepwell.status.work_loop_text import render_round

        present = next_round(call.project, call.actor, step)
        text = lines(
            describe_next(step), render_round(present), *(proposal_lines(proposals, step) if present.halt else ())
        )
        return Reply(data={**data, "loop": present.as_dict()}, text=text)
    unreadable = (f"Unreadable: {each}" for each in queue.problems[:5] if step.action != "blocked")
    return Reply(data=data, text=lines(describe_next(step), asked, *unreadable, *proposal_lines(proposals, step)))


def _row(queue: Queue, task: Task, width: int) -> str:
    remark = queue.why_waiting(task) if task.is_open else task.result
    step = f"{task.step} " if task.step else ""
    row = f"{task.id:{width}}  {queue.status_of(task):11}  {task.priority:8}  {step}{task.title}"
    return f"{row}  [{remark}]" if remark else row
