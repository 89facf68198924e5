"""Rules about regression tests: which tests are meant, how one is run, and what counts as failing."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable

from stepwell.core.proof import testcount
from stepwell.core.proof.outcomes import Outcomes, Test
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.text import one_line
from stepwell.store.layout import is_under

CHECK_NAME = "regression-test"

_SET_UP_FAILED = "no test failed: the error came from its set-up or from the runner"
_SCRIPT = r"\.[cm]?[jt]sx?$"
_LAUNCH = r"(?:^|&&|;)\s*(?:cd (?P<folder>[\w./-]+) *&& *)?(?P<launch>[^&;|]*?(?<![\w-])(?:{runner}))(?![\w./-])"
_SET_UP = lazy_pattern(r"(?:\.|source|export) ")
_COULD_NOT_LOAD = lazy_pattern(
    r"^[ \t]*(?:# +)?(?:\w+\.)*(?:ImportError|ModuleNotFoundError|SyntaxError|IndentationError|LoadError)\b.*"
    r"|Cannot find (?:module|package) .*|can't open file .*|No module named .*|: (?:command )?not found$"
    r"|(?:cannot|can't) open .*|could not compile .*|\[(?:build|setup) failed\]|Test suite failed to run",
    re.M,
)
# unittest and node report a file that did not load as one failed test.
_FILE_FAILED = lazy_pattern(r"unittest\.loader\._FailedTest|^ *exitCode: \d|^ *'test failed'$", re.M)
_A_TEST_FAILED = lazy_pattern(
    r"\b[1-9]\d* failed\b|^FAILED \(|^[#\u2139] (?:fail|cancelled) [1-9]|^--- FAIL|\"Action\":\"fail\"", re.M
)


def file_of(test: str) -> str:
    """`tests/test_a.py::test_b` and `tests/test_a.py:42` are in `tests/test_a.py`."""
    return re.sub(r"::.*|:\d+$", "", test)


def named_in(outcomes: Outcomes, name: str) -> dict[str, Test]:
    """The tests that a file, a folder or an id stands for."""
    path, inner = file_of(name), name.partition("::")[2].partition("[")[0]
    return {
        test_id: test
        for test_id, test in outcomes.tests.items()
        if test.file and is_under(test.file, path) and (not inner or f"{test.name}::".startswith(f"{inner}::"))
    }


def command_for(tests: list[str], commands: list[str], read: Callable[[str], str]) -> str | None:
    """For tests that no check runs: a command of their own, launched as the project's `commands` launch theirs."""
    groups: dict[tuple[str, str], list[str]] = {}
    alone = []
    for test in tests:
        path = file_of(test)
        if shared := _shared_runner(path, commands, read):
            named = test if "::" in test and shared[1].endswith("pytest") else path
            groups.setdefault(shared, []).append(posixpath.relpath(named, shared[0] or "."))
        elif own := _own_command(path, commands, read):
            alone.append(own)
        else:
            return None
    together = [
        f"(cd {folder} && {launch} {_words(paths)})" if folder else f"{launch} {_words(paths)}"
        for (folder, launch), paths in groups.items()
    ]
    return " && ".join(dict.fromkeys([*together, *alone]))


def why_none_failed(outcomes: Outcomes) -> str | None:
    """Why a red run still shows no failing test; None when a test ran and failed."""
    if any(test.failed > test.errors for test in outcomes.tests.values()):
        return None
    if outcomes.unloadable:
        return f"it did not load ({one_line(next(iter(outcomes.unloadable.values())))})"
    return _SET_UP_FAILED if outcomes.executed else "no test executed"


def why_not_failing(exit_code: int, output: str) -> str | None:
    """The same from the output alone, where the runner gives no outcomes."""
    output = testcount.without_colour(output)
    executed = testcount.count_in_output(output)
    if exit_code in (126, 127):
        return "its command could not be run"
    if (not executed or _FILE_FAILED.search(output)) and (found := _COULD_NOT_LOAD.findall(output)):
        return f"it did not load ({found[-1].strip().strip(' #:')[:200]})"
    if executed == 0:
        return "no test executed"
    if executed and not _A_TEST_FAILED.search(output):
        return _SET_UP_FAILED
    return None


def _shared_runner(path: str, commands: list[str], read: Callable[[str], str]) -> tuple[str, str] | None:
    """The folder and the command to which this file can be given, with others."""
    if path.endswith(".py"):
        if found := _launch("pytest|-m unittest", commands, path):
            return found
        text = read(path)
        python = _python(commands, read)
        if "TestCase" in text:
            return "", f"{python} -m unittest"
        is_script = "__main__" in text or not re.search(r"^\s*(?:async )?def test", text, re.M)
        return None if is_script else ("", f"{python} -m pytest")
    if re.search(_SCRIPT, path):
        if found := _launch("vitest run|jest|mocha|--test", commands, path):
            return found
        declared = re.search(r"\b(?:vitest|jest|mocha)\b", read("package.json"))
        if declared and "node:test" not in read(path):
            return "", f"npx --no-install {declared[0]}{' run' * (declared[0] == 'vitest')}"
        return "", "node --test"
    return None


def _python(commands: list[str], read: Callable[[str], str]) -> str:
    used = (word[0] for each in commands if (word := re.match(r"\S*python[\d.]*(?= )", each)))
    return next(used, ".venv/bin/python" if read(".venv/pyvenv.cfg") else "python3")


def _launch(runner: str, commands: list[str], path: str) -> tuple[str, str] | None:
    for command in commands:
        for found in re.finditer(_LAUNCH.format(runner=runner), command):
            folder = posixpath.normpath(found["folder"] or ".")
            if " install " not in found["launch"] and (folder == "." or path.startswith(f"{folder}/")):
                earlier = (part.strip() for part in re.split("&&|;", command[: found.start()]))
                launch = " && ".join([*filter(_SET_UP.match, earlier), found["launch"]])
                return ("" if folder == "." else folder), launch
    return None


def _own_command(path: str, commands: list[str], read: Callable[[str], str]) -> str | None:
    stem, extension = posixpath.splitext(posixpath.basename(path))
    if extension == ".go":
        return f"go test -v {shlex.quote('./' + posixpath.dirname(path))}"
    if extension == ".rs" and posixpath.basename(posixpath.dirname(path)) == "tests":
        manifest = posixpath.join(posixpath.dirname(posixpath.dirname(path)), "Cargo.toml")
        return f"cargo test --manifest-path {_words([manifest])} --test {shlex.quote(stem)}"
    shell = "bash" if "bash" in read(path).partition("\n")[0] else "sh"
    python = f'PYTHONPATH="$PYTHONPATH:." {_python(commands, read)}'
    program = {".py": python, ".sh": shell, ".bash": "bash", ".bats": "bats"}.get(extension)
    return program and f"{program} {_words([path])}"


def _words(paths: list[str]) -> str:
    return shlex.join(f"./{path}" if path.startswith("-") else path for path in paths)
