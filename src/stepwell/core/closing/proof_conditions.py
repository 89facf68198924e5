"""The conditions that ask whether a task was done, beyond green checks. See docs/reference/proof.md."""

from __future__ import annotations

from stepwell.core import acceptance, approvals, check_paths, checks, task_patch
from stepwell.core.closing.operation import Verdict
from stepwell.core.closing.task import DoneClosing, TaskClosing
from stepwell.model.gate import Gate
from stepwell.model.proof import MOST_NAMES, Flag
from stepwell.model.text import some_of
from stepwell.store.layout import is_under
from stepwell.store.state import evidence

_OWE_PROOF = ("feat", "fix")


def issue_has_a_test(closing: DoneClosing) -> Verdict:
    regression = closing.regression
    if regression.is_due:
        regression.find_test(closing.content)
    elif regression.is_owed:
        closing.checks.append(regression.check)  # to be waived
    return None


def regression_test_is_green(closing: DoneClosing) -> Verdict:
    if closing.regression.is_due:
        closing.results.append(closing.regression.run_here(closing.prover, closing.progress))
        checks.require_green(closing.results, closing.red_hint)
    return None


def tests_are_kept(closing: TaskClosing) -> Verdict:
    if not closing.results:
        return None
    prover = closing.prover
    if not (closing.actor.in_agent and closing.project.config.tasks.guard_tests):
        # Nobody is asked, but a reviewer is told where that costs no run of its own.
        if prover.changes_tests and all(suite.now for suite in prover.suites):
            closing.remarks += prover.on_lost_tests
        return None
    closing.remarks += prover.on_lost_tests
    if not prover.losses:
        return None
    return Gate(
        kind="removed-tests",
        target=closing.task.id,
        subject=approvals.digest(*prover.losses),
        context=" ".join(prover.losses),
        question=f"Close task {closing.task.ref} with fewer tests?",
        covers="work",
        seen=closing.content.work,
        recommendation="Approve only if what those tests covered is gone too, or is tested elsewhere.",
    )


def regression_is_proven(closing: DoneClosing) -> Verdict:
    if closing.regression.is_due:
        closing.results[-1] = closing.regression.prove(closing.content, closing.runs)
        closing.facts["regression"] = closing.regression.record
    return None


def change_is_proven(closing: DoneClosing) -> Verdict:
    prover, kind = closing.prover, closing.commit_type
    is_owed = _owes_proof(closing)
    commands = acceptance.proving(closing.checks, closing.baseline)
    by, causes = prover.by_commands(
        [pair for pair in closing.checked() if pair[0] in commands], is_for_code=kind in _OWE_PROOF
    )
    if closing.regression.by:
        by += closing.regression.by
    elif is_owed or prover.changes_tests:
        tests, why_not = prover.by_tests()
        by, causes = [*tests, *by], [*why_not, *causes]
    closing.proven_by = by
    if not by and kind not in _OWE_PROOF and prover.changed_source and closing.baseline.type != kind:
        source = some_of(prover.changed_source, 3)
        closing.remarks.append(f"It changes {source} as a `{kind}`, a type that it did not have before its start.")
    if by or not is_owed:
        return None
    cause = "; ".join(dict.fromkeys(filter(None, causes)))
    if not prover.change.old:
        cause = "its change is not known" if closing.is_repair else "no code has changed since the start"
    elif not (prover.changed_source or closing.baseline.type):
        fitting = "test" if prover.changes_tests else "docs"
        cause += f"; no source changed, so `done --type {fitting}` may fit better"
    if earlier := _edited_earlier(closing):
        cause += f"; edits to {some_of(earlier, 3)} from before the start count only with `done --include PATH`"
    if any(acceptance.is_acceptance(check) and check not in commands for check in closing.checks):
        cause += "; an acceptance command that was added after the start proves nothing"
    return [
        Flag(
            kind="unproven",
            detail=f"No test or acceptance command fails without the change and passes with it: {cause}.",
        )
    ]


def expectations_are_kept(closing: DoneClosing) -> Verdict:
    if not (names := closing.prover.broken_expectations()):
        return None
    detail = f"The old version of these tests fails on the new code: {some_of(names, MOST_NAMES)}."
    return [Flag(kind="expectation-changed", detail=detail)]


def earlier_edits_are_named(closing: DoneClosing) -> Verdict:
    """They go into the commit with their file, but belong to the starting code, so no guard has seen them."""
    if closing.results and (earlier := _edited_earlier(closing)):
        paths = some_of(earlier, 3)
        closing.remarks.append(f"It commits edits to {paths} from before its start, which the proof does not cover.")
    return None


def uncovered_changes_are_named(closing: DoneClosing) -> Verdict:
    """Where every check has `paths`, green says nothing of a change outside them."""
    change = closing.prover.change if closing.results and all(check.paths for check in closing.checks) else None
    if change and (paths := check_paths.uncovered(closing.project, closing.checks, change.start, change.end)):
        closing.remarks.append(f"No check's `paths` cover {some_of(paths, 3)}.")
    return None


def checks_are_steady(closing: DoneClosing) -> Verdict:
    flags = []
    for result in closing.results:
        # Evidence for some paths outlives many tasks, and one red run must not flag them all.
        runs = evidence.all_for(closing.project, result.command, result.work, closing.task.id if result.paths else None)
        if red := [run for run in runs if not run.green]:
            detail = f"Check `{result.name}` failed on these same files ({red[-1].failure}), and passed when run again."
            flags.append(Flag(kind="flaky", detail=detail))
    return flags


def tests_are_known(closing: DoneClosing) -> Verdict:
    prover = closing.prover
    return [Flag(kind="tests-unknown", detail=cause) for cause in prover.unknown()] if prover.change.old else None


def flags_are_allowed(closing: DoneClosing) -> Verdict:
    flags = [flag for flag in closing.flags if flag.kind in _required(closing)]
    if not flags:
        return None
    kinds, change = sorted({flag.kind for flag in flags}), closing.prover.change
    return Gate(
        kind="proof",
        target=closing.task.id,
        subject=approvals.digest(*kinds, task_patch.between(closing.project, change.start, change.end)),
        context=" ".join(f"Flag `{flag.kind}`: {flag.detail} To clear it: {flag.way_to_clear}" for flag in flags),
        question=f"Close task {closing.task.ref} although it is flagged {', '.join(kinds)}?",
        covers="work",
        seen=closing.content.work,
        recommendation="Read the change first. You are asked because `[proof] require` lists these flags.",
    )


def _edited_earlier(closing: DoneClosing) -> list[str]:
    """The task's files that were already dirty at its start."""
    earlier = (path for path in closing.prover.change.old if path in closing.baseline.dirty)
    return [path for path in earlier if not any(is_under(path, each) for each in closing.include)]


def _required(closing: DoneClosing) -> set[str]:
    """The kinds of flag that this caller cannot close with."""
    return {*closing.baseline.require, *closing.project.config.proof.require} if closing.actor.in_agent else set()


def _owes_proof(closing: DoneClosing) -> bool:
    """The type is a claim that the agent can type. Under `require`, only one from before the start is believed."""
    planned = closing.baseline.type
    if closing.commit_type in _OWE_PROOF or planned in _OWE_PROOF:
        return True
    return "unproven" in _required(closing) and not planned and bool(closing.is_repair or closing.prover.changed_source)
