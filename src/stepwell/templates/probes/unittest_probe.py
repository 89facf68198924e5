"""Reports each test's outcome from unittest's text runner, which Django's uses too, and runs only the chosen tests."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
WORST_FIRST = ("failed", "error", "passed", "skipped")


def attach(module: Any, report_class: Any) -> None:
    run = module.TextTestRunner.run

    def run_watched(runner: Any, test: Any) -> Any:
        report = report_class.take()
        if not report:
            return run(runner, test)
        report.begin()
        if report.selection is not None:
            keep_chosen(test, report)
            runner.failfast = False
        watcher, make_result = Watcher(report, test), runner._makeResult
        runner._makeResult = lambda: watcher.watch(make_result())
        try:
            result = run(runner, test)
        finally:
            del runner._makeResult
        if report.selection is not None:  # running none is an error, but the next runner may have the chosen tests
            result.testsRun = result.testsRun or 1
        watcher.settle()
        report.end()
        return result

    module.TextTestRunner.run = run_watched


def is_suite(test: Any) -> bool:
    return hasattr(test, "__iter__")


def cases_in(test: Any) -> Iterator[Any]:
    if is_suite(test):
        for each in test:
            yield from cases_in(each)
    elif test is not None:
        yield test


def keep_chosen(suite: Any, report: Any) -> None:
    if hasattr(suite, "_tests"):
        suite._tests = [test for test in suite._tests if is_suite(test) or report.wants(*place_of(test))]
        for test in suite._tests:
            keep_chosen(test, report)


def place_of(test: Any) -> tuple[str, str]:
    """Its file and its name. What stands for a module that did not load has no name."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return file_of_unloaded(test._testMethodName), ""
    if hasattr(test, "_dt_test"):
        return os.path.abspath(test._dt_test.filename or ""), test._dt_test.name
    owner = getattr(test, "_testFunc", kind)
    path = getattr(sys.modules.get(owner.__module__), "__file__", None)
    name = f"{kind.__name__}::{getattr(test, '_testMethodName', test)}" if owner is kind else owner.__name__
    return os.path.abspath(path) if path else "", name


def file_of_unloaded(module: str) -> str:
    """Where a module was named on the command line, unittest keeps only the last part of its name."""
    names = [word for word in sys.argv[1:] if word.endswith(f".{module}")] + [module]
    paths = [word for word in sys.argv[1:] if os.path.basename(word) == f"{module}.py"]
    for name in names:
        stems = [os.path.join(folder, *name.split(".")) for folder in sys.path]
        paths += [stem + end for stem in stems for end in (".py", "/__init__.py")]
    return next((os.path.abspath(path) for path in paths if os.path.isfile(path)), module)


class Watcher:
    def __init__(self, report: Any, suite: Any) -> None:
        self.report = report
        self.members: dict[str, list[tuple[str, str]]] = {}  # of each class and module
        for test in cases_in(suite):
            kind = type(test)
            for owner in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                self.members.setdefault(owner, []).append(place_of(test))
        self.place = ("", "")
        self.seen: list[str] = []

    def watch(self, result: Any) -> Any:
        def listen(name: str) -> None:
            method = getattr(result, name)

            def heard(test: Any, *details: Any, **options: Any) -> Any:
                self.hear(name, test, details)
                return method(test, *details, **options)

            setattr(result, name, heard)

        for name in (*OUTCOMES, "addSubTest", "stopTest"):
            if hasattr(result, name):
                listen(name)
        return result

    def hear(self, event: str, test: Any, details: tuple[Any, ...]) -> None:
        if event == "stopTest":
            self.settle()
        elif type(test).__name__ == "_ErrorHolder":
            self.hear_of_fixture(test.description, "skipped" if event == "addSkip" else "error")
        elif type(test).__module__ == "unittest.loader":
            if event != "addSkip":
                self.report.unloadable(place_of(test)[0], str(details[0][1]))
        else:
            self.place = place_of(test.test_case if type(test).__name__ == "_SubTest" else test)
            self.seen.append(OUTCOMES.get(event) or ("failed" if details[1] else "passed"))

    def hear_of_fixture(self, description: str, outcome: str) -> None:
        """Such as `setUpClass (test_shop.Cart)`."""
        fixture, _, owner = description.rstrip(")").partition(" (")
        members = self.members.get(owner) or [("", description)]
        for path, name in members if fixture.startswith("setUp") else [(members[0][0], description)]:
            self.report.case(path, name, outcome)

    def settle(self) -> None:
        if self.seen:
            self.report.case(*self.place, min(self.seen, key=WORST_FIRST.index))
        self.seen = []
