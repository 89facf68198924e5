"""Claude Code's settings: Stepwell's entries, and what silently turns them off."""

from __future__ import annotations

import os
from typing import Any

from stepwell.hosts.table import HOSTS
from stepwell.install.changes import Plan
from stepwell.install.hosts import hook_entries
from stepwell.install.settings import parse_settings, registered
from stepwell.model.errors import BadFile

SETTINGS, LOCAL_SETTINGS = HOSTS["claude"].settings, HOSTS["claude"].local_settings


def hook_groups() -> dict[str, dict[str, Any]]:
    return hook_entries("claude")


def hazards(plan: Plan) -> list[str]:
    users = os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "settings.json")
    found, switches = [], {}
    for path in (LOCAL_SETTINGS, SETTINGS, users):  # the first to set a key wins
        try:
            settings = parse_settings(plan.read(path) or "", path)
        except BadFile:
            continue  # the host skips it too
        if "disableAllHooks" in settings:
            switches[path] = settings["disableAllHooks"]
        for event in ("PreToolUse", "PermissionRequest") if registered(settings) else ():
            entries = settings["hooks"].get(event)
            if isinstance(entries, list) and any(not isinstance(each, dict) or "hooks" not in each for each in entries):
                found.append(
                    f'{path} has a {event} entry with no inner "hooks" list. Claude Code ignores the whole file '
                    "because of it, so nothing is enforced until you nest that entry."
                )
    path, is_off = next(iter(switches.items()), ("", False))
    return [*found, f"{path} sets `disableAllHooks`, so nothing is enforced until you remove it."] if is_off else found
