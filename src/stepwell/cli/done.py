"""`stepwell done`. It mostly waits for git, so most of its code is imported meanwhile."""

from __future__ import annotations

from importlib import import_module

import click

from stepwell.cli.base import Call, Reply, command, owner_option, take_over_option
from stepwell.cli.regression import regression_options, tests_given
from stepwell.core.closing.request import DoneRequest
from stepwell.core.content import read_meanwhile
from stepwell.core.queue import load_queue
from stepwell.system.spawn import meanwhile

_NEEDED_LATER = ("core.proof.runners", "cli.closing_text", "documents.waiting")


@command(
    "done",
    examples=(
        'done -m "export to CSV"',
        "done --type docs --include notes.md",
        'done --waive lint --reason "the linter is broken"',
    ),
)
@click.argument("ref", metavar="[ID]", required=False)
@click.option("-m", "--message", "subject", metavar="SUBJECT", help="The commit's subject. The default is the title.")
@click.option(
    "--type",
    "kind",
    metavar="TYPE",
    help="The commit's type. The default is the task's, else feat or fix.",
)
@click.option(
    "--include",
    multiple=True,
    metavar="PATH",
    help="Also commit a file that was changed before the task started. Repeatable.",
)
@click.option("--no-changes", metavar="REASON", help="Close a task that needed no change.")
@click.option(
    "--waive", multiple=True, metavar="CHECK", help="Go without this check, if a person approves. Repeatable."
)
@click.option("--reason", metavar="TEXT", help="Why the check is waived.")
@regression_options
@owner_option
@take_over_option
def close_task(
    call: Call,
    ref: str | None,
    subject: str | None,
    kind: str | None,
    include: tuple[str, ...],
    no_changes: str | None,
    waive: tuple[str, ...],
    reason: str | None,
    tests: tuple[str, ...],
    test_command: str | None,
    take_over: bool,
) -> Reply:
    """Run the checks, then commit and close the task.

    The task closes only if every check passes. One commit then holds its work and the result. Files that were already
    changed when the task started, and not since, are left out.
    """
    request = DoneRequest(
        ref=ref,
        subject=subject,
        kind=kind,
        include=[call.path(path) for path in include],
        no_changes=no_changes,
        waive=list(waive),
        reason=reason,
        tests=tests_given(call, tests),
        test_command=test_command,
        take_over=take_over,
    )
    with read_meanwhile(call.project) as content:
        from stepwell.core.closing.done import done

        load_queue(call.project)  # its one look at the task files
        meanwhile(lambda: [import_module(f"stepwell.{name}") for name in _NEEDED_LATER])
    closed = done(call.project, call.actor, request, call.progress, content())
    from stepwell.cli.closing_text import report_closed

    return report_closed(call, closed)
