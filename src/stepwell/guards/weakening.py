"""The files that hold a project's rules and records, and which changes to them weaken those."""

from __future__ import annotations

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

_HOOKS_OFF = r'(?im)"disableAllHooks"\s*:\s*true|hooksPath\s*=|^ *hooks\s*=\s*false'
_CLOSING = r"""(?im)^["']?(?:(closed)["']? *:|(status)["']? *:\s*["']?done\b)"""


def kind_of(path: str, hosts: HostTraces, *, as_folder: bool = False) -> str | None:
    """With `as_folder`, a folder that holds such files counts too, unless it is the root."""
    path = path.lower()  # on macOS's disk, `.Stepwell` is the same folder
    for kind, places in KINDS.items():
        for place in (*places, *hosts.rule_files) if kind == "hooks" else places:
            if _is_in(path, place) or (as_folder and place.startswith(f"{path}/")):
                return kind
    return None


def _is_in(path: str, place: str) -> bool:
    """A place may end in `*`."""
    return path.startswith(place[:-1]) if place.endswith("*") else f"{path}/".startswith(f"{place}/")


def switches_hooks_off(before: str, after: str) -> bool:
    """Whether a change to a host's settings or a git hook stops Stepwell's hooks from running."""
    import re  # too slow to import for every shell command

    disabled = len(re.findall(_HOOKS_OFF, after)) > len(re.findall(_HOOKS_OFF, before))
    return disabled or after.count(MARKER) < before.count(MARKER)


def closing_marks(record: str) -> set[tuple[str, str]]:
    """What marks a record as finished, found also in one that does not parse."""
    import re

    return set(re.findall(_CLOSING, record))
