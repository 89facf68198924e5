"""The team's git hooks. Git takes a relative `core.hooksPath` from each worktree, where untracked stubs are missing."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from stepwell.core.proof.scratch.lending import ignored_among
from stepwell.core.proof.scratch.place import Unfit
from stepwell.model.text import some_of
from stepwell.system.git import Git


def lend_hooks(checkouts: list[str], worktree: str) -> None:
    git = Git(checkouts[0])
    # Where Stepwell's own folder of hooks forwards to the team's, the second key names theirs.
    keys = ("core.hooksPath", "stepwell.previousHooksPath")
    listed = git.ask("config", "-z", "--type=path", "--get-regexp", f"^({'|'.join(keys).lower()})$") or ""
    values = dict(entry.partition("\n")[::2] for entry in listed.split("\0"))
    for key in keys:
        folder = os.path.normpath(values.get(key.lower()) or "/")
        source = next((root for root in checkouts if os.path.isdir(os.path.join(root, folder))), None)
        if os.path.isabs(folder) or not source:
            continue
        if folder.split("/")[0] in ("..", ".git"):
            message = f"Git would run no hooks in another worktree, because `{key}` is the relative path {folder}."
            raise Unfit(message, f"Run `git config {key} '{os.path.realpath(f'{source}/{folder}')}'`.")
        _copy_untracked(source, worktree, folder)


def _copy_untracked(root: str, worktree: str, folder: str) -> None:
    if not os.path.lexists(f"{worktree}/{folder}") and not Git(root).ask("ls-files", "--", f":(literal){folder}"):
        shutil.copytree(f"{root}/{folder}", f"{worktree}/{folder}", ignore_dangling_symlinks=True)
        Path(worktree, folder, ".gitignore").write_text("*\n", encoding="ascii")
    # husky's stubs are in `_`, and each runs the script of its name in the folder above.
    scripts = os.path.dirname(folder) if os.path.basename(folder) == "_" else ""
    untracked = Git(root).fields("ls-files", "-z", "--others", "--", f":(literal){scripts or folder}")
    missing = [
        path for path in untracked if os.path.isfile(f"{root}/{path}") and not os.path.lexists(f"{worktree}/{path}")
    ]
    ignored = ignored_among(root, missing)
    for path in ignored:
        os.makedirs(os.path.dirname(f"{worktree}/{path}"), exist_ok=True)
        shutil.copy2(f"{root}/{path}", f"{worktree}/{path}")
    if uncommitted := [path for path in missing if path not in ignored and "." not in os.path.basename(path)]:
        message = f"Some git hooks are not committed, so they would not run in a worktree: {some_of(uncommitted)}."
        raise Unfit(message, "Commit them, or have git ignore them.")
