"""`go test` runs with `-json`, and what it would have printed is printed from the events."""

from __future__ import annotations

import os
import re

from stepwell.core.proof.runners import wrappers
from stepwell.core.proof.runners.base import Case
from stepwell.core.proof.runners.go_events import Events, Package
from stepwell.model.lazy_pattern import lazy_pattern

_WITH_A_VALUE = lazy_pattern(
    r"C|o|p|asmflags|bench|benchtime|\w+profile\w*|buildmode|compiler|count|covermode|coverpkg|cpu|exec|fuzz\w*"
    r"|gccgoflags|gcflags|installsuffix|ldflags|list|mod|modfile|outputdir|overlay|parallel|pgo|pkgdir|run|shuffle"
    r"|skip|tags|timeout|toolexec|trace|vet"
)
_ALONE = lazy_pattern(
    r"[acnvx]|[am]san|artifacts|benchmem|buildvcs|cover|failfast|fullpath|json|linkshared|modcacherw|race|short"
    r"|trimpath|work"
)
_CHOOSE_FILES = ("tags", "mod", "modfile", "overlay", "race")
_LISTING = "{{.ImportPath}}\t{{.Dir}}{{range .TestGoFiles}}\t{{.}}{{end}}{{range .XTestGoFiles}}\t{{.}}{{end}}"
_TEST = lazy_pattern(r"^func +((?:Test|Example|Fuzz)\w*) *\(", re.M)


class Go(wrappers.Wrapped):
    name = "go test"
    words = ("go",)
    called = r"go(?: -C[ =]\S+)? test|gotestsum"
    program = "go"


class Command:
    """The words of a `go test`, which takes flags both before and after its packages."""

    def __init__(self, arguments: list[str]) -> None:
        start = arguments.index("test") + 1
        if arguments[start : start + 1] and re.match(r"--?C(?:=|$)", arguments[start]):  # it must stay first
            start += 1 if "=" in arguments[start] else 2
        self.head = arguments[:start]
        self.folder = [word for word in self.head if word != "test"] if self.head.count("test") == 1 else self.head[1:]
        self.flags: dict[str, str] = {}
        self.before: list[str] = []
        self.packages: list[str] = []
        self.after: list[str] = []  # from the first word that is for the test program
        for word in os.environ.get("GOFLAGS", "").split():
            name, _, value = word.lstrip("-").partition("=")
            self.flags[name] = value or "true"
        words = iter(arguments[start:])
        for word in words:
            name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
            if word in ("-args", "--args", "--"):
                self.after += [word, *words]
            elif not word.startswith("-"):
                (self.after or self.packages).append(word)
            elif _WITH_A_VALUE.fullmatch(name) and not equals:
                self.flags[name] = next(words, "")
                (self.after or self.before).extend([word, self.flags[name]])
            elif _WITH_A_VALUE.fullmatch(name) or _ALONE.fullmatch(name):
                self.flags[name] = value if equals else "true"
                (self.after or self.before).append(word)
            else:
                self.after.append(word)

    def has(self, flag: str) -> bool:
        return self.flags.get(flag, "false") not in ("false", "0", "")

    def words(self, packages: list[str], *added: str) -> list[str]:
        return [*self.head, *self.before, *added, *packages, *self.after]


def runs_tests(arguments: list[str]) -> bool:
    return bool(re.match(r"(?:--?C[\0=][^\0]*\0)?test(?:\0|$)", "\0".join(arguments)))


def run_tests(call: wrappers.Call) -> list[Case]:
    command = Command(call.arguments)
    if any(map(command.has, ("c", "n", "list"))):
        call.run(call.arguments)
        return []
    files = _test_files(call, command)
    packages, added = command.packages, [] if command.has("json") else ["-json"]
    if call.chosen is not None and files:
        wanted = [package for package, paths in files.items() if not call.chosen.keys().isdisjoint(paths)]
        if not wanted:
            return []
        if len(files) > 1:
            packages = wanted
        chosen = {path: call.chosen[path] for package in wanted for path in files[package] if path in call.chosen}
        names = [name for path, names in chosen.items() for name in names or _tests_in(path)]
        added += ["-failfast=false"] * command.has("failfast")
        if names and not command.has("run"):  # a second -run would replace the project's
            added.append(f"-run=^({'|'.join(names)})$")
    shows_all = any(map(command.has, ("v", "bench", "fuzz")))
    events = Events(wrappers.show, as_json=command.has("json"), verbose=shows_all)
    for line in call.lines(command.words(packages, *added)):
        events.hear(line)
    return [case for name, package in events.packages.items() for case in _cases(name, package, files.get(name, []))]


def _test_files(call: wrappers.Call, command: Command) -> dict[str, list[str]]:
    flags = [f"-{name}={command.flags[name]}" for name in _CHOOSE_FILES if name in command.flags]
    listing = call.answer("list", *command.folder, "-e", "-f", _LISTING, *flags, *command.packages)
    rows = [line.split("\t") for line in listing.splitlines() if "\t" in line]
    return {name: [os.path.realpath(f"{folder}/{file}") for file in files] for name, folder, *files in rows}


def _tests_in(path: str) -> list[str]:
    with open(path, encoding="utf-8", errors="replace") as file:
        return _TEST.findall(file.read())


def _cases(name: str, package: Package, files: list[str]) -> list[Case]:
    outcomes = package.outcomes()
    if package.failed and not outcomes:
        return [Case(file=file, outcome="unloadable", why=package.why) for file in files or [name]]
    if package.failed and all(outcome != "failed" for _, outcome in outcomes):
        outcomes.append(("TestMain", "error"))
    places = {test: file for file in files for test in _tests_in(file)}
    return [Case(file=places.get(test, ""), name=test, outcome=outcome, owner=name) for test, outcome in outcomes]
