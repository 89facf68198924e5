"""The hook entries that a host's row asks for."""

from __future__ import annotations

from typing import Any

from stepwell.hosts.table import HOSTS
from stepwell.install.launcher import hook_command


def hook_entries(name: str) -> dict[str, dict[str, Any]]:
    """Stepwell's entry under each of the host's events."""
    host, entries = HOSTS[name], {}
    tools = "|".join((*host.edit_tools, *host.shell_tools, *host.scheduling_tools))
    for event, kind, matcher, seconds in host.hooks:
        command = hook_command(name, kind)
        hook: dict[str, Any] = {key: value.format(kind=kind, command=command) for key, value in host.entry.items()}
        hook[host.timeout_key] = seconds * host.timeout_per_second
        entry = {"hooks": [hook]} if host.layout == "nested" else hook
        entries[event] = {"matcher": matcher.format(tools=tools), **entry} if matcher else entry
    return entries
