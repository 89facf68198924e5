"""The events of `go test -json`: the outcomes in them, and the text that they stand for."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable

from stepwell.model.lazy_pattern import lazy_pattern

_OUTCOMES = {"run": "failed", "pass": "passed", "fail": "failed", "skip": "skipped"}  # until a test ends, it has failed
_FRAME = lazy_pattern(r"=== (?:RUN|PAUSE|CONT|NAME) ")
_END = lazy_pattern(r".--- (PASS|SKIP): (\S+) \([\d.]+s\)$")  # no event, if the test printed without a newline
_VERDICT = lazy_pattern(r"(?:ok  |FAIL|\?   )\t|\t\S+\t+coverage: ")
_OLD_BUILD_FAILURE = lazy_pattern(rb"FAIL\t(\S+) \[((?:build|setup) failed)\]")  # before Go 1.24, this is no event


class Package:
    def __init__(self) -> None:
        self.tests: dict[str, list[str]] = defaultdict(list)  # an outcome for each time that it ran
        self.output: list[tuple[str, str]] = []  # with the test that printed it
        self.failed = False
        self.why = ""

    def outcomes(self) -> list[tuple[str, str]]:
        """Subtests are not tests, but one that is skipped counts as a skipped case of its test."""
        parents = {name[: slash.start()] for name in self.tests for slash in re.finditer("/", name)}
        parts: dict[str, list[str]] = defaultdict(list)
        for name, seen in self.tests.items():
            if "/" in name and (name not in parents or seen[-1] == "skipped"):
                parts[name.partition("/")[0]].append(seen[-1])
        found = []
        for name, seen in self.tests.items():
            if "/" not in name:
                outcome = "failed" if "failed" in seen else seen[-1]
                if outcome != "passed" or set(parts[name]) != {"skipped"}:
                    found.append((name, outcome))
                found += [(name, "skipped")] * parts[name].count("skipped")
        return found

    def plain_output(self) -> str:
        """Without -v, go prints one line for a package that passed, and otherwise what its failed tests said."""
        if not self.failed:
            return "".join(text for test, text in self.output if not test and _VERDICT.match(text))
        shown = (text for test, text in self.output if not test or "failed" in self.tests.get(test, ["failed"]))
        return "".join(text for text in shown if not _FRAME.match(text))


class Events:
    def __init__(self, show: Callable[[bytes], None], *, as_json: bool, verbose: bool) -> None:
        self.packages: dict[str, Package] = defaultdict(Package)
        self._show, self._as_json, self._verbose = show, as_json, verbose
        self._build_errors: dict[str, str] = {}

    def hear(self, line: bytes) -> None:
        try:
            event = json.loads(line)
            action = event["Action"]
        except (ValueError, KeyError, TypeError):
            if failure := _OLD_BUILD_FAILURE.match(line):
                package = self.packages[failure[1].decode()]
                package.failed, package.why = True, failure[2].decode()
            self._show(line)
            return
        if self._as_json:
            self._show(line)
        text, test = event.get("Output", ""), event.get("Test", "")
        if action == "build-output":
            self._print(text)
            if not text.startswith("#"):
                self._build_errors.setdefault(event["ImportPath"], text)
        elif "Package" in event:
            package = self.packages[event["Package"]]
            if action == "output":
                package.output.append((test, text))
                package.why = package.why or text
                if (end := _END.search(text)) and package.tests.get(end[2]):
                    package.tests[end[2]][-1] = _OUTCOMES[end[1].lower()]
            elif not test and action in ("pass", "fail", "skip"):
                package.failed = action == "fail"
                package.why = self._build_errors.get(event.get("FailedBuild", ""), package.why)
                self._print("".join(text for _, text in package.output) if self._verbose else package.plain_output())
                package.output.clear()
            elif action in _OUTCOMES and not test.startswith("Benchmark"):
                seen = package.tests[test]
                seen[len(seen) - (action != "run") :] = [_OUTCOMES[action]]

    def _print(self, text: str) -> None:
        if not self._as_json:
            self._show(text.encode(errors="replace"))
