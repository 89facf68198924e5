"""Make, just and scripts such as `scripts/test`: what a project has written down as its way to run the checks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from stepwell.install.guess import javascript, python
from stepwell.install.guess.offer import NAMES, Offer
from stepwell.install.guess.project_files import as_command, ci_text, text_of

_RULE = re.compile(r"^(\w[^:=#\n]*)::?(?!:*=)(.*(?:\n(?:\t.*|#.*|(?=\n)))*)", re.M)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.M)
_QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_RECIPE = re.compile(rf"""^@?([\w-]+)((?: (?:{_QUOTED}|[^:'"\n])*)?):(?!=)(.*(?:\n(?:[ \t].*|(?=\n)))*)""", re.M)
_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.M)
_SCRIPTS = {
    "test": ("scripts/test", "script/test", "bin/test", "scripts/test.sh", "script/test.sh"),
    "lint": ("scripts/lint", "script/lint", "bin/lint", "scripts/lint.sh", "script/lint.sh", "scripts/check"),
}


def make_targets(root: Path) -> Iterator[Offer]:
    rules, wanted = _make_rules(root), [(check, name) for check, names in NAMES.items() for name in names]
    # Where `check` is a wrapper that sets the tests up, it is the one that CI calls.
    in_ci = " ".join(re.findall(r"\bmake\b(.*)", ci_text(root))).split()
    if "check" in in_ci and "test" not in in_ci and "test" in rules and "test" in rules.get("check", ""):
        wanted.insert(0, ("test", "check"))
    return _offers(root, "make", rules, wanted)


def make_check(root: Path) -> Iterator[Offer]:
    """GNU's name for the tests. Beside another language's files it more often means the linters."""
    return _offers(root, "make", _make_rules(root), [("test", "check")])


def just_recipes(root: Path) -> Iterator[Offer]:
    text = _joined(text_of(root, "justfile", "Justfile", ".justfile", "JUSTFILE"))
    values, recipes, callable_bare = dict(_VARIABLE.findall(text)), {}, set()
    found = _RECIPE.findall(text)
    takers = "|".join(name for name, parameters, _ in found if parameters.strip())
    for name, parameters, body in found:
        filled = re.sub(r"{{ *(\w+) *}}", lambda used: values.get(used[1], ""), body)
        # What follows a recipe with parameters is no recipe's name, and may be a command.
        filled = re.sub(rf"\bjust ({takers}) ", r"just \1\n", filled)
        recipes[name] = f"{_COMMENT.sub('', filled)}\n{parameters}"  # a default may be a flag
        if all("=" in each or each[0] == "*" for each in re.sub(_QUOTED, "", parameters).split()):
            callable_bare.add(name)
    wanted = [(check, name) for check, names in NAMES.items() for name in names if name in callable_bare]
    return _offers(root, "just", recipes, wanted)


def scripts(root: Path) -> Iterator[Offer]:
    named = javascript.scripts_of(root)
    for check, paths in _SCRIPTS.items():
        # Beside a package script of that name, the file is more likely that script's helper.
        for path in (each for each in paths if (root / each).is_file() and not (check in named and "." in each)):
            runs = _with_called_scripts(root, path)
            needs_environment = re.search(r"^\s*(?:pytest|coverage|python3?|ruff|mypy)\b", runs, re.M)
            command = f"{python.manager(root) if needs_environment else ''}{as_command(root, path)}"
            yield Offer(check=check, command=command, runs=runs + javascript.called_by(named, runs))


def _offers(root: Path, program: str, rules: Mapping[str, str], wanted: list[tuple[str, str]]) -> Iterator[Offer]:
    named = javascript.scripts_of(root)
    for check, name in wanted:
        if name in rules:
            runs = _with_called_rules(program, rules, name)
            runs += javascript.called_by(named, runs)
            yield Offer(check=check, command=f"{program} {name}", runs=runs)


def _make_rules(root: Path) -> dict[str, str]:
    """Each target's prerequisites, then its recipe on the following lines, with plain variables filled in."""
    text = _joined(text_of(root, "GNUmakefile", "Makefile", "makefile"))
    values = dict(_VARIABLE.findall(text))
    rules: dict[str, str] = {}
    for targets, body in _RULE.findall(text):
        filled = re.sub(r"\$[({](\w+)[)}]", lambda used: values.get(used[1], used[1].lower()), body)
        for target in targets.split():
            rules[target] = _COMMENT.sub("", filled) + rules.get(target, "")
    return rules


def _with_called_rules(program: str, rules: Mapping[str, str], name: str) -> str:
    reached, recipes = [name], []
    for each in reached:
        needs, _, recipe = rules[each].partition("\n")
        needs, _, inline = needs.partition(";")
        called = re.findall(r"[^\s()]+", " ".join([needs, *re.findall(rf"\b{program}\b(.*)", recipe)]))
        reached += [other for other in dict.fromkeys(called) if other in rules and other not in reached]
        recipes += [inline, recipe, *re.findall(r"\(.*\)", needs)]  # just passes arguments in brackets
    return "\n".join(recipes)


def _with_called_scripts(root: Path, path: str) -> str:
    reached, texts = [path], []
    for each in reached:
        texts.append(_COMMENT.sub("", _joined(text_of(root, each))))
        called = re.findall(r"\b(?:scripts?|bin)/[\w.-]+", texts[-1])
        reached += [other for other in dict.fromkeys(called) if other not in reached]
    return "\n".join(texts)


def _joined(text: str) -> str:
    return text.replace("\\\n", " ")
