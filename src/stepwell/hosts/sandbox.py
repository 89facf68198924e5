"""Codex's sandbox keeps git's directory read-only, and Stepwell's commands write there."""

from __future__ import annotations

import os
import shlex

from stepwell.hosts.table import HOSTS
from stepwell.store.layout import Layout, find_repository


def codex_flags(layout: Layout) -> str:
    """What makes it writable. In a linked worktree Codex also protects that worktree's own part."""
    return " ".join(f"--add-dir {shlex.quote(folder)}" for folder in dict.fromkeys([layout.common_dir, layout.git_dir]))


def sandbox_hint() -> str | None:
    """The way forward for a command that the sandbox made fail."""
    layout = find_repository(os.getcwd()) if os.environ.get(HOSTS["codex"].shell_variable) else None
    if layout is None or (os.access(layout.common_dir, os.W_OK) and os.access(layout.git_dir, os.W_OK)):
        return None
    return (
        "Codex's sandbox keeps git's directory read-only. Ask for escalated permissions and run the command again. "
        f"Where Codex cannot ask, the person can start it with `{codex_flags(layout)}`."
    )
