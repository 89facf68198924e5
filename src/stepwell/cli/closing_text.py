"""What is printed about checks that have run, and about a task that has closed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stepwell.audit import drift_commits
from stepwell.cli.base import Call, Reply, lines
from stepwell.cli.continuity import with_status
from stepwell.cli.records import describe_commit
from stepwell.core import checks
from stepwell.core.content import NESTED_HINT
from stepwell.model.evidence import Evidence
from stepwell.model.proof import proof_of
from stepwell.model.text import some_of
from stepwell.status.display import describe_evidence
from stepwell.status.proof_text import closing_lines, proof_json
from stepwell.store.layout import CONFIG
from stepwell.store.records.task_files import read_page

if TYPE_CHECKING:
    from stepwell.core.closing.done import Closed

NO_CHECKS = f"No check is configured; add one under [checks] in {CONFIG}."


def report_closed(call: Call, closed: Closed) -> Reply:
    task, commit = closed.task, closed.commit
    if commit and closed.began_on:
        drift_commits.pass_over(call.project, closed.began_on, commit.hash)
    closing = read_page(call.project.layout, task.path).closing
    text = lines(
        *map(describe_result, closed.evidence),
        f"Task {task.ref} is done: {task.result}." + (f" {NO_CHECKS}" if task.result == "unverified" else ""),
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


def describe_result(result: Evidence) -> str:
    if not result.green:
        return checks.describe_failure(result)
    unchanged = "its paths are unchanged" if result.paths else "unchanged"
    cost = f"{unchanged} since its last run" if result.reused else f"{result.seconds:.1f} s"
    return f"Check {describe_evidence(result)} ({cost})."


def describe_nested(paths: list[str]) -> str | None:
    return f"Checked, but in no commit: {some_of(paths, 20)}. {NESTED_HINT}" if paths else None
