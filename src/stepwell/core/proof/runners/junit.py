"""JUnit XML that a check writes: a file, a folder or a pattern. What an earlier run left proves nothing."""

from __future__ import annotations

import glob
import os
import re
import shutil
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from stepwell.core.proof.runners.base import LARGEST_REPORT, Case, Run, Unreadable
from stepwell.model.config import Check
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.record import Record
from stepwell.system.git import Git

if TYPE_CHECKING:
    from xml.etree import ElementTree

_OPTION = lazy_pattern(r"--junit-?xml[= ]['\"]?([^\s'\"]+)")
_PARAMETERS = lazy_pattern(r"(?<=\w)(?:[({][^()]*[)}])?(?:\[.*\])?$", re.S)
_SOURCE = lazy_pattern(r"\.(?:java|kt|scala|groovy|cs|fs|php|py|rb|swift|exs|dart|clj|[cm]?[jt]sx?)$")


class Entry(Record):
    """One `testcase`."""

    suites: list[str]
    classname: str
    name: str
    file: str
    outcome: str
    message: str


class Report(Record):
    entries: list[Entry]
    total: int  # of the tests that executed, by its suites' own figures


def written_at(path: str) -> int | None:
    return os.stat(path).st_ctime_ns if os.path.isfile(path) else None


def parse(path: str, shown_as: str) -> Report:
    from xml.etree import ElementTree

    if os.path.getsize(path) > LARGEST_REPORT:
        raise Unreadable(f"{shown_as} is larger than {LARGEST_REPORT // 2**20} MiB")
    entries, total = [], 0
    suites: list[ElementTree.Element] = []
    try:
        for event, element in ElementTree.iterparse(path, ("start", "end")):
            kind = _kind(element)
            if kind == "testsuite" and event == "start":
                suites.append(element)
            elif kind == "testsuite":
                tests, skipped = suites.pop().get("tests", "0"), element.get("skipped", "0")
                total += int(tests) - int(skipped) if tests.isdecimal() and skipped.isdecimal() and not suites else 0
                element.clear()
            elif kind == "testcase" and event == "end":
                entries.append(_entry(element, suites))
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Unreadable(f"{shown_as} is cut short or is not XML ({error})") from None
    except OSError as error:
        raise Unreadable(f"{shown_as} cannot be read ({error.strerror})") from None
    return Report(entries=entries, total=total)


def _kind(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _entry(case: ElementTree.Element, suites: list[ElementTree.Element]) -> Entry:
    marks = {_kind(child): child for child in case}
    failure = marks.get("failure", marks.get("error"))
    is_skipped = "skipped" in marks or case.get("status") in ("notrun", "disabled", "skipped")
    return Entry(
        suites=[suite.get("name", "") for suite in suites],
        classname=case.get("classname", ""),
        name=case.get("name", ""),
        file=next(filter(None, (each.get("file") for each in (case, *reversed(suites)))), ""),
        outcome="failed" if failure is not None else "skipped" if is_skipped else "passed",
        message="" if failure is None else failure.get("message", "")[:300],
    )


class Reports:
    """Those of one run of a check. It is made before the run, to tell them from older ones."""

    def __init__(self, check: Check, run: Run) -> None:
        option = _OPTION.search(check.command)
        self._run, self._is_promised = run, bool(check.junit)
        self._name = check.junit or (option[1] if option else "")
        self._before = self._found()
        self.total: int | None = None  # where the reports give figures and name no test

    def _found(self) -> dict[str, int | None]:
        if not self._name:
            return {}
        root = self._run.root
        is_literal = os.path.exists(os.path.join(root, self._name))
        paths = []
        for name in [self._name] if is_literal else glob.glob(self._name, root_dir=root, recursive=True):
            path = os.path.join(root, name)
            paths += glob.glob(f"{glob.escape(path)}/**/*.xml", recursive=True) if os.path.isdir(path) else [path]
        return {os.path.normpath(path): written_at(path) for path in sorted(paths)}

    @cached_property
    def _fresh(self) -> list[str]:
        return [path for path, written in self._found().items() if written not in (None, self._before.get(path))]

    def read(self, besides: list[list[Case]]) -> list[list[Case]]:
        """The cases of each report, but for reports that repeat what a known runner has told."""
        if not self._name or (besides and not (self._is_promised and self._fresh)):
            return []
        if not self._fresh:
            state = "was left by an earlier run" if self._before else "was not written"
            raise Unreadable(f"its report {self._name} {state}")
        if sum(map(os.path.getsize, self._fresh)) > LARGEST_REPORT:
            raise Unreadable(f"its report {self._name} is larger than {LARGEST_REPORT // 2**20} MiB")
        reports = [parse(path, f"its report {self._run.relative(path)}") for path in self._fresh]
        if not besides and not any(report.entries for report in reports):
            self.total = sum(report.total for report in reports)
            if self.total:
                raise Unreadable(f"its report {self._name} gives totals, and names no test")
        told = {_last_word(case.name) for cases in besides for case in cases}
        return [
            [self._case(entry) for entry in report.entries]
            for report in reports
            if 2 * sum(_is_told(entry.name, told) for entry in report.entries) <= len(report.entries)
        ]

    def _case(self, entry: Entry) -> Case:
        owner = entry.classname or "".join(entry.suites[-1:])
        file, owner = (self._run.relative(entry.file), owner) if entry.file else self._place_of(owner)
        name = "::".join(filter(None, (owner, _PARAMETERS.sub("", entry.name))))
        outcome = "error" if entry.outcome == "failed" and not entry.name else entry.outcome
        return Case(file=file and os.path.normpath(file), name=name or "(unnamed)", outcome=outcome)

    def _place_of(self, classname: str) -> tuple[str, str]:
        """The one source file that a name such as `com.shop.CartTest$Empty` stands for, and the name within it."""
        parts = re.split(r"[.\\$+]", classname)
        for end in range(len(parts), 0, -1):
            files = self._sources.get(parts[end - 1], [])
            ending = f"/{'/'.join(parts[:end])}"
            exact = [file for file in files if f"/{_SOURCE.sub('', file)}".endswith(ending)]
            if len(found := exact or (files if end == len(parts) else [])) == 1:
                return found[0], "::".join(parts[end - 1 :])
        return "", classname

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for file in (Git(self._run.root).ask("ls-files", "-zco", "--exclude-standard") or "").split("\0"):
            if _SOURCE.search(file):
                by_stem[_SOURCE.sub("", os.path.basename(file))].append(file)
        return by_stem

    def put_away(self, log: str) -> None:
        """A new report that git does not ignore would change the content on every run. It goes beside the log."""
        inside = {name for name in map(self._run.relative, self._fresh) if not os.path.isabs(name)}
        listed = Git(self._run.root).ask("ls-files", "-zo", "--exclude-standard") if inside else ""
        new = [f"{self._run.root}/{name}" for name in sorted(inside.intersection((listed or "").split("\0")))]
        if len(new) == 1:
            shutil.move(new[0], f"{log}.xml")
        elif new:
            import zipfile

            with zipfile.ZipFile(f"{log}.zip", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                for path in new:
                    archive.write(path, self._run.relative(path))
            for path in new:
                os.remove(path)


def _last_word(name: str) -> str:
    return "".join(re.findall(r"\w+", _PARAMETERS.sub("", name))[-1:])


def _is_told(name: str, told: set[str]) -> bool:
    return bool(told) and (_last_word(name) in told or name.partition("/")[0] in told)  # go's subtests follow a slash
