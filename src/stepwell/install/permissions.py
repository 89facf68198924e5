"""The commands that Claude Code may run without a prompt.

A rule has no room for a mark. So Stepwell writes its rules side by side and in order, and knows them again by that.
"""

from __future__ import annotations

from typing import Any

from stepwell.install.json_text import appended, removed

# None of them stores a command, runs one that the agent chose, or writes to a path that the agent gave.
ALLOWED = ("ask", "flow status", "handoff", "list", "log", "next", "note", "report", "review", "show", "status")
_ALLOW = ("permissions", "allow")


def with_rules(text: str, settings: dict[str, Any]) -> str:
    """`settings` is `text`, parsed. Rules that the user took out of Stepwell's stay out."""
    rules = _rules(settings)
    if rules is None or _ours(rules):
        return text
    # A rule that the user has too is spelt the other way: theirs must outlast ours, and the list allows no twins.
    free = ([rule for rule in _spellings(command) if rule not in rules] for command in ALLOWED)
    wanted = [each[0] for each in free if each]
    if "permissions" not in settings:
        return appended(text, (), "permissions", {"allow": wanted})
    if "allow" not in settings["permissions"]:
        return appended(text, ("permissions",), "allow", wanted)
    for rule in wanted:
        text = appended(text, _ALLOW, None, rule)
    return text


def without_rules(text: str, settings: dict[str, Any]) -> str:
    rules = _rules(settings) or []
    ours = _ours(rules)
    if ours and len(ours) == len(rules):
        return removed(text, _ALLOW if len(settings["permissions"]) > 1 else ("permissions",))
    for index in reversed(ours):
        text = removed(text, (*_ALLOW, index))
    return text


def _spellings(command: str) -> tuple[str, str]:
    """Both mean the command with any arguments or none. Older hosts know only the first."""
    return f"Bash(stepwell {command}:*)", f"Bash(stepwell {command} *)"


def _rules(settings: dict[str, Any]) -> list[Any] | None:
    """None where the user's settings have another shape."""
    permissions = settings.get("permissions", {})
    rules = permissions.get("allow", []) if isinstance(permissions, dict) else None
    return rules if isinstance(rules, list) else None


def _ours(rules: list[Any]) -> list[int]:
    """The places of the longest run of Stepwell's rules in their order, if it holds most of them."""
    ranks = {rule: rank for rank, command in enumerate(ALLOWED) for rule in _spellings(command)}
    runs: list[list[int]] = []
    before = len(ALLOWED)
    for index, rule in enumerate(rules):
        if (rank := ranks.get(str(rule))) is None:
            continue
        if rank <= before:
            runs.append([])
        runs[-1].append(index)
        before = rank
    longest = max(reversed(runs), key=len, default=[])
    return longest if len(longest) > len(ALLOWED) / 2 else []
