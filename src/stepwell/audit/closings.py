"""Checks the `closed` record of one task or phase against this clone's check results, without git history."""

from __future__ import annotations

from stepwell.model import closing as rules
from stepwell.model.config import Config
from stepwell.model.errors import BadFile
from stepwell.model.finding import ALARM, Finding
from stepwell.model.phase import Phase
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.records import history, task_files
from stepwell.store.state import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def flaw_in(record: Task | Phase, closing: Any, config: Config | None) -> Finding | None:
    """The alarm that the record raises by itself, if any. `config` is the one that it was closed under, where known."""
    is_issue = bool(config and isinstance(record, Task) and record.severity in config.issues.tracked)
    if reason := rules.missing_evidence(closing, is_issue=is_issue):
        return without_evidence(record, reason)
    lacking = [] if rules.result_of(closing) == "imported" else rules.missing_approvals(closing)
    return without_approval(record, [f"gate {gate} was passed without approval" for gate in lacking])


def without_approval(record: Task | Phase, lacks: list[str]) -> Finding | None:
    if not lacks:
        return None
    return Finding(
        type="gate-without-approval",
        level=ALARM,
        expected=f"a person's approval at each gate of {name_of(record)}",
        actual="; ".join(lacks),
        fix=reopening(record),
        path=record.path,
    )


def without_evidence(record: Task | Phase, reason: str) -> Finding:
    return Finding(
        type="closed-without-evidence",
        level=ALARM,
        expected=f"{name_of(record)} closed by Stepwell, with evidence",
        actual=reason,
        fix=reopening(record),
        path=record.path,
    )


def was_red(project: Project, closing: dict[str, Any]) -> str | None:
    """A check that the closing calls green, although here it had only ever been red on that content."""
    for check in rules.entries(closing, "checks"):
        failures = _failures(project, check, closing)
        if check.get("result") == "green" and failures and all(failures):
            return f"check `{check.get('name')}` is recorded as green, but was red here on that content: {failures[-1]}"
    return None


def judge_uncommitted(project: Project, record: Task | Phase) -> Finding | None:
    """Stepwell commits what it closes, so a closing that no commit has must have its evidence in this clone."""
    try:
        closing = task_files.read_page(project.layout, record.path).closing
    except (BadFile, FileNotFoundError):
        return None
    if closing == history.closing_at(project.git, "HEAD", record.path):
        return None
    if flaw := flaw_in(record, closing, project.config):
        return flaw
    checks = rules.entries(closing, "checks")
    if all(None in _failures(project, check, closing) for check in checks) and (checks or not project.config.checks):
        return None
    # Such as after `git reset`, or a checkout of the file from another branch.
    sought = (f"-S{closing['work']}", "--", f":(literal){record.path}")
    if project.git.ask("log", "-1", "--format=%h", "--all", "--reflog", *sought):
        return None
    reason = was_red(project, closing) or "no commit has this closing, and no run of the checks here made it"
    return without_evidence(record, reason)


def name_of(record: Task | Phase) -> str:
    return f"task {record.ref}" if isinstance(record, Task) else f"phase {record.number}"


def reopening(record: Task | Phase) -> str:
    return f"stepwell reopen {record.id}" if isinstance(record, Task) else f"stepwell validate --reopen {record.number}"


def _failures(project: Project, check: dict[str, Any], closing: dict[str, Any]) -> list[str | None]:
    runs = evidence.all_for(project, str(check.get("command")), str(check.get("covered") or closing.get("work")))
    # A later red run says nothing: another machine may have closed it.
    closed_at = str(closing.get("at") or "9")[:19]
    return [run.failure for run in runs if run.failure is None or run.at[:19] <= closed_at]
