"""What became of each test in one run of a check."""

from __future__ import annotations

import json
import zlib

from stepwell.model.record import Record
from stepwell.model.text import some_of


class Test(Record):
    """One test function. Its cases, one for each parameter, are counted. Subtests are not cases."""

    file: str  # from the repository's root; empty where the runner does not say
    name: str  # with its classes, suites or modules, joined by `::`
    passed: int = 0
    failed: int = 0
    skipped: int = 0  # an expected failure is skipped
    errors: int = 0  # those of the failed cases in which only the set-up or tear-down failed

    @property
    def executed(self) -> int:
        return self.passed + self.failed

    @property
    def is_green(self) -> bool:
        return self.passed > 0 and not self.failed


class Outcomes(Record):
    tests: dict[str, Test] = {}  # by id, such as `tests/test_shop.py::test_discount`; the same in every worktree
    unloadable: dict[str, str] = {}  # each file, package or crate that could not be imported or built, and why
    from_junit: bool = False  # some come from a runner that Stepwell did not reach, and so cannot narrow

    @property
    def executed(self) -> int:
        return sum(test.executed for test in self.tests.values())

    @property
    def failing(self) -> list[str]:
        return [name for name, test in self.tests.items() if test.failed]

    @property
    def failure(self) -> str:
        """What the runner reports as wrong, if anything."""
        if self.unloadable:
            return f"{some_of(list(self.unloadable), 3)} did not load"
        return f"{some_of(self.failing, 3)} failed" if self.failing else ""


class Selection(Record):
    """Some of a check's tests."""

    files: list[str] = []  # every test in these
    tests: list[Test] = []

    def by_file(self) -> dict[str, list[str] | None]:
        """The names of the chosen tests in each file; None for all of them."""
        names: dict[str, list[str]] = {}
        for test in self.tests:
            names.setdefault(test.file, []).append(test.name)
        return {**names, **dict.fromkeys(self.files)}


def pack(outcomes: Outcomes | str) -> bytes:
    """Outcomes, or the cause why there are none, as they are stored."""
    packer = zlib.compressobj()  # piece by piece, since the whole text of a large suite takes much memory
    pieces = (packer.compress(piece.encode()) for piece in json.JSONEncoder(default=vars).iterencode(outcomes))
    return b"".join(filter(None, pieces)) + packer.flush()


def unpack(packed: bytes) -> Outcomes | str:
    stored = json.loads(zlib.decompress(packed))
    if isinstance(stored, str):
        return stored
    tests = {test_id: Test(**fields) for test_id, fields in stored.get("tests", {}).items()}
    return Outcomes(tests=tests, unloadable=stored.get("unloadable", {}), from_junit=stored.get("from_junit", False))
