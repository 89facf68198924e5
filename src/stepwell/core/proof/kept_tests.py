"""Checks also turn green when the tests that fail are skipped, deselected or dropped. Renaming or moving is fine."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict

from stepwell.core.proof.change import Change
from stepwell.core.proof.outcomes import Test
from stepwell.core.proof.suite import Suite, Tests
from stepwell.core.proof.test_files import is_named_as_a_test, is_test_file
from stepwell.model.proof import MOST_NAMES
from stepwell.model.text import counted, some_of


def losses(change: Change, suites: list[Suite]) -> list[str]:
    """A sentence for each way in which fewer tests guard the code than at the start."""
    then, now = _then_and_now(suites)
    found = []
    if gone := _deleted_files(change, then, now):
        found.append(f"Test files were deleted: {some_of(gone, MOST_NAMES)}.")
    if skipped := _skipped(then, now):
        found.append(f"Tests that passed at the start are now skipped: {some_of(skipped, MOST_NAMES)}.")
    if deselected := _deselected(change, then, now):
        found.append(f"Tests that passed at the start are written, but not run: {some_of(deselected, MOST_NAMES)}.")
    return [*found, *_fewer(suites, then, now, named={*skipped, *deselected})]


def silenced(change: Change, suites: list[Suite]) -> list[str]:
    """The tests that failed at the start and no longer execute, though nobody touched their file."""
    then, now = _then_and_now(suites)
    return [
        name
        for name, test in then.items()
        if test.failed and test.file and test.file not in change.old and not (name in now and now[name].executed)
        if test.failed > test.errors or name in now  # an error outside any test has a name only while it lasts
    ]


def _then_and_now(suites: list[Suite]) -> tuple[Tests, Tests]:
    then = _merged([suite.start.tests for suite in suites if suite.now and suite.start])
    return then, _merged([suite.now.tests for suite in suites if suite.now])


def _merged(each_check: list[Tests]) -> Tests:
    """A test that any check executes is executed."""
    merged: Tests = {}
    for tests in each_check:
        merged |= {name: test for name, test in tests.items() if name not in merged or test.executed}
    return merged


def _own_names(tests: Tests) -> dict[str, str]:
    from stepwell.core.proof.test_source import own_name

    return {name: own_name(test.name) for name, test in tests.items()}


def _skipped(then: Tests, now: Tests) -> list[str]:
    if not then:
        return []
    arrived = {name: test for name, test in now.items() if name not in then}
    moved_and_skipped = {own for name, own in _own_names(arrived).items() if not now[name].executed}
    moved_and_skipped -= {own for name, own in _own_names(arrived).items() if now[name].executed}
    return [
        name
        for name, own in _own_names(then).items()
        if then[name].is_green and (_skips_more(then[name], now[name]) if name in now else own in moved_and_skipped)
    ]


def _skips_more(then: Test, now: Test) -> bool:
    """The whole test, or a case that used to execute. A new case that is skipped takes nothing away."""
    return not now.executed or (now.executed < then.executed and now.skipped > then.skipped)


def _deselected(change: Change, then: Tests, now: Tests) -> list[str]:
    missing = {name: test for name, test in then.items() if test.is_green and test.file and name not in now}
    if not missing:
        return []
    from stepwell.core.proof.test_source import body_of, idle_bodies, written_tests

    def listed(tests: Tests) -> dict[str, Counter[str]]:
        of_file: dict[str, Counter[str]] = defaultdict(Counter)
        for name, own in _own_names(tests).items():
            of_file[tests[name].file][own] += 1
        return of_file

    listed_then, listed_now = listed(then), listed(now)
    by_file: dict[str, dict[str, str]] = {}
    for name, own in _own_names(missing).items():
        by_file.setdefault(missing[name].file, {})[name] = own
    found: list[str] = []
    for file, names in by_file.items():
        if file not in change.old and not listed_now[file]:
            found += names
            continue
        old, new = (written_tests(change.text(tree, file), set(names.values())) for tree in (change.start, change.end))
        # A test that is renamed so that it is no test is still written, too.
        idle = idle_bodies(change.text(change.end, file), listed_now[file])
        idle -= idle_bodies(change.text(change.start, file), listed_then[file])
        for name, own in names.items():
            # By numbers, because a renamed class keeps its tests' own names.
            unlisted_then = max(len(old.get(own, ())) - listed_then[file][own], 0)
            is_unlisted = len(new.get(own, ())) - listed_now[file][own] > unlisted_then
            found += [name] * (is_unlisted or any(body_of(text) in idle for text in old.get(own, ())))
    return found


def _deleted_files(change: Change, then: Tests, now: Tests) -> list[str]:
    """A file is not lost when git sees it renamed to another test file, or when any of its tests runs elsewhere."""
    held_tests = {test.file for test in then.values() if test.executed}
    if not any(is_test_file(path) and not change.is_added(path) for path in change.old):
        return []
    running = {test.file for test in now.values() if test.executed}
    gone = []
    for path, new_path in change.renames.items():
        if not is_test_file(path) or new_path in running:
            continue
        if path in held_tests:
            gone += [] if _any_moved(change, path, then, now) else [path]
        elif not (new_path and is_test_file(new_path)) and not _was_a_helper(change, path, then):
            gone.append(path)
    return gone


def _was_a_helper(change: Change, path: str, then: Tests) -> bool:
    """Such as `test/util.js`: it lay among the tests, held none, and one of them imported it."""
    from stepwell.core.proof.test_source import has_titled_tests

    files = sorted({test.file for test in then.values() if test.file})
    if not files or path in files or is_named_as_a_test(path) or has_titled_tests(change.text(change.start, path)):
        return False
    module = posixpath.basename(posixpath.splitext(path)[0].removesuffix("/index"))
    imported = re.compile(rf"""/{re.escape(module)}(?:/index)?(?:\.\w+)?['"]|\bmod {re.escape(module)};""")
    return any(imported.search(change.text(change.start, file)) for file in change.files_that_mention(module, files))


def _any_moved(change: Change, path: str, then: Tests, now: Tests) -> bool:
    from stepwell.core.proof.test_source import body_of, written_tests

    def bodies(tree: str, tests: Tests) -> set[str]:
        names, files = set(_own_names(tests).values()), {test.file for test in tests.values()}
        written = (written_tests(change.text(tree, file), names).values() for file in files if file)
        return {body_of(text) for of_file in written for texts in of_file for text in texts} - {""}

    left = {name: test for name, test in then.items() if test.file == path}
    arrived = {name: test for name, test in now.items() if test.executed and (name not in then or name in left)}
    if set(_own_names(left).values()) & set(_own_names(arrived).values()):
        return True
    return bool(bodies(change.start, left) & bodies(change.end, arrived))


def _fewer(suites: list[Suite], then: Tests, now: Tests, *, named: set[str]) -> list[str]:
    """Over all checks, so that tests can move from one to another."""
    counts = [
        (suite.check.name, suite.result.tests, suite.count_at_start)
        for suite in suites
        if suite.result.tests is not None and suite.count_at_start is not None
    ]
    fewer = [(name, present, earlier) for name, present, earlier in counts if present < (earlier or 0)]
    is_exact = all(suite.now for suite in suites)
    if not fewer or (is_exact and sum(present - (earlier or 0) for _, present, earlier in counts) >= 0):
        return []
    said = [
        f"Check `{name}` executed {counted(present, 'test')}, and {earlier} at the start."
        for name, present, earlier in fewer
    ]
    lost = [name for name, test in then.items() if test.executed > (now[name].executed if name in now else 0)]
    lost = [name for name in lost if name not in named]
    return [*said, f"These are gone, or have fewer cases: {some_of(lost, MOST_NAMES)}."] if lost else said
