"""What `cargo test` prints: the test programs that it runs, their tests, and the compiler's errors."""

from __future__ import annotations

import re

from stepwell.core.proof.runners.base import Unreadable
from stepwell.core.proof.testcount import without_colour
from stepwell.model.lazy_pattern import lazy_pattern

_RUNNING = lazy_pattern(
    r" +Running (?:(?:unittests )?(.+\.rs) \((.+)\)$|`(?:.* )?'?(/[^`']*/deps/[\w-]+-[0-9a-f]{16}))"
)
_BEGINS = lazy_pattern(r"running \d+ tests?$")
_TEST = lazy_pattern(r"test (\S+|.+? - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\.(?: (ignored))?")
_SUMMARY = lazy_pattern(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_COLOUR_RESET = lazy_pattern(r"\x1b\(B|\x0f")


class Program:
    """One run of a test program. Tests may print in the middle of its lines, so failures come from its last list."""

    def __init__(self, source: str, path: str) -> None:
        self.source, self.path = source, path
        self.summary: tuple[int, ...] | None = None
        self._tests: dict[str, str] = {}
        self._listed: list[str] | None = None  # after a heading `failures:`
        self._in_details = False

    def hear(self, line: str) -> None:
        if line in ("failures:", "successes:"):
            self._in_details = True
            self._listed = [] if line == "failures:" else None
        elif summary := _SUMMARY.match(line):
            passed, failed, ignored = map(int, summary.groups())
            if passed + failed + ignored == len(self._tests):  # or else a test printed it
                self.summary = (passed, failed, ignored)
        elif self._listed is not None and line.startswith("    "):
            self._listed.append(line.strip())
        elif not self._in_details and (test := _TEST.search(line)):
            self._tests[test[1]] = "skipped" if test[2] else "passed"

    def outcomes(self) -> dict[str, str]:
        failed = [name for name in self._listed or () if name in self._tests]
        outcomes = {**self._tests, **dict.fromkeys(failed, "failed")}
        if self.summary != tuple(map([*outcomes.values()].count, ("passed", "failed", "skipped"))):
            raise Unreadable(f"the tests of {self.source or 'a crate'} ended early, or printed over their results")
        return outcomes


class Output:
    def __init__(self) -> None:
        self.programs: list[Program] = []
        self.errors: dict[str, str] = {}  # the first in each file
        self.first_error = self.compile_error = ""
        self._error = ""
        self._next = ("", "")

    def hear(self, line: str) -> None:
        line = _COLOUR_RESET.sub("", without_colour(line)).rstrip()
        if self.programs and self.programs[-1].summary is None:
            self.programs[-1].hear(line)
        elif running := _RUNNING.match(line):
            self._next = (running[1] or "", running[2] or running[3])
        elif _BEGINS.match(line):
            self.programs.append(Program(*self._next))
        elif line.startswith("error"):
            self._error, self.first_error = line, self.first_error or line
            if line.startswith("error: could not compile"):
                self.compile_error = line
        elif self._error and (place := re.match(r" *--> (.+):\d+:\d+$", line)):
            self.errors.setdefault(place[1], self._error)
        else:
            self._error = ""
