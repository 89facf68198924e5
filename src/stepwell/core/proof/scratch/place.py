"""Where a scratch worktree is, and what Stepwell keeps beside it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from stepwell.model.errors import Refused

SUPPORT = "_support"


class Unfit(Refused):
    """A check in this worktree would not test its code, or a commit would not meet the team's hooks."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__("worktree-unfit", message, hint)


def support_of(worktree: str) -> Path:
    """A folder for what must not be in the worktree itself. It goes with the worktree."""
    return Path(worktree).parent / SUPPORT / Path(worktree).name


def is_inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def delete_folder(folder: str | Path) -> None:
    """Also where a tool, such as Go, has made its folders read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for path in (f"{parent}/{name}" for name in names):
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
