"""Commands that hold the record against git: `drift`, `validate` and `audit`."""

from __future__ import annotations

import os

import click

from stepwell.audit import repairs
from stepwell.audit.accept_drift import accept, present_drift
from stepwell.audit.commit_range import Audit, audit
from stepwell.audit.flagged_closings import FlagNotice
from stepwell.audit.mass_deletions import without_records
from stepwell.audit.validate import validate
from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.cli.records import describe_commit
from stepwell.core.commits import commit_records
from stepwell.install.wiring_faults import wiring_faults
from stepwell.model.finding import ALARM, ERROR, Finding
from stepwell.model.text import counted, one_line
from stepwell.status.control_blocks import drift_block, snapshot_block, state_block, validate_block
from stepwell.status.overview import read_overview
from stepwell.status.session_facts import read_session_facts
from stepwell.store.layout import find_repository
from stepwell.system.git import Git

_WIDTH, _SHOWN = 1000, 30


@command("drift", examples=("drift", "drift --accept", "drift --verbose"))
@click.option("--accept", "accepting", is_flag=True, help="Accept the present branch, commit and uncommitted changes.")
@click.option("-v", "--verbose", is_flag=True, help="Add the state, snapshot and validate blocks.")
@owner_option
@take_over_option
def show_drift(call: Call, accepting: bool, verbose: bool, take_over: bool) -> Reply:
    """Find where Stepwell's records and git disagree, and say how to fix it.

    A notice says that the repository has changed, such as by new commits. An alarm says that a record is wrong, and
    only an alarm exits with 1. `--accept` dismisses the notices and lets the task in progress continue on another
    branch. It never makes an unchecked task count as done.
    """
    if wipes := _why_no_records():
        text = lines(*(drift_block(finding, _WIDTH) for finding in wipes), _tally(wipes))
        return Reply(data={"findings": [finding.as_dict() for finding in wipes]}, text=text, exit_code=1)
    project = call.project
    accepted = accept(project, call.actor, take_over=take_over) if accepting else None
    findings = present_drift(project)
    data: dict[str, object] = {"findings": [finding.as_dict() for finding in findings]}
    parts = [drift_block(finding, _WIDTH) for finding in findings[:_SHOWN]]
    parts += [f"And {len(findings) - _SHOWN} more: `--json` has them all."] if len(findings) > _SHOWN else []
    if verbose:
        overview = read_overview(project, call.actor)
        session_facts = read_session_facts(project, call.actor, overview.queue, overview.state, overview.git)
        faults = [*validate(project), *wiring_faults(project.layout)]
        parts = [state_block(session_facts), snapshot_block(session_facts), *parts, *map(validate_block, faults)]
    if accepted:
        data |= {"accepted": [finding.as_dict() for finding in accepted.findings], "copy": accepted.copy}
        parts += [f"Accepted {each.type}: {one_line(each.actual)}" for each in accepted.findings]
        parts += [f"What STATE.md held is in {accepted.copy}."] if accepted.copy else []
    return Reply(data=data, text=lines(*parts, _tally(findings) or "No drift."), exit_code=_alarmed(findings))


@command("validate", examples=("validate", "validate --fix", "validate --restore .stepwell/tasks/t1-export.md"))
@click.option("--fix", "fixing", is_flag=True, help="Make the repairs that need no judgement, such as renumbering.")
@click.option("--restore", metavar="PATH", help="Replace an unreadable record from git, keeping a copy of it.")
@click.option("--reopen", metavar="PHASE", help="Reopen a closed phase. Its code and steps stay as they are.")
@click.option("--commit", is_flag=True, help="Commit the records afterwards.")
@owner_option
def validate_records(call: Call, fixing: bool, restore: str | None, reopen: str | None, commit: bool) -> Reply:
    """Check Stepwell's files for errors.

    It looks for files that cannot be read, missing or circular dependencies, duplicate numbers, missing tags and
    missing hooks. It exits with 1 for an error, and with 0 when there are only warnings.
    """
    project, done = call.project, []
    if restore:
        # A repair is printed with its path from the root, and must run from any folder.
        path = restore if os.path.lexists(project.layout.at(restore)) and restore[0] != "/" else call.path(restore)
        done.append(repairs.restore(project, call.actor, os.path.normpath(path)))
        del call.project  # the config may be readable now
        project = call.project
    if reopen:
        done.append(repairs.reopen_phase(project, call.actor, reopen))
    if fixing:
        done += repairs.fix(project, call.actor)
    committed = describe_commit(commit_records(project, "repair the records")) if commit else None
    faults = [*validate(project), *wiring_faults(project.layout)]
    errors = sum(fault.severity == ERROR for fault in faults)
    shown = (
        f"{each.path}:{each.line}: {each.severity}: {each.message} [{each.check}]\n  Fix: {each.fix}" for each in faults
    )
    tally = (
        f"{counted(errors, 'error')}, {counted(len(faults) - errors, 'warning')}."
        if faults
        else "The records are valid."
    )
    return Reply(
        data={"problems": [fault.as_dict() for fault in faults], "fixed": done},
        text=lines(*done, committed, *shown, tally),
        exit_code=int(errors > 0),
    )


@command("audit", examples=("audit", "audit origin/main..HEAD --strict"))
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--strict", is_flag=True, help="Fail on notices too, such as a result that a squash made unconfirmable.")
def audit_commits(call: Call, revisions: str | None, strict: bool) -> Reply:
    """Check commits for tasks that were closed without their checks or approvals.

    It also checks the form of commit messages. It needs only a clone, and is meant for CI. RANGE is as for `git log`.
    The default is every commit since Stepwell was set up or, under pre-commit's pre-push stage, those being pushed. The
    flags of the tasks that they close are listed too, and fail nothing, not even with `--strict`.
    """
    pushed = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    if wipes := _why_no_records():
        report = Audit(commits=len(wipes), findings=wipes)
    else:
        report = audit(call.project, revisions or ("..".join(pushed) if all(pushed) else None))
    findings = sorted(report.findings, key=lambda finding: finding.level != ALARM)
    shown = (
        f"{(each.commit or '')[:12]} {each.level} {each.type}: expected {each.expected}; {each.actual}\n"
        f"  Fix: {each.fix}" + (f"\n  {each.hint}" if each.hint else "")
        for each in findings
    )
    data = {"commits": report.commits, "findings": [finding.as_dict() for finding in findings]}
    summary = f"Audited {counted(report.commits, 'commit')}. {_tally(findings) or 'Nothing found.'}"
    if report.flags:
        data["flags"] = [flag.as_dict() for flag in report.flags]
        summary += f" Besides, {counted(len(report.flags), 'flag')} to read: flags never fail an audit."
    return Reply(
        data=data,
        text=lines(*_flag_lines(report.flags), *shown, summary),
        exit_code=int(bool(findings)) if strict else _alarmed(findings),
    )


def _flag_lines(flags: list[FlagNotice]) -> list[str]:
    shown = [
        one_line(f"{each.commit[:12]} {each.level} {each.kind}: task {each.task} ({each.title}): {each.detail}")
        + (f"\n  To clear it: `stepwell reopen {each.task}`. {each.to_clear}" if each.to_clear else "")
        for each in flags[:_SHOWN]
    ]
    return [*shown, f"And {len(flags) - _SHOWN} more flags: `--json` has them all."] if flags[_SHOWN:] else shown


def _why_no_records() -> list[Finding]:
    """Where a commit has deleted the project, `stepwell init` is the wrong advice."""
    layout = find_repository(os.getcwd())
    return without_records(Git(layout.root)) if layout and not layout.is_initialised else []


def _alarmed(findings: list[Finding]) -> int:
    return int(any(finding.level == ALARM for finding in findings))


def _tally(findings: list[Finding]) -> str:
    alarms = sum(finding.level == ALARM for finding in findings)
    return f"{counted(alarms, 'alarm')}, {counted(len(findings) - alarms, 'notice')}." if findings else ""
