"""What each host needs written, and what Stepwell can enforce there."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from stepwell.hosts import copilot, cursor
from stepwell.install.launcher import hook_command
from stepwell.model.record import Record

_WITH_HOOKS = "the brief, shortcuts, denied tools and the bounded stop"


class Host(Record):
    name: str  # as in `--host`
    title: str
    instructions: str = "AGENTS.md"
    settings: str = ""  # the file that holds its hooks, if it has any
    local_instructions: str = ""  # files for one clone alone, where the host has such
    local_settings: str = ""
    layout: str = "nested"  # of an entry: `nested` in a group, or `flat`
    enforces: str = "only what `stepwell done` and the git hook check"


HOSTS = {
    host.name: host
    for host in (
        Host(
            name="claude",
            title="Claude Code",
            instructions="CLAUDE.md",
            settings=".claude/settings.json",
            local_instructions="CLAUDE.local.md",
            local_settings=".claude/settings.local.json",
            enforces=f"{_WITH_HOOKS}, and approvals in the session",
        ),
        Host(name="codex", title="Codex", settings=".codex/hooks.json", enforces=_WITH_HOOKS),
        Host(
            name="gemini",
            title="Gemini CLI",
            instructions="GEMINI.md",
            settings=".gemini/settings.json",
            enforces=f"{_WITH_HOOKS}; its shell runs no git hooks",
        ),
        Host(name="copilot", title="Copilot CLI", settings=copilot.SETTINGS, layout="flat", enforces=_WITH_HOOKS),
        Host(
            name="cursor",
            title="Cursor",
            settings=cursor.SETTINGS,
            layout="flat",
            enforces=f"{_WITH_HOOKS}, by its documentation (unverified)",
        ),
        Host(name="cline", title="Cline"),
        Host(name="opencode", title="OpenCode"),
        Host(name="portable", title="agents that read AGENTS.md"),
    )
}


def hook_entries(host: str) -> dict[str, dict[str, Any]]:
    """Stepwell's entry under each of the host's events."""
    entries = {}
    for event, kind, matcher, seconds in import_module(f"stepwell.hosts.{host}").HOOKS:
        hook = _hook(host, kind, seconds)
        entry = {"hooks": [hook]} if HOSTS[host].layout == "nested" else hook
        entries[event] = {"matcher": matcher, **entry} if matcher else entry
    return entries


def _hook(host: str, kind: str, seconds: int) -> dict[str, Any]:
    command = hook_command(host, kind)
    if host == "gemini":
        return {"name": f"stepwell-{kind}", "type": "command", "command": command, "timeout": seconds * 1000}
    if host == "copilot":
        return {"type": "command", "bash": command, "timeoutSec": seconds}
    if host == "cursor":
        return {"command": command, "timeout": seconds}
    return {"type": "command", "command": command, "timeout": seconds}
