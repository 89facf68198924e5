"""Telling from its text that a script or a recipe rewrites source files, or never ends because it watches them."""

from __future__ import annotations

import re

WORD = re.compile(r"[\w@:.*/=+-]+")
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
_WATCHERS = {"nodemon", "watchexec", "entr", "ptw", "pytest-watch", "pytest-watcher", "bacon", "chokidar"}
_WATCH_FLAGS = {"--watch", "--watchAll", "--watch-all", "--looponfail", "--continuous"}
_SHORT_WATCH_FLAGS = {"-w": {"mocha", "ava", "vitest", "tsc"}, "watch": {"cargo", "vitest", "tsx"}, "dev": {"vitest"}}


def edits_files(command: str, *, ruff_fixes: bool = False) -> bool:
    """`ruff_fixes` says that the project's settings make a plain `ruff check` edit."""
    for present in _commands_in(command):
        formats = present & _FORMATTERS or (present & _WITH_FORMAT_COMMAND and present & {"fmt", "format"})
        if "install" in present:
            continue
        if (
            present & (_EDITING_FLAGS | _HOOK_RUNNERS)
            or _flags_in(present, _SHORT_FLAGS)
            or (formats and not present & _ONLY_LOOKS)
            or (ruff_fixes and "ruff" in present and not present & {"format", "--no-fix", "--diff"})
        ):
            return True
    return False


def watches(command: str) -> bool:
    return any(
        present & (_WATCHERS | _WATCH_FLAGS) or _flags_in(present, _SHORT_WATCH_FLAGS)
        for present in _commands_in(re.sub(r"--watch(?:All)? false", "", command))
        if not present & {"install", "--watch=false", "--watchAll=false", "--no-watch"}
    )


def without_unfit_flags(command: str) -> str:
    """One command, less the flags that make it edit or watch."""
    words = command.split(" ")
    unfit = {*_EDITING_FLAGS, *_WATCH_FLAGS, *_flags_in({*words}, _SHORT_FLAGS)}
    unfit.update(_flags_in({*words}, _SHORT_WATCH_FLAGS))
    return " ".join(word for word in words if word.removesuffix("=true") not in unfit).strip()


def _commands_in(text: str) -> list[set[str]]:
    """The words of each, with programs less their folders."""
    return [
        {word.rpartition("/")[2].lstrip("@").removesuffix("=true") for word in WORD.findall(part)}
        for part in re.split(r"&&|[;|\n]", text)
    ]


def _flags_in(words: set[str], flags: dict[str, set[str]]) -> list[str]:
    """Those that stand with a program for which they have that meaning."""
    return [flag for flag, programs in flags.items() if flag in words and words & programs]
