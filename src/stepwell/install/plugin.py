"""Stepwell as a Claude Code plugin: the library, the hooks, and a marketplace entry to install it from."""

from __future__ import annotations

import json
from importlib import metadata
from pathlib import Path
from typing import Any

from stepwell.install.claude import LOCAL_SETTINGS, SETTINGS, hook_groups
from stepwell.model.config import SkillsConfig
from stepwell.model.wiring import MARKER
from stepwell.skills.build import Output, write_build
from stepwell.skills.catalogue import read_catalogue
from stepwell.skills.mapping import load_mapping

NAME = "stepwell"
# Where the project's settings hold the same hooks, those act. Started in a subfolder, Claude Code skips them.
_IN_PROJECT = f'"$CLAUDE_PROJECT_DIR/{SETTINGS}" "$CLAUDE_PROJECT_DIR/{LOCAL_SETTINGS}"'
_ACT_ONCE = f"grep -qs 'claude session-start.*{MARKER}' {_IN_PROJECT} && exit 0; "


def build_plugin(out: Path, *, force: bool) -> dict[str, object]:
    package = metadata.metadata(NAME)
    about = {"name": NAME, "description": package["Summary"]}
    maker = {"name": "Stepwell"}
    documents: dict[str, Any] = {
        ".claude-plugin/plugin.json": {**about, "version": package["Version"], "author": maker, "license": "MIT"},
        ".claude-plugin/marketplace.json": {**about, "owner": maker, "plugins": [{**about, "source": "./"}]},
        "hooks/hooks.json": {"hooks": {event: [_acting_once(group)] for event, group in hook_groups().items()}},
    }
    more = tuple(
        Output(path=path, content=f"{json.dumps(each, indent=2)}\n".encode()) for path, each in documents.items()
    )
    built = read_catalogue(None, SkillsConfig()).build(load_mapping("claude"), plugin=NAME)
    return write_build(out, "claude", built, force=force, skills_folder="skills", more=more)


def _acting_once(group: dict[str, Any]) -> dict[str, Any]:
    return {**group, "hooks": [{**hook, "command": _ACT_ONCE + hook["command"]} for hook in group["hooks"]]}
