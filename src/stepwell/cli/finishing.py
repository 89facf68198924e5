"""Commands that check and commit work."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from stepwell.audit import drift_commits
from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.cli.continuity import with_status
from stepwell.cli.records import describe_commit
from stepwell.cli.regression import regression_options, tests_given
from stepwell.core import acceptance, checks, commits
from stepwell.core.closing.request import DoneRequest
from stepwell.core.content import NESTED_HINT, read_meanwhile
from stepwell.core.queue import load_queue
from stepwell.model.errors import WrongUsage
from stepwell.model.evidence import Evidence
from stepwell.model.proof import proof_of
from stepwell.model.text import some_of
from stepwell.status.display import describe_evidence
from stepwell.status.proof_text import closing_lines, proof_json, proof_lines
from stepwell.store.layout import CONFIG
from stepwell.store.records.task_files import read_page

if TYPE_CHECKING:
    from stepwell.core.closing.done import Closed

_NO_CHECKS = f"No check is configured; add one under [checks] in {CONFIG}."


@command("check", examples=("check", "check test --fresh", "check --proof"))
@click.argument("name", required=False)
@click.option("--fresh", is_flag=True, help="Run even the checks that have passed on these files.")
@click.option("--proof", is_flag=True, help="Also show the proof and the flags that `done` would record.")
@click.option("--type", "kind", metavar="TYPE", help="With --proof, the type that `done` will be given.")
@regression_options
@owner_option
def check(
    call: Call,
    name: str | None,
    fresh: bool,
    proof: bool,
    kind: str | None,
    tests: tuple[str, ...],
    test_command: str | None,
) -> Reply:
    """Run the checks, such as the tests and the linter.

    With NAME, run only that check. A check that has already passed on exactly these files is not run again. During a
    task, its acceptance commands are checks too: accept-1, accept-2 and so on.
    """
    if proof and name:
        raise WrongUsage("`--proof` needs all the checks.", "Leave out the name: `stepwell check --proof`.")
    if (kind or tests or test_command) and not proof:
        raise WrongUsage("`--type`, `--test` and `--test-command` work only with `--proof`.", "Add `--proof`.")
    if proof:
        return _preview(call, DoneRequest(kind=kind, tests=tests_given(call, tests), test_command=test_command), fresh)
    chosen = acceptance.select(call.project, name)
    results, content = checks.verify(call.project, call.actor, chosen, fresh=fresh, progress=call.progress)
    return _report_checks(results, content.work)


def _report_checks(results: list[Evidence], work: str) -> Reply:
    green = all(result.green for result in results)
    data = {"checks": [checks.as_json(result) for result in results], "green": green, "work": work}
    return Reply(
        data=data, text=lines(*map(describe_result, results)) or f"Unverified. {_NO_CHECKS}", exit_code=int(not green)
    )


def _preview(call: Call, request: DoneRequest, fresh: bool) -> Reply:
    """Flags alone leave the exit code at 0, as they let `done` through."""
    from stepwell.core.closing.preview import preview

    found = preview(call.project, call.actor, request, call.progress, fresh=fresh)
    reply, refusal = _report_checks(found.results, found.work), found.refusal
    is_plain = found.proof and not (found.proof.proven or found.proof.flags)
    text = lines(
        reply.text,
        *proof_lines(found.proof),
        None if found.proof else "Nothing can be proven while a check is red.",
        "No flags. Nothing proves this change, and its type needs no proof." if is_plain else None,
        *(f"`stepwell done` would need a person's approval: {gate.question}" for gate in found.gates),
        f"`stepwell done` would refuse. {refusal.message}\n{refusal.hint}" if refusal else None,
    )
    data = {
        **reply.data,
        **proof_json(found.proof),
        "gates": [gate.as_dict() for gate in found.gates],
        "refusal": refusal and {"code": refusal.code, "message": refusal.message, "hint": refusal.hint},
    }
    return Reply(data=data, text=text, exit_code=reply.exit_code or int(bool(found.gates or refusal)))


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
    return report_closed(call, done(call.project, call.actor, request, call.progress, content()))


def report_closed(call: Call, closed: Closed) -> Reply:
    task, commit = closed.task, closed.commit
    if commit and closed.began_on:
        drift_commits.pass_over(call.project, closed.began_on, commit.hash)
    closing = read_page(call.project.layout, task.path).closing
    text = lines(
        *map(describe_result, closed.evidence),
        f"Task {task.ref} is done: {task.result}." + (f" {_NO_CHECKS}" if task.result == "unverified" else ""),
        "It was already closed and committed." if closed.already else None,
        *closing_lines(task.id, closing),
        f"Left out, because they were changed before the task started: {some_of(closed.left_out, 20)}"
        if closed.left_out
        else None,
        describe_nested(closed.nested),
        describe_commit(commit) if commit else None,
    )
    left_out = [*closed.left_out, *closed.nested]
    return call.task_reply(
        task,
        with_status(call, text, closed.status),
        closed=closing,
        commit=commit and commit.hash,
        left_out=left_out,
        **proof_json(proof_of(closing)),
    )


@command("commit", examples=('commit -m "refactor: split the parser"', "commit --records"))
@click.option("-m", "--message", "subject", metavar="SUBJECT", help="The commit's subject.")
@click.option("--records", is_flag=True, help="Commit Stepwell's records and nothing else.")
@owner_option
def commit(call: Call, subject: str | None, records: bool) -> Reply:
    """Commit changes without closing a task.

    During a task it commits that task's work so far. At other times it commits what is staged or, with nothing
    staged, every change. It runs no check.
    """
    project = call.project
    made = commits.commit_records(project, subject) if records else commits.commit_changes(project, call.actor, subject)
    data = {"commit": made and made.hash, "subject": made and made.subject, "files": made.files if made else []}
    return Reply(data=data, text=with_status(call, describe_commit(made)))


def describe_result(result: Evidence) -> str:
    if not result.green:
        return checks.describe_failure(result)
    unchanged = "its paths are unchanged" if result.paths else "unchanged"
    cost = f"{unchanged} since its last run" if result.reused else f"{result.seconds:.1f} s"
    return f"Check {describe_evidence(result)} ({cost})."


def describe_nested(paths: list[str]) -> str | None:
    return f"Checked, but in no commit: {some_of(paths, 20)}. {NESTED_HINT}" if paths else None
