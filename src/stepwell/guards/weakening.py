"""The files that hold a project's rules and records, and which changes to them weaken those."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from stepwell.model.wiring import MARKER, HostTraces

# Kinds of file, by their paths from the worktree's root. A folder stands for all that it holds.
KINDS = {
    "config": (".stepwell/config.toml", ".stepwell/workflows"),
    "record": (".stepwell/tasks", ".stepwell/phases"),
    "journal": (".stepwell/journal",),
    "note": (".stepwell/notes", ".stepwell/learnings"),
    "hooks": (".husky/commit-msg", ".husky/_"),  # and the hosts' own
}
GUARDED_KEYS = ("status", "closed", "workflow", "halt", "severity", "id")

_HOOKS_OFF = re.compile(r'"disableAllHooks"\s*:\s*true|hooksPath\s*=|^ *hooks\s*=\s*false', re.I | re.M)
_CLOSING = re.compile(r"""^["']?(?:(closed)["']? *:|(status)["']? *:\s*["']?done\b)""", re.I | re.M)


def kind_of(path: str, hosts: HostTraces, *, as_folder: bool = False) -> str | None:
    """With `as_folder`, a folder that holds such files counts too, unless it is the root."""
    path = path.lower()  # on macOS's disk, `.Stepwell` is the same folder
    for kind, places in KINDS.items():
        for place in (*places, *hosts.rule_files) if kind == "hooks" else places:
            if fnmatchcase(path, place) or path.startswith(f"{place}/") or (as_folder and place.startswith(f"{path}/")):
                return kind
    return None


def switches_hooks_off(before: str, after: str) -> bool:
    """Whether a change to a host's settings or a git hook stops Stepwell's hooks from running."""
    disabled = len(_HOOKS_OFF.findall(after)) > len(_HOOKS_OFF.findall(before))
    return disabled or after.count(MARKER) < before.count(MARKER)


def closing_marks(record: str) -> set[tuple[str, str]]:
    """What marks a record as finished, found also in one that does not parse."""
    return set(_CLOSING.findall(record))
