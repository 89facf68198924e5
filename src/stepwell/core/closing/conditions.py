"""What must hold for a task to close. To add a condition, write a function and put it in a list at the end."""

from __future__ import annotations

from stepwell.core import acceptance, approvals, commits, task_branch
from stepwell.core.changed_checks import changed_checks_gate
from stepwell.core.closing import proof_conditions as proof
from stepwell.core.closing.operation import Verdict
from stepwell.core.closing.reviewed import change_is_reviewed
from stepwell.core.closing.task import DoneClosing
from stepwell.core.content import NESTED_HINT, has_commits
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.gate import Gate
from stepwell.model.text import some_of
from stepwell.store.layout import is_under
from stepwell.store.state import flow_runs


def no_conflict(closing: DoneClosing) -> Verdict:
    commits.require_no_conflict(closing.content.conflicts)
    return None


def on_its_branch(closing: DoneClosing) -> Verdict:
    """Another branch will do if it has the task's start, unless it plainly has none of the task's work."""
    project, start, request = closing.project, closing.baseline, closing.request
    if not task_branch.is_elsewhere(project, start, closing.content.branch):
        return None
    if not task_branch.has_start(project, start):
        why = f"was started on {start.branch or str(start.head)[:7]}, which this branch does not contain"
    elif start.has_commits or not start.commits:
        return None
    elif closing.own_files() or request.include or request.no_changes:
        closing.remarks.append(f"The task's commits on {start.branch} are not in this branch's history.")
        return None
    else:
        why = f"has commits on {start.branch}, and this branch lacks its work"
    hint = (
        "Switch back, or run `stepwell drift --accept` to finish it here. "
        "For other work on this branch, `stepwell suspend` puts the task aside."
    )
    return Refused("branch-switched", f"Task {closing.task.ref} {why}.", hint)


def something_changed(closing: DoneClosing) -> Verdict:
    project, request, content = closing.project, closing.request, closing.content
    included = commits.changed_under(project, request.include)
    for path in request.include:
        if not any(is_under(each, path) for each in included):
            return WrongUsage(f"`--include {path}` matches no changed file.", "`git status` lists them.")
    is_excused = closing.is_repair or request.no_changes
    if closing.own_files() or included or is_excused or has_commits(project, content, closing.baseline):
        return None
    hint = (
        f"This repository cannot commit the changes inside {some_of(content.nested)}. {NESTED_HINT} "
        if content.nested
        else ""
    )
    hint += "If the task needs no change, say why: `stepwell done --no-changes REASON`."
    if left_out := closing.left_out():
        hint += f" Files changed before the start ({some_of(left_out)}) count with `--include PATH`."
    return Refused("nothing-changed", f"Nothing has changed since task {closing.task.ref} started.", hint)


def workflow_is_settled(closing: DoneClosing) -> Verdict:
    if flow_runs.read_flow(closing.project, closing.task.id):
        from stepwell.core.workflows.advancing import require_settled

        require_settled(closing.project, closing.actor, closing.task)
    return None


def checks_are_unchanged(closing: DoneClosing) -> Verdict:
    return changed_checks_gate(closing.project, closing.task, closing.baseline)


def acceptance_commands_are_kept(closing: DoneClosing) -> Verdict:
    project, task = closing.project, closing.task
    acceptance.remember(project, task, with_history=closing.is_repair)
    lost = closing.lost_commands = acceptance.missing(project, task)
    # What a person left out before the start, and then closes without, is their own decision.
    is_asked = closing.actor.in_agent or any(command in closing.baseline.acceptance_commands for command in lost)
    return acceptance.removal_gate(task, lost, task.acceptance_commands) if lost and is_asked else None


def waivers_name_checks(closing: DoneClosing) -> Verdict:
    names, waive = [check.name for check in closing.checks], closing.request.waive
    for name in waive:
        if name not in names:
            return WrongUsage(f"There is no check `{name}` to waive.", f"The checks are: {', '.join(names) or 'none'}.")
    closing.waived = [check for check in closing.checks if check.name in waive]
    closing.checks = [check for check in closing.checks if check.name not in waive]
    return None


def nothing_is_waived(closing: DoneClosing) -> Verdict:
    if not closing.waived:
        return None
    names, work = ", ".join(sorted({check.name for check in closing.waived})), closing.content.work
    return Gate(
        kind="waiver",
        target=closing.task.id,
        subject=approvals.digest(names, work),
        context=f"The reason given: {closing.request.reason}",
        question=f"Close task {closing.task.ref} without the check {names}?",
        covers="work",
        seen=work,
        recommendation="Reject if the check can be made to pass; a waiver stays in the task's record.",
    )


BEFORE_CHECKS = (
    no_conflict,
    on_its_branch,
    something_changed,
    proof.issue_has_a_test,
    workflow_is_settled,
    checks_are_unchanged,
    acceptance_commands_are_kept,
    waivers_name_checks,
)
AFTER_CHECKS = (
    proof.regression_test_is_green,
    nothing_is_waived,
    proof.tests_are_kept,
    proof.regression_is_proven,
    proof.change_is_proven,
    proof.expectations_are_kept,
    proof.earlier_edits_are_named,
    proof.uncovered_changes_are_named,
    proof.checks_are_steady,
    change_is_reviewed,
    proof.tests_are_known,
    proof.flags_are_allowed,
)
OF_A_PREVIEW = (proof.issue_has_a_test, checks_are_unchanged, acceptance_commands_are_kept, *AFTER_CHECKS)
# A run closes a task with `done` in the agent's worktree, and again on top of the branch's tip.
AFTER_CHECKS_OF_A_LANDING = (proof.tests_are_kept,)
