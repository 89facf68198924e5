"""Claude Code's status line. It runs after every message, so it comes in by the hooks' quick way."""

from __future__ import annotations

import os
import sys

from stepwell.core.projects import project_at
from stepwell.model.errors import Refused
from stepwell.model.text import one_line, printable
from stepwell.status.statusline import render_statusline
from stepwell.status.statusline_facts import StatusLineFacts, read_statusline_facts
from stepwell.store.layout import find_repository
from stepwell.system import fastjson

_MAX_INPUT_BYTES = 1024 * 1024


def main() -> None:
    try:
        facts = facts_for(sys.stdin.buffer.read(_MAX_INPUT_BYTES).decode(errors="replace"))
        line = render_statusline(facts) if facts else ""
    except Exception as error:
        line = printable(one_line(f"Stepwell: {error.message if isinstance(error, Refused) else error}"))
    sys.stdout.buffer.write(f"{line}\n".encode(errors="replace") if line else b"")


def facts_for(host_input: str) -> StatusLineFacts | None:
    """Of the folder that the host's JSON names, else of this one. None outside a project."""
    try:
        values = fastjson.loads(host_input.removeprefix("\ufeff"))
        folder = values.get("cwd") or values["workspace"]["current_dir"]
    except (ValueError, AttributeError, LookupError, TypeError):
        folder = None
    layout = find_repository(folder if isinstance(folder, str) else os.getcwd())
    if layout is None or not layout.is_initialised:
        return None
    project = project_at(layout)
    try:
        return read_statusline_facts(project)
    finally:
        project.database.close()
