"""Where the parts that belong to one clone live, and whether they are there."""

from __future__ import annotations

import os

from stepwell.store import live

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

LAUNCHER = "stepwell/launch"  # from git's common directory
MARKER = "stepwell-hook"  # every hook command that Stepwell has ever registered holds this word


def launcher_path(layout: Layout) -> str:
    return f"{layout.common_dir}/{LAUNCHER}"


def shims_folder(layout: Layout) -> str:
    return f"{layout.shared}/bin"


def ledger_path(layout: Layout) -> str:
    return f"{layout.shared}/install.json"


def missing_local_parts(layout: Layout) -> list[str]:
    missing = [] if os.path.exists(launcher_path(layout)) else ["launcher"]
    git_hook = (live.read_json(ledger_path(layout)) or {}).get("git_hook")
    try:
        with open(layout.at(git_hook or ""), "rb") as file:
            chained = MARKER.encode() in file.read()
    except OSError:
        chained = False
    return missing if chained else [*missing, "git commit-msg hook"]
