"""What git ignores in a checkout, and what kind of thing each is. `start` imports this, so it stays light."""

from __future__ import annotations

import os

from stepwell.store.layout import RECORDS, is_under
from stepwell.system.git import Git

_PACKAGE_FOLDERS = ("node_modules", "vendor", "bower_components", "__pypackages__")
# These hold the checkout's code in another form, or nothing that a test needs.
_MADE_FROM_CODE = ("build", "dist", "out", "target", "lib", "bin", "obj", "_build", "coverage", "htmlcov", "site")


def ignored_paths(git: Git) -> list[str]:
    """The checkout's ignored files and folders. A folder stands for all that is in it."""
    paths: list[str] = []
    for entry in sorted(git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")):
        path = entry.rstrip("/")
        # Git also names a folder that merely holds nothing but ignored paths.
        if not (paths and is_under(path, paths[-1]) and is_dependency_folder(f"{git.root}/{paths[-1]}")):
            paths.append(path)
    return paths


def lendable_paths(git: Git) -> list[str]:
    """Those that a proof's worktrees may borrow besides dependencies: not builds, caches or tools' own folders."""

    def is_lendable(path: str) -> bool:
        name, full = os.path.basename(path), f"{git.root}/{path}"
        if not os.path.isdir(full):
            return not name.endswith((".pyc", ".tsbuildinfo"))
        is_made = name in _MADE_FROM_CODE or name.startswith(".") or "cache" in name.lower()
        return not (is_made or is_dependency_folder(full))

    return [path for path in ignored_paths(git) if not is_under(path, RECORDS) and is_lendable(path)]


def is_dependency_folder(folder: str) -> bool:
    is_named = os.path.basename(folder) in _PACKAGE_FOLDERS and os.path.isdir(folder)
    return is_named or is_virtual_environment(folder) or os.path.isdir(f"{folder}/conda-meta")


def is_virtual_environment(folder: str) -> bool:
    return os.path.isfile(f"{folder}/pyvenv.cfg") and os.path.isdir(f"{folder}/bin")
