"""What can be shown about a task's change, once its checks are green. Nothing runs until it is asked for."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from stepwell.core import checks
from stepwell.core.proof import kept_tests, test_files
from stepwell.core.proof.change import Change
from stepwell.core.proof.extra_runs import ExtraRuns, NotRun
from stepwell.core.proof.outcomes import Outcomes
from stepwell.core.proof.suite import Suite
from stepwell.model.config import Check
from stepwell.model.evidence import Evidence
from stepwell.model.proof import MOST_NAMES
from stepwell.model.text import some_of

if TYPE_CHECKING:
    from stepwell.core.proof.touched_tests import Touched

_PROSE = re.compile(
    r"(?i)\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg)$|^docs?/|(?:^|/)(?:readme|license|changelog|changes|authors)(?:\.txt)?$"
)
Found = TypeVar("Found")


class Prover:
    def __init__(self, change: Change, runs: ExtraRuns, checked: list[tuple[Check, Evidence]]) -> None:
        self.change, self.runs = change, runs
        self.suites = [Suite(*pair, change, runs) for pair in checked if _runs_tests(change, *pair)]
        self._touched: dict[str, Touched] = {}
        self._unknown: list[str] = []

    @cached_property
    def changed_source(self) -> list[str]:
        return [path for path in self.change.old if not (self._is_test(path) or _PROSE.search(path))]

    @cached_property
    def changes_tests(self) -> bool:
        return any(self._is_test(path) or path.endswith(".rs") for path in self.change.old)

    @cached_property
    def losses(self) -> list[str]:
        return kept_tests.losses(self.change, self.suites) if self.change.old else []

    @cached_property
    def on_lost_tests(self) -> list[str]:
        """The losses, and what a reviewer should know besides."""
        silenced = kept_tests.silenced(self.change, self.suites)
        said = f"Tests that failed at the start no longer run: {some_of(silenced, MOST_NAMES)}."
        return [*self.losses, said] if silenced else self.losses

    def by_tests(self) -> tuple[list[str], list[str]]:
        """The tests that prove the change, and otherwise why none does."""
        by, causes = [], []
        for suite in self._with_outcomes():
            from stepwell.core.proof.red_before import by_tests

            attempt = self._ask(suite, by_tests)
            by += attempt.by if attempt else []
            causes.append(attempt.why_not if attempt else "its tests could not be run on the starting code")
        if not self._with_outcomes():
            causes.append("the checks do not report a result for each test" if self.suites else "no check runs tests")
        return list(dict.fromkeys(by)), causes

    def by_commands(self, commands: list[tuple[Check, Evidence]], *, is_for_code: bool) -> tuple[list[str], list[str]]:
        """The same of acceptance commands. They get the new tests, or a command that names one would always prove."""
        if not commands:
            return [], []
        from stepwell.core.proof.red_before import by_command

        old = self.change.new_tests_on_old_code(self._is_test)
        if old == self.change.end:
            if is_for_code:
                return [], ["only tests changed"]
            old = self.change.start
        by, causes = [], []
        for check, result in commands:
            try:
                attempt = by_command(check, result, self.change, old, self.runs)
            except NotRun as cause:
                self._unknown.append(f"Check `{check.name}`: {cause}.")
                causes.append(f"{check.name} could not be run on the starting code")
            else:
                by += attempt.by
                causes.append(attempt.why_not)
        return by, causes

    def broken_expectations(self) -> list[str]:
        names: list[str] = []
        for suite in self._with_outcomes() if self.changes_tests else ():
            from stepwell.core.proof.expectations import broken

            names += self._ask(suite, broken) or []
        return list(dict.fromkeys(names))

    def unknown(self) -> list[str]:
        """What could not be shown so far, and why."""
        of_suites = [
            f"Check `{suite.check.name}`: {'; '.join(dict.fromkeys(suite.unknown))}."
            for suite in self.suites
            if suite.unknown
        ]
        return [*of_suites, *self._unknown]

    def remarks(self) -> list[str]:
        return [remark for suite in self.suites for remark in suite.remarks]

    def _with_outcomes(self) -> list[Suite]:
        return [suite for suite in self.suites if suite.now]

    def _is_test(self, path: str) -> bool:
        return test_files.belongs_to_tests(path) or any(suite.is_test(path) for suite in self._with_outcomes())

    def _ask(self, suite: Suite, question: Callable[[Suite, Touched], Found]) -> Found | None:
        from stepwell.core.proof.touched_tests import Touched

        if suite.check.name not in self._touched:
            self._touched[suite.check.name] = Touched(suite)
        try:
            return question(suite, self._touched[suite.check.name])
        except NotRun as cause:
            suite.unknown.append(str(cause))
            return None


def _runs_tests(change: Change, check: Check, result: Evidence) -> bool:
    """A linter does not."""
    if check.needs_tests or check.junit or result.tests is not None:
        return True
    return isinstance(checks.outcomes_of(change.project, result), Outcomes)
