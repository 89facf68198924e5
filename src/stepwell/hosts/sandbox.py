"""Codex's sandbox keeps git's directory read-only, and Stepwell's commands write there."""

from __future__ import annotations

import os

from stepwell.store.layout import find_repository

STANDING_ROUTE = 'start Codex with `--add-dir "$(git rev-parse --path-format=absolute --git-common-dir)"`'


def sandbox_hint() -> str | None:
    """The way forward for a command that the sandbox made fail."""
    layout = find_repository(os.getcwd()) if os.environ.get("CODEX_THREAD_ID") else None
    if layout is None or (os.access(layout.common_dir, os.W_OK) and os.access(layout.git_dir, os.W_OK)):
        return None
    return (
        "Codex's sandbox keeps git's directory read-only. Ask for escalated permissions and run the command again. "
        f"Where Codex cannot ask, the person can {STANDING_ROUTE}."
    )
