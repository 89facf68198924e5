"""A pytest plugin that reports each test's outcome, and runs only the chosen tests. It prints nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

WORKERS = "STEPWELL_WORKERS"
NO_TESTS = 5
WORST_FIRST = ("failed", "error", "skipped", "passed")


def attach(module: Any, report_class: Any) -> None:
    get_config = module.get_config

    def get_watched_config(*arguments: Any, **options: Any) -> Any:
        config = get_config(*arguments, **options)
        if report := report_class.take():
            config.pluginmanager.register(Reporter(config, report), "stepwell-reporter")
            config.add_cleanup(report.end)
            if report.selection is not None:
                config.pluginmanager.register(Chooser(report), "stepwell-chooser")
                os.environ[WORKERS] = report.folder
        elif "PYTEST_XDIST_WORKER" in os.environ and (folder := os.environ.pop(WORKERS, "")):
            config.pluginmanager.register(Chooser(report_class(folder)), "stepwell-chooser")
        return config

    module.get_config = get_watched_config


def hook(**options: bool) -> Any:
    """As `pytest.hookimpl`, which cannot be imported yet."""
    import pluggy

    return pluggy.HookimplMarker("pytest")(**options)  # type: ignore[call-overload]


def name_of(node_id: str) -> str:
    return node_id.partition("::")[2].partition("[")[0].partition("@")[0]  # xdist adds a group after `@`


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


class Reporter:
    def __init__(self, config: Any, report: Any) -> None:
        self.config, self.report = config, report
        self.paths: dict[str, str] = {}
        self.seen: dict[tuple[str, object], list[str]] = {}

    def path(self, node_id: str) -> str:
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        return self.paths.get(node_id) or os.path.join(str(root), node_id.partition("::")[0])

    @hook(hookwrapper=True)  # type: ignore[untyped-decorator]
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        outcome: Any = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            self.report.begin()
            self.report.unloadable(str(error.path), repr(error.__cause__))
            self.report.end()

    def pytest_sessionstart(self) -> None:
        self.report.begin()

    def pytest_collectstart(self, collector: Any) -> None:
        self.paths[collector.nodeid] = path_of(collector)

    def pytest_itemcollected(self, item: Any) -> None:
        self.paths[item.nodeid] = path_of(item)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            lines = str(report.longrepr).split("\n")
            errors = [line[1:] for line in lines if line.startswith("E ")]
            self.report.unloadable(self.path(report.nodeid), "\n".join(errors or lines))

    def pytest_runtest_logreport(self, report: Any) -> None:
        key = (report.nodeid, getattr(report, "node", None))
        seen = self.seen.setdefault(key, [])
        if report.outcome == "rerun":
            seen.clear()
        elif report.failed:
            seen.append("error" if report.when in ("setup", "teardown") else "failed")
        elif type(report).__name__.lower() == "subtestreport":
            pass
        elif report.skipped or hasattr(report, "wasxfail"):
            seen.append("skipped")
        elif report.when == "call":
            seen.append("passed")
        if report.when not in ("setup", "call"):
            self.settle(key)

    def settle(self, key: tuple[str, object]) -> None:
        if seen := self.seen.pop(key):
            path = self.path(key[0])
            self.report.case(path, name_of(key[0]) or os.path.basename(path), min(seen, key=WORST_FIRST.index))

    def pytest_sessionfinish(self) -> None:
        for key in list(self.seen):
            self.settle(key)


class Chooser:
    def __init__(self, report: Any) -> None:
        self.report = report
        self.places: set[str] = set()
        for path in report.selection:
            while path not in self.places:
                self.places.add(path)
                path = os.path.dirname(path)
        import pytest

        if int(pytest.__version__.split(".")[0]) >= 7:
            self.pytest_ignore_collect: Any = lambda collection_path: self.ignores(collection_path)
        else:
            self.pytest_ignore_collect = lambda path: self.ignores(path)

    def ignores(self, path: object) -> bool | None:
        real = os.path.realpath(str(path))
        is_package = os.path.basename(real) == "__init__.py" and os.path.dirname(real) in self.places
        return None if real in self.places or is_package else True

    def pytest_configure(self, config: Any) -> None:
        # Each chosen test is to have an outcome, whatever became of the others.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True

    @hook(tryfirst=True)  # type: ignore[untyped-decorator]
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """A file that the command names is never offered to `pytest_ignore_collect`."""
        import pytest
        from _pytest.reports import CollectReport

        if isinstance(collector, pytest.File) and self.ignores(path_of(collector)):
            return CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == NO_TESTS:  # the chosen tests may be those of the command's next runner
            session.exitstatus = 0

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.report.wants(path_of(item), name_of(item.nodeid))]
