"""The files of untracked state that other packages use. The modules beside this one name their own."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout


def shared_folder(layout: Layout) -> str:
    """For every worktree of the clone."""
    return layout.shared


def private_folder(layout: Layout) -> str:
    """For one worktree."""
    return layout.private


def last_handoff(layout: Layout) -> str:
    return f"{layout.private}/last-handoff.json"


def shims_folder(layout: Layout) -> str:
    return f"{layout.shared}/bin"


def install_ledger(layout: Layout) -> str:
    return f"{layout.shared}/install.json"


def check_logs(layout: Layout) -> str:
    return f"{layout.shared}/logs"


def exclusive_lock(layout: Layout) -> str:
    return f"{layout.shared}/exclusive-check.lock"


def check_slots(layout: Layout) -> str:
    return f"{layout.shared}/run/check-slots"


def check_waits(layout: Layout) -> str:
    return f"{layout.private}/check-waits"


def accepted_git(layout: Layout) -> str:
    """Notes the git program that was last found recent enough."""
    return f"{layout.shared}/accepted-git"


def run_folder(layout: Layout) -> str:
    return f"{layout.shared}/run"


def run_logs(layout: Layout) -> str:
    return f"{layout.shared}/run/logs"


def engine_log(layout: Layout) -> str:
    return f"{layout.shared}/run/engine.log"


def agent_brief(layout: Layout) -> str:
    return f"{layout.private}/brief.md"


def session_lock(layout: Layout) -> str:
    return f"{layout.private}/session.lock"


def last_sessions(layout: Layout) -> str:
    return f"{layout.private}/last-sessions.json"


def last_caller(layout: Layout) -> str:
    return f"{layout.private}/caller.json"


def config_cache(layout: Layout) -> str:
    return f"{layout.private}/config.json"


def documents_cache(layout: Layout) -> str:
    return f"{layout.private}/documents.cache"


def rollback_plan(layout: Layout) -> str:
    return f"{layout.private}/rollback.json"


def retry_mark(layout: Layout, name: str) -> str:
    return f"{layout.private}/{name}"


def is_state(layout: Layout, full_path: str) -> bool:
    """Whether it is the clone's or this worktree's folder of state, or lies in one. Some disks ignore case."""
    return f"{full_path}/".lower().startswith((f"{layout.shared}/".lower(), f"{layout.private}/".lower()))


def all_folders(layout: Layout) -> list[str]:
    """The clone's folder of state and each linked worktree's, whether or not they exist."""
    linked = f"{layout.common_dir}/worktrees"
    names = os.listdir(linked) if os.path.isdir(linked) else []
    return [layout.shared, *(f"{linked}/{name}/stepwell" for name in names)]
