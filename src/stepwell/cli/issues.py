"""Commands for issues."""

from __future__ import annotations

from typing import Any

import click

from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.cli.closing_text import report_closed
from stepwell.cli.records import Written, commit_option, section_options, sections_given, written
from stepwell.cli.regression import regression_options, tests_given
from stepwell.core.closing.request import DoneRequest
from stepwell.core.queue import load_queue
from stepwell.model.task import PRIORITIES
from stepwell.planning import issues, minor_issues
from stepwell.status.task_json import task_json


@click.group("issue")
def issue_group() -> None:
    """Open issues, and close them on a proven regression test."""


@command(
    "open",
    group=issue_group,
    examples=(
        'issue open "Typo in the login error" --severity minor',
        'issue open "Export drops the last row" --severity blocker --repro "export a file of 2 rows"',
    ),
)
@click.argument("title")
@click.option("--severity", required=True, metavar="S", help="minor, major or blocker, unless [issues] names others.")
@section_options(issues.SECTIONS)
@click.option("--priority", type=click.Choice(PRIORITIES, case_sensitive=False), help="The default is medium.")
@commit_option
def open_issue(call: Call, title: str, severity: str, priority: str | None, **options: str) -> Written:
    """Record a bug.

    A minor one is a line in the journal. A major one or a blocker is a task that closes only on a regression test.
    A blocker comes before all other work, and keeps the phase from closing.
    """
    severity, sections = severity.strip().lower(), sections_given(issues.SECTIONS, options)
    if not issues.is_tracked(call.project, severity):
        note = issues.note_issue(call.project, call.actor, title, severity, sections)
        data = {**task_json(load_queue(call.project), note), "id": None, "status": "noted"}
        text = f"Noted in the journal, with no task: {note.path}\n`stepwell issue list` shows it until it is closed."
        reply = Reply(data=data, text=text)
        return written(reply, f"docs(issues): note {note.title}", [note.path])
    task = issues.open_issue(call.project, call.actor, title, {"severity": severity, "priority": priority}, sections)
    text = lines(
        f"Opened {task.id} ({severity}): {task.title}",
        f"Describe it in {task.path}. It closes on a test that fails without the fix.",
    )
    return written(call.task_reply(task, text), f"docs(issues): open {task.title}", [task.path])


@command("list", group=issue_group, examples=("issue list", "issue list --all"))
@click.option("--all", "everything", is_flag=True, help="Include closed issues.")
def list_issues(call: Call, everything: bool) -> Reply:
    """List open issues: those that are tasks, then the minor ones in the journal."""
    queue = load_queue(call.project)
    tracked = [task for task in (queue.tasks if everything else queue.open_tasks()) if task.severity]
    minor = [each for each in minor_issues.load_minor_issues(call.project.layout) if everything or each.is_open]
    rows = [f"{task.id}  {task.severity} issue: {task.title}  [{queue.status_of(task)}]" for task in tracked]
    rows += [f"{each.id}  {each.text}{'' if each.is_open else '  [closed]'}" for each in minor]
    data = {"tasks": [task_json(queue, task) for task in tracked], "minor_issues": [each.as_dict() for each in minor]}
    return Reply(data=data, text=lines(*rows) or "No issue is open.")


@command(
    "close",
    group=issue_group,
    examples=(
        "issue close k3x9qd --test tests/test_export.py::test_last_row",
        "issue close k3x9qd --test spec/export_spec.rb --test-command 'rspec spec/export_spec.rb'",
    ),
)
@click.argument("ref", metavar="[ID]", required=False)
@regression_options
@click.option("-m", "--message", "subject", metavar="SUBJECT", help="The commit's subject. The default is the title.")
@click.option("--include", multiple=True, metavar="PATH", help="Also commit this, changed earlier. Repeatable.")
@click.option("--waive", multiple=True, metavar="CHECK", help="Go without a check, such as regression-test.")
@click.option("--reason", metavar="TEXT", help="Why it is waived. A person must approve.")
@owner_option
@take_over_option
def close_issue(
    call: Call, tests: tuple[str, ...], include: tuple[str, ...], waive: tuple[str, ...], **options: Any
) -> Reply:
    """Prove the regression test, run the checks, and commit the fix.

    The test must fail on the code from before the fix and pass on the fix. The issue need not have been started.
    A minor issue needs no test: it is marked as closed in the journal, and nothing is committed.
    """
    ref = options["ref"]
    if ref and not load_queue(call.project).matching(ref):
        for minor in (each for each in minor_issues.load_minor_issues(call.project.layout) if each.id == ref):
            path = minor_issues.close_minor_issue(call.project.layout, minor, options["subject"])
            text = f"Closed: {minor.text}\n`stepwell commit --records` commits {path}."
            return Reply(data={**minor.replace(is_open=False).as_dict(), "status": "closed"}, text=text)
    paths = [call.path(path) for path in include]
    request = DoneRequest(tests=tests_given(call, tests), include=paths, waive=list(waive), **options)
    return report_closed(call, issues.close_issue(call.project, call.actor, request, call.progress))
