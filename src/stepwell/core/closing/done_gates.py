"""The ways of weakening a task's checks, each of which needs a person's approval."""

from __future__ import annotations

from stepwell.core import approvals
from stepwell.core.content import Content
from stepwell.core.proof.testcount import is_test_file
from stepwell.core.subjects import describe_checks
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.config import Check
from stepwell.model.errors import WrongUsage
from stepwell.model.evidence import Evidence
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.store.project import Project
from stepwell.store.state import evidence


def checks_to_run(project: Project, actor: Actor, task: Task, baseline: Baseline) -> list[Check]:
    """The baseline's checks, or the config's once a person has approved the difference."""
    then, now = describe_checks(baseline.checks), describe_checks(project.config.checks)
    if then != now:
        gate = Gate(
            kind="changed-checks",
            target=task.id,
            subject=approvals.digest(then, now),
            context=f"The checks changed after the task started. They were: {then}. They are now: {now}.",
            question=f"Close task {task.ref} on the new checks?",
            covers="checks",
            recommendation="Reject unless the new checks are at least as strict, or you asked for the change.",
        )
        approvals.require(project, actor, gate)
    return project.config.checks


def without_waived(checks: list[Check], waived: list[str]) -> list[Check]:
    names = [check.name for check in checks]
    for name in waived:
        if name not in names:
            raise WrongUsage(f"There is no check `{name}` to waive.", f"The checks are: {', '.join(names) or 'none'}.")
    return [check for check in checks if check.name not in waived]


def require_waivers(
    project: Project, actor: Actor, task: Task, waived: list[str], reason: str, content: Content
) -> None:
    if waived:
        names = ", ".join(sorted(set(waived)))
        gate = Gate(
            kind="waiver",
            target=task.id,
            subject=approvals.digest(names, content.work),
            context=f"The reason given: {reason}",
            question=f"Close task {task.ref} without the check {names}?",
            covers="work",
            seen=content.work,
            recommendation="Reject if the check can be made to pass; a waiver stays in the task's record.",
        )
        approvals.require(project, actor, gate)


def waived_records(checks: list[Check], waived: list[str], reason: str | None) -> list[dict[str, object]]:
    return [
        {"name": check.name, "command": check.command, "result": "waived", "reason": reason}
        for check in checks
        if check.name in waived
    ]


def require_tests_kept(
    project: Project, actor: Actor, task: Task, baseline: Baseline, results: list[Evidence], content: Content
) -> None:
    """Checks also turn green when an agent deletes or skips the tests that fail."""
    if not (actor.in_agent and project.config.tasks.guard_tests and results):
        return
    losses = []
    deleted = project.git.ask(
        "diff-tree", "-r", "-z", "-M", "--name-only", "--diff-filter=D", baseline.work, content.work
    )
    if gone := [path for path in (deleted or "").split("\0") if is_test_file(path)]:
        losses.append(f"Test files were deleted: {some_of(gone)}.")
    for result in results:
        before = evidence.latest_for(project, result.command, baseline.work)
        if before and before.tests and result.tests is not None and result.tests < before.tests:
            losses.append(f"Check `{result.name}` executed {result.tests} tests, and {before.tests} at the start.")
    if losses:
        gate = Gate(
            kind="removed-tests",
            target=task.id,
            subject=approvals.digest(*losses, *gone),
            context=" ".join(losses),
            question=f"Close task {task.ref} with fewer tests?",
            covers="work",
            seen=content.work,
            recommendation="Approve only if what those tests covered is gone too, or is tested elsewhere.",
        )
        approvals.require(project, actor, gate)
