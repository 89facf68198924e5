"""The files of attempts that are over. A new attempt starts from them, and git rewrites only those that differ.

That spares a whole checkout, the removal of one, and parsing every task again. Nothing else passes on: the new worktree
has its own folder in git, and is cleaned by the index that the old one had before anybody worked in it.
"""

from __future__ import annotations

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from stepwell.core.proof.scratch.place import delete_folder, support_of
from stepwell.core.proof.scratch.unsaved import began_with_repositories
from stepwell.store.layout import Layout, find_repository
from stepwell.store.state import paths
from stepwell.system.git import Git

_FIRST_INDEX = "first-index"
_CACHES = "*.index"  # of parsed records; each is checked against the files whenever it is read


class UsedFiles:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.about_to_keep = threading.Lock()  # to wait for those files is quicker than a whole checkout
        self._sets: list[Path] = []

    def note_index(self, worktree: str) -> None:
        """Its time is kept too: by that, git knows which files' times prove nothing."""
        with suppress(OSError):
            shutil.copy2(f"{layout_of(worktree).git_dir}/index", support_of(worktree) / _FIRST_INDEX)

    def keep(self, worktree: str) -> None:
        """Take the files of a worktree that is about to be removed. Git would not clean the repositories in one."""
        kept = Path(self.folder, os.path.basename(worktree))
        if began_with_repositories(worktree) or not (support_of(worktree) / _FIRST_INDEX).exists():
            return
        with suppress(OSError):
            kept.mkdir(parents=True)
            for cache in Path(paths.private_folder(layout_of(worktree))).glob(_CACHES):
                shutil.move(cache, kept)
            os.rename(support_of(worktree) / _FIRST_INDEX, kept / _FIRST_INDEX)
            os.rename(worktree, kept / "files")
            self._sets.append(kept)

    def may_have_any(self) -> bool:
        return self.about_to_keep.locked() or bool(self._sets)

    def take(self) -> Path | None:
        with suppress(IndexError):
            return self._sets.pop()
        with self.about_to_keep, suppress(IndexError):
            return self._sets.pop()
        return None

    def clear(self) -> None:
        self._sets.clear()
        delete_folder(self.folder)


def fill_from(used: Path, worktree: str) -> None:
    """Make an empty worktree hold its commit's files, and no others."""
    layout, git = layout_of(worktree), Git(worktree)
    try:
        for name in set(os.listdir(used / "files")) - {".git"}:
            os.rename(used / "files" / name, f"{worktree}/{name}")
        shutil.move(used / _FIRST_INDEX, f"{layout.git_dir}/index")
        os.makedirs(paths.private_folder(layout), exist_ok=True)
        for cache in used.glob(_CACHES):
            shutil.move(cache, paths.private_folder(layout))
    finally:
        delete_folder(used)
    git.run("clean", "--quiet", "-ffdx")
    git.run("reset", "--quiet", "--hard", "--no-recurse-submodules")


def layout_of(worktree: str) -> Layout:
    layout = find_repository(worktree)
    if layout is None or layout.root != worktree:
        raise FileNotFoundError(f"{worktree}/.git")
    return layout
