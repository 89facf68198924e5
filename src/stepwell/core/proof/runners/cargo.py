"""`cargo test` names each test as it runs. Its file is found by following `mod` from the root of its crate."""

from __future__ import annotations

import json
import os
import re
from itertools import takewhile
from typing import Any

from stepwell.core.proof.runners import rust_modules, wrappers
from stepwell.core.proof.runners.base import Case, Unreadable
from stepwell.core.proof.runners.cargo_output import Output, Program
from stepwell.model.lazy_pattern import lazy_pattern

DOCTEST = "(doctest)"
_WITH_A_VALUE = lazy_pattern(
    r"-[pFjZC]|--(?:package|exclude|features|jobs|bin|test|example|bench|target|target-dir|manifest-path|profile|color"
    r"|config|message-format|lockfile-path|skip|test-threads|format|logfile|shuffle-seed)"
)
_CHOOSES_TARGETS = lazy_pattern(r"--(?:lib|doc|bins?|tests?|examples?|bench(?:es)?|all-targets)(?:=|$)")
_CHOOSES_PACKAGES = lazy_pattern(r"-p|--package|--exclude")
_DOCTEST_NAME = lazy_pattern(r"(.+?) - (?:(.*) )?\(line \d+\)")
_PARAMETER = lazy_pattern(r"::case_\d+\w*$")  # of rstest


class Cargo(wrappers.Wrapped):
    name = "cargo test"
    words = ("cargo",)
    called = r"cargo(?: [+-]\S+)* (?:test|t)"
    program = "cargo"


def _plain_words(words: list[str]) -> list[str]:
    """Those that are neither options nor their values."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if not word.startswith(("-", "+")) and not _WITH_A_VALUE.fullmatch(before)]


def runs_tests(arguments: list[str]) -> bool:
    is_for_a_program = any(re.match(r"--message-format(?!=(?:short|human))", word) for word in arguments)
    return _plain_words(arguments)[:1] in (["test"], ["t"]) and not is_for_a_program


def run_tests(call: wrappers.Call) -> list[Case]:
    # Quiet output names no test.
    words = [word for word in call.arguments if word not in ("-q", "--quiet")]
    words = ["pretty" if word == "terse" else word.replace("--format=terse", "--format=pretty") for word in words]
    os.environ["CARGO_TERM_QUIET"] = "false"
    own = list(takewhile(lambda word: word != "--", words))
    workspace = _metadata(call, own)
    if call.chosen is not None:
        words = _narrowed(own, words[len(own) + 1 :], call.chosen, workspace)
    output = Output()
    for line in call.lines(words, with_errors=True):
        wrappers.show(line)
        output.hear(line.decode(errors="replace"))
    root = workspace.get("workspace_root", os.getcwd())
    if call.code and not output.programs:
        if not output.compile_error:
            raise Unreadable(f"cargo stopped before it built the tests ({output.first_error or 'see its log'})")
        broken = {os.path.realpath(os.path.join(root, file)): why for file, why in output.errors.items()}
        why = next(iter(broken.values()), output.compile_error)
        # One error stops the whole build, so no chosen test could run.
        broken = {**{file: why for file in call.chosen or () if file.endswith(".rs")}, **broken}
        unloadable = broken or {f"{root}/Cargo.toml": why}
        return [Case(file=file, outcome="unloadable", why=why) for file, why in unloadable.items()]
    return [case for program in output.programs for case in _cases(program, root)]


def _metadata(call: wrappers.Call, own: list[str]) -> dict[str, Any]:
    toolchain = [word for word in own[:1] if word.startswith("+")]
    manifest = re.search(r"--manifest-path[=\0]([^\0]+)", "\0".join(own))
    where = ["--manifest-path", manifest[1]] if manifest else []
    answer = call.answer(*toolchain, "metadata", "--no-deps", "--offline", "--format-version=1", *where)
    return dict(json.loads(answer or "{}"))


def _narrowed(
    own: list[str], passed_on: list[str], chosen: dict[str, list[str] | None], workspace: dict[str, Any]
) -> list[str]:
    """Targets and filters add up, so each is added only where the project's command has none."""
    chosen = {file: names for file, names in chosen.items() if file.endswith(".rs")}
    added = [] if "--no-fail-fast" in own else ["--no-fail-fast"]
    targets = _integration_tests(own, workspace)
    if chosen and chosen.keys() <= targets.keys():
        added += [f"--test={name}" for name in sorted({targets[file] for file in chosen})]
    names = [name for each in chosen.values() for name in each or [DOCTEST]]  # a whole file may hold doctests
    has_filter = len(_plain_words(own)) > 1 or _plain_words(passed_on) or "--exact" in passed_on
    if has_filter or any(name.endswith(DOCTEST) for name in names):
        names = []
    return [*own, *added, *(["--", *passed_on, *names] if passed_on or names else [])]


def _integration_tests(own: list[str], workspace: dict[str, Any]) -> dict[str, str]:
    """The name of each that the command is sure to run, by its file."""
    if any(_CHOOSES_TARGETS.match(word) or _CHOOSES_PACKAGES.match(word) for word in own):
        return {}
    members = workspace.get("workspace_members" if {"--workspace", "--all"} & {*own} else "workspace_default_members")
    return {
        os.path.realpath(target["src_path"]): target["name"]
        for package in workspace.get("packages", [])
        if package["id"] in (members or [])
        for target in package["targets"]
        if target["kind"] == ["test"] and target.get("test") and not target.get("required-features")
    }


def _cases(program: Program, root: str) -> list[Case]:
    cases = []
    crate_root = os.path.join(root, _crate_root(program))
    for name, outcome in program.outcomes().items():
        if doctest := _DOCTEST_NAME.match(name):
            file, name = os.path.join(root, doctest[1]), f"{doctest[2] or ''} {DOCTEST}".strip()
        else:
            file, name = rust_modules.file_of(name, crate_root), _PARAMETER.sub("", name)
        cases.append(Case(file=file, name=name, outcome=outcome))
    return cases


def _crate_root(program: Program) -> str:
    """Cargo shows it from the folder of a package that it does not name. The compiler's list of inputs has it whole."""
    from pathlib import Path

    inputs = Path(f"{program.path}.d")
    first = re.search(r": ((?:\\ |\S)+)", inputs.read_text(encoding="utf-8")) if inputs.is_file() else None
    return first[1].replace("\\ ", " ") if first else program.source
