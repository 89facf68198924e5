"""Telling from its text that a package script or a make target rewrites source files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

_WORD = re.compile(r"[\w@:.*/=+-]+")
_EDITING_FLAGS = {
    "--fix", "--fix-only", "--write", "--apply", "--apply-unsafe", "--in-place", "--autocorrect", "--autocorrect-all",
    "--auto-correct", "--write-changes", "--updateSnapshot", "--update-snapshots", "--snapshot-update",
}  # fmt: skip
_SHORT_FLAGS = {
    "-w": {"prettier", "gofmt", "gofumpt", "goimports", "shfmt", "codespell"},
    "-i": {"sed", "clang-format", "yapf", "autopep8", "autoflake"},
    "-u": {"jest", "vitest"},
    "-a": {"rubocop"},
    "-A": {"rubocop"},
}
_FORMATTERS = {"black", "isort", "rustfmt", "pyupgrade"}
_WITH_FORMAT_COMMAND = {"ruff", "cargo", "go", "deno", "dprint", "dotnet", "mix", "terraform", "hatch"}
_ONLY_LOOKS = {"--check", "--check-only", "--diff", "-c", "-check", "--verify-no-changes", "--check-formatted"}
_HOOK_RUNNERS = {"pre-commit", "prek", "lint-staged", "lefthook"}  # most of what they are set up to run fixes files
_RULE = re.compile(r"^(\w[^:=#\n]*)::?(?!:*=)(.*(?:\n(?:\t.*|#.*|(?=\n)))*)", re.M)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.M)


def edits_files(command: str, *, ruff_fixes: bool = False) -> bool:
    """`ruff_fixes` says that the project's settings make a plain `ruff check` edit."""
    for part in re.split(r"&&|[;|\n]", command):
        words = [word.rpartition("/")[2].lstrip("@").removesuffix("=true") for word in _WORD.findall(part)]
        present = set(words)
        formats = present & _FORMATTERS or (present & _WITH_FORMAT_COMMAND and present & {"fmt", "format"})
        if "install" in present:
            continue
        if (
            present & (_EDITING_FLAGS | _HOOK_RUNNERS)
            or any(flag in present and present & programs for flag, programs in _SHORT_FLAGS.items())
            or (formats and not present & _ONLY_LOOKS)
            or (ruff_fixes and "ruff" in present and not present & {"format", "--no-fix", "--diff"})
        ):
            return True
    return False


def script_text(scripts: Mapping[str, str], name: str) -> str:
    """A package script with all the scripts that it runs, `pre` and `post` ones too."""
    reached = [name]
    for each in reached:
        named = [f"pre{each}", f"post{each}", *_scripts_named(scripts.get(each, ""))]
        reached += [other for other in scripts if other not in reached and any(fnmatchcase(other, p) for p in named)]
    return "\n".join(scripts.get(each, "") for each in reached)


def make_rules(makefile: str) -> dict[str, str]:
    """Each target's prerequisites, then its recipe on the following lines, with plain variables filled in."""
    text = makefile.replace("\r\n", "\n").replace("\\\n", " ")
    values = dict(_VARIABLE.findall(text))
    rules: dict[str, str] = {}
    for targets, body in _RULE.findall(text):
        filled = re.sub(r"\$[({](\w+)[)}]", lambda used: values.get(used[1], used[1].lower()), body)
        for target in targets.split():
            rules[target] = re.sub(r"(?:^|\s)#.*", "", filled) + rules.get(target, "")
    return rules


def target_text(rules: Mapping[str, str], name: str, scripts: Mapping[str, str]) -> str:
    """A target's recipe with those of all the targets and package scripts that it runs."""
    reached, recipes = [name], []
    for each in reached:
        needs, _, recipe = rules[each].partition("\n")
        needs, _, inline = needs.partition(";")
        called = " ".join([needs, *re.findall(r"\bmake\b(.*)", recipe)]).split()
        reached += [other for other in dict.fromkeys(called) if other in rules and other not in reached]
        recipes += [inline, recipe, *(script_text(scripts, script) for script in _scripts_named(recipe))]
    return "\n".join(recipes)


def _scripts_named(command: str) -> Iterator[str]:
    for call in re.findall(r"\b(?:p?npm|yarn|bun|run-[sp]|npm-run-all2?|node --run)\b([^;&|\n]*)", command):
        yield from (word.lstrip(":") for word in _WORD.findall(call))
