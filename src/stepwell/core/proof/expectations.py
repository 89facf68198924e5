"""Changed expectations: the old version of a changed, renamed or removed test fails on the new code."""

from __future__ import annotations

from stepwell.core.proof.outcomes import Test
from stepwell.core.proof.suite import Suite, Tests
from stepwell.core.proof.touched_tests import Touched
from stepwell.model.text import some_of

_PURPOSE = "with the old tests on the new code"


def broken(suite: Suite, touched: Touched) -> list[str]:
    """Those that were themselves rewritten come first."""
    start, change = suite.start, suite.change
    if start is None:
        return []
    chosen = touched.directly | touched.indirectly
    tests = {name: test for name, test in start.tests.items() if name in chosen and test.executed}
    # A test file may have been written ahead of its code, to be met as it stood.
    ahead = [path for path in start.unloadable if path in change.old and suite.is_test(path)]
    tests |= {path: Test(file=path, name="", failed=1) for path in ahead}
    gone = {name for name, test in tests.items() if _went_with_its_code(suite, test)}
    tests = {name: test for name, test in tests.items() if name not in gone}
    if edited := sorted(gone & touched.moved):
        names = some_of(edited, 3)
        suite.unknown.append(f"{names} moved to another source file and changed, so the old version cannot be run")
        gone -= touched.moved
    if not tests:
        return sorted(gone)
    tree = change.old_tests_on_new_code(suite.is_test)
    if tree == change.start:  # only tests changed, so the answer is known
        failing = [name for name, test in tests.items() if test.failed]
    else:
        failing = suite.failing_on(tree, tests, _PURPOSE)
    broke = gone | _for_the_codes_sake(suite, {name: tests[name] for name in failing})
    return sorted(broke, key=lambda name: (name not in touched.directly, name))


def _went_with_its_code(suite: Suite, test: Test) -> bool:
    """Inline tests cannot be run without the source file that held them."""
    is_inline = test.file.endswith(".rs") and test.file in suite.change.old and not suite.is_test(test.file)
    return is_inline and test.file in suite.change.renames


def _for_the_codes_sake(suite: Suite, failing: Tests) -> set[str]:
    """Less those that fail in any scratch worktree: that is, on the code with which they pass in the checkout."""
    assert suite.now
    were_green = {name: test for name, test in failing.items() if test.is_green}
    made_green = {
        name: test
        for name, test in suite.now.tests.items()
        if test.is_green and name not in were_green and (name in failing or test.file in failing)
    }
    confirmed = {
        *suite.confirmed_on(suite.change.start, were_green, "on the starting code"),
        *suite.confirmed_on(suite.change.end, made_green, "with the change"),
    }
    stranded = {name: test for name, test in (were_green | made_green).items() if name not in confirmed}
    if stranded:
        names = some_of(sorted(stranded), 3)
        suite.unknown.append(f"{names} cannot pass in a scratch worktree, so the old version shows nothing")
    return set(failing) - set(stranded) - {test.file for test in stranded.values()}
