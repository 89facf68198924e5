"""`bun test` writes JUnit XML beside its usual output."""

from __future__ import annotations

import os
import re
from itertools import takewhile

from stepwell.core.proof.runners import junit, wrappers
from stepwell.core.proof.runners.base import Case, Unreadable
from stepwell.model.lazy_pattern import lazy_pattern

_UNHANDLED = "(unhandled error)"
_WITH_A_VALUE = lazy_pattern(
    r"-[trcd]|--(?:timeout|rerun-each|retry|seed|coverage-reporter|coverage-dir|test-name-pattern|reporter"
    r"|reporter-outfile|max-concurrency|path-ignore-patterns|preload|env-file|config|define|conditions|cwd|shard)"
)


class Bun(wrappers.Wrapped):
    name = "bun test"
    words = ("bun",)
    called = r"bun(?: --\S+)* test"
    program = "bun"


def runs_tests(arguments: list[str]) -> bool:
    return [word for word in arguments if not word.startswith("-")][:1] == ["test"]


def run_tests(call: wrappers.Call) -> list[Case]:
    words = call.arguments if call.chosen is None else _narrowed(call.arguments, list(call.chosen))
    if not words:
        return []
    given = "\0".join(words)
    folder = os.path.abspath(found[1] if (found := re.search(r"--cwd[=\0]([^\0]+)", given)) else ".")
    own = re.search(r"--reporter-outfile[=\0]([^\0]+)", given)
    report = os.path.join(folder, own[1] if own else _configured_report(folder) or f"{call.report}.xml")
    before = junit.written_at(report)
    call.run(words if own else [*words, "--reporter=junit", f"--reporter-outfile={report}"])
    if junit.written_at(report) in (None, before):
        raise Unreadable("bun found no test file, or ended before it had reported its tests")
    entries = junit.parse(report, "bun's report").entries
    tested = {entry.file for entry in entries if entry.name != _UNHANDLED}
    return [
        Case(
            file=os.path.join(folder, entry.file),
            name="::".join([*entry.suites[1:], entry.name]),
            outcome="unloadable"
            if entry.file not in tested
            else "error"
            if entry.name == _UNHANDLED
            else entry.outcome,
            why=entry.message,
        )
        for entry in entries
    ]


def _configured_report(folder: str) -> str:
    import tomllib

    try:
        with open(f"{folder}/bunfig.toml", "rb") as file:
            return str(tomllib.load(file)["test"]["reporter"]["junit"])
    except (OSError, ValueError, KeyError, TypeError):
        return ""


def _narrowed(arguments: list[str], chosen: list[str]) -> list[str] | None:
    """The project's filters give way to the chosen files that they match. None when they match none."""
    start = len(list(takewhile(lambda word: word != "test", arguments))) + 1
    options, filters = arguments[:start], []
    for before, word in zip(arguments[start - 1 :], arguments[start:], strict=False):
        if not word.startswith("-") and not _WITH_A_VALUE.fullmatch(before):
            filters.append(os.path.relpath(word))
        elif not word.startswith("--bail"):
            options.append(word)
    if any(word.startswith("--cwd") for word in options):
        return arguments
    paths = [os.path.relpath(path) for path in chosen if re.search(r"\.[cm]?[jt]sx?$", path)]
    paths = [path for path in paths if not path.startswith("../") and os.path.isfile(path)]
    paths = [path for path in paths if not filters or any(each == "." or each in path for each in filters)]
    # With `./` a file runs whatever its name. Without, it is a filter on the files that bun finds.
    return (
        [*options, *(f"./{path}" if path in filters or path[0] == "-" else path for path in paths)] if paths else None
    )
