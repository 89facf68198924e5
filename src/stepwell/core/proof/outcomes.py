"""What became of each test in one run of a check."""

from __future__ import annotations

from stepwell.model.record import Record


class Test(Record):
    """One test function. Its cases, one for each parameter, are counted. Subtests are not cases."""

    file: str  # from the repository's root; empty where the runner does not say
    name: str  # with its classes, suites or modules, joined by `::`
    passed: int = 0
    failed: int = 0
    skipped: int = 0  # an expected failure is skipped

    @property
    def executed(self) -> int:
        return self.passed + self.failed

    @property
    def is_green(self) -> bool:
        return self.passed > 0 and not self.failed


class Outcomes(Record):
    tests: dict[str, Test] = {}  # by id, such as `tests/test_shop.py::test_discount`; the same in every worktree
    unloadable: dict[str, str] = {}  # each file, package or crate that could not be imported or built, and why

    @property
    def executed(self) -> int:
        return sum(test.executed for test in self.tests.values())

    @property
    def failing(self) -> list[str]:
        return [name for name, test in self.tests.items() if test.failed]
