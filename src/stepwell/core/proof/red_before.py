"""What proves a task: a test or an acceptance command that fails on the starting code and passes on the new."""

from __future__ import annotations

from stepwell.core.proof.change import Change
from stepwell.core.proof.extra_runs import ExtraRuns, without_waiting_for_a_hang
from stepwell.core.proof.suite import Suite, Tests
from stepwell.core.proof.touched_tests import Touched
from stepwell.model.config import Check
from stepwell.model.evidence import Evidence
from stepwell.model.record import Record
from stepwell.model.text import some_of

BEFORE, AFTER = "without the change", "with the change"


class Attempt(Record):
    by: list[str] = []
    why_not: str = ""


def by_tests(suite: Suite, touched: Touched) -> Attempt:
    """The tests that were written or rewritten come first. Those that only rest on something changed may be many."""
    assert suite.now
    green = {name: test for name, test in suite.now.tests.items() if test.is_green and name not in touched.moved}
    nearest = touched.directly | _newly_green(suite, green)
    rings = [nearest, (touched.indirectly | touched.by_additions) - nearest]
    if not suite.can_narrow:
        rings = [rings[0] | rings[1]]
    tried: Tests = {}
    for ring in rings:
        if tests := {name: test for name, test in green.items() if name in ring}:
            tried |= tests
            attempt = _try(suite, tests)
            if attempt.by or attempt.why_not:
                # A build that fails takes every test with it, and those that were written say why.
                return attempt.replace(by=[name for name in attempt.by if name in nearest] or attempt.by)
    if tried:
        return Attempt(why_not=f"the new or changed tests pass without the change too: {some_of(list(tried), 3)}")
    if skipped := touched.directly & suite.now.tests.keys() - touched.moved:
        return Attempt(why_not=f"the new or changed tests are skipped: {some_of(sorted(skipped), 3)}")
    if moved := sorted(touched.moved & suite.now.tests.keys()):
        return Attempt(why_not=f"tests that moved to another source file cannot run without it: {some_of(moved, 3)}")
    return Attempt(why_not="no test that the checks run was added or changed")


def by_command(check: Check, result: Evidence, change: Change, old: str, runs: ExtraRuns) -> Attempt:
    if runs.within_bounds(without_waiting_for_a_hang(check, result.seconds), old, BEFORE).result.green:
        return Attempt(why_not=f"{check.name} passes without the change too")
    if not runs.within_bounds(check, change.end, AFTER, is_control=True).result.green:
        return Attempt(why_not=f"{check.name} passes here, but not in a scratch worktree that holds the same code")
    return Attempt(by=[check.name])


def _newly_green(suite: Suite, green: Tests) -> set[str]:
    """A task may be there to fix a test that was red, or to let one run that was skipped."""
    start = suite.start
    if start is None:
        return set()
    return {name for name in green if (not start.tests[name].is_green if name in start.tests else start.unloadable)}


def _try(suite: Suite, tests: Tests) -> Attempt:
    change = suite.change
    old = change.new_tests_on_old_code(suite.is_test)
    if old == change.end:
        return Attempt(why_not="only tests changed")
    # A test that is written inside a new source file cannot even be built without it.
    inside = {name for name, test in tests.items() if change.is_added(test.file) and not suite.is_test(test.file)}
    others = {name: test for name, test in tests.items() if name not in inside}
    failing = {*inside, *(suite.failing_on(old, others, BEFORE) if others else ())}
    by = suite.confirmed_on(change.end, {name: test for name, test in tests.items() if name in failing}, AFTER)
    if by and not suite.can_narrow:
        suite.remarks.append(
            f"Check `{suite.check.name}` cannot run only some tests, so they passed in your checkout, and were not "
            "repeated in a scratch worktree."
        )
    if stranded := sorted(failing - set(by)):
        cause = f"{some_of(stranded, 3)} passed here, but not in a scratch worktree that holds the same code"
        suite.unknown.append(
            f"{cause}, and lacks ignored files other than dependencies and those from before the start"
        )
        return Attempt(by=by, why_not=cause)
    return Attempt(by=by)
