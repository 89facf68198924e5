"""Wiring for Claude Code: hooks in its settings, and a block in its instructions."""

from __future__ import annotations

import os
from importlib import resources
from typing import Any

from stepwell.hosts.claude import HOOKS
from stepwell.install.changes import Change, Plan, with_block
from stepwell.install.launcher import hook_command
from stepwell.install.locations import MARKER
from stepwell.install.settings import parse_settings, with_hooks

SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"
INSTRUCTIONS, LOCAL_INSTRUCTIONS = "CLAUDE.md", "CLAUDE.local.md"
BLOCK = ("<!-- stepwell:begin -->", "<!-- stepwell:end -->")


def plan_claude(plan: Plan, *, local: bool) -> list[str]:
    """Returns the files that git must be told to ignore."""
    if local and MARKER in (plan.read(SETTINGS) or ""):
        return []
    settings, instructions = (LOCAL_SETTINGS, LOCAL_INSTRUCTIONS) if local else (SETTINGS, INSTRUCTIONS)
    text = with_hooks(plan.read(settings) or "", settings, hook_groups())
    plan.want(Change(path=settings, text=text, purpose="Claude Code hooks", shared=not local))
    plan.warnings += _hazards(parse_settings(text, settings), settings)

    present = plan.read(instructions)
    if present is None and not local and os.path.exists(plan.layout.at("AGENTS.md")):
        present = "@AGENTS.md\n"  # Claude Code reads AGENTS.md only while there is no CLAUDE.md
    block = resources.files("stepwell").joinpath("templates/instructions.md").read_text("utf-8")
    text = with_block(present or "", instructions, BLOCK, block)
    plan.want(Change(path=instructions, text=text, purpose="instructions for the agent", shared=not local))
    return [settings, instructions] if local else []


def hook_groups() -> dict[str, dict[str, Any]]:
    return {
        event: {
            **({"matcher": matcher} if matcher else {}),
            "hooks": [{"type": "command", "command": hook_command("claude", kind), "timeout": timeout}],
        }
        for event, kind, matcher, timeout in HOOKS
    }


def _hazards(settings: dict[str, Any], path: str) -> list[str]:
    hazards = [f"{path} sets `disableAllHooks`, so nothing is enforced."] if settings.get("disableAllHooks") else []
    for event in ("PreToolUse", "PermissionRequest"):
        entries = settings["hooks"].get(event)
        if isinstance(entries, list) and any(not isinstance(entry, dict) or "hooks" not in entry for entry in entries):
            hazards.append(
                f'{path} has a {event} entry with no inner "hooks" list. Claude Code ignores the whole file '
                "because of it, so nothing is enforced until you nest that entry."
            )
    return hazards
