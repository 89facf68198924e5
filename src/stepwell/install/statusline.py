"""Claude Code's status line. It is a person's own, so `init` only offers it, and it never replaces another."""

from __future__ import annotations

import os
from typing import Any

from stepwell.install import changes
from stepwell.install.changes import Change, Plan
from stepwell.install.claude import LOCAL_SETTINGS, SETTINGS
from stepwell.install.json_text import removed
from stepwell.install.launcher import hook_command
from stepwell.install.settings import parse_settings, with_setting
from stepwell.install.wiring import plan_excludes
from stepwell.model.errors import BadFile, Refused
from stepwell.model.wiring import MARKER
from stepwell.store.layout import Layout
from stepwell.system.git import Git

_KEY = "statusLine"


def offer(plan: Plan) -> str | None:
    try:
        if _present_line(plan):
            return None
    except BadFile:
        return None  # a file that cannot be read may hold one
    return "Optional: `stepwell statusline --install` shows the task and stage in Claude Code's status line."


def install_statusline(layout: Layout) -> str:
    """Returns the file that holds it."""
    plan = Plan(layout)
    if present := _present_line(plan):
        path, setting = present
        if MARKER in str(setting):
            return path
        hint = "Have your own command call `stepwell statusline`, or remove `statusLine` there and try again."
        raise Refused("statusline-set", f"{path} already sets a status line.", hint)
    text = plan.read(LOCAL_SETTINGS) or ""
    setting = {"type": "command", "command": hook_command("claude", "statusline")}
    if _KEY in parse_settings(text, LOCAL_SETTINGS):  # as null
        text = removed(text, (_KEY,))
    text = with_setting(text, LOCAL_SETTINGS, _KEY, setting)
    plan.want(Change(path=LOCAL_SETTINGS, text=text, purpose="status line"))
    if not Git(layout.root).is_ignored(LOCAL_SETTINGS):
        plan_excludes(plan, [LOCAL_SETTINGS])
    changes.apply(plan, dirty=[])
    return LOCAL_SETTINGS


def _present_line(plan: Plan) -> tuple[str, Any] | None:
    """The file whose status line Claude Code would use, and its setting."""
    personal = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    for path in (LOCAL_SETTINGS, SETTINGS, f"{personal}/settings.json"):
        if setting := parse_settings(plan.read(path) or "", path).get(_KEY):
            return path, setting
    return None
