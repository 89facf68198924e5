"""Where things live, and how a project is found without starting git."""

from __future__ import annotations

import os

RECORDS = ".stepwell"
CONFIG = f"{RECORDS}/config.toml"
TASKS = f"{RECORDS}/tasks"
PHASES = f"{RECORDS}/phases"
DECISIONS = f"{RECORDS}/decisions"
SPEC = f"{RECORDS}/SPEC.md"
AMENDMENTS = f"{RECORDS}/amendments"
WORK = f"{RECORDS}/work"
JOURNAL = f"{RECORDS}/journal"
NOTES = f"{RECORDS}/notes"
LEARNINGS = f"{RECORDS}/learnings"
LOCAL = f"{RECORDS}/local"
STATE = f"{LOCAL}/STATE.md"
NEXT = f"{LOCAL}/next.md"


class Layout:
    def __init__(self, root: str, git_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = _pointer(git_dir, "commondir") or git_dir
        self.shared = f"{self.common_dir}/stepwell"  # for every worktree of this clone
        self.private = f"{git_dir}/stepwell"  # for this worktree, and removed with it

    def at(self, path: str) -> str:
        return os.path.join(self.root, path)

    def local(self, name: str = "") -> str:
        """A path in `local/`. The folder ignores itself, so it stays ignored on every branch."""
        ignore = self.at(f"{LOCAL}/.gitignore")
        if not os.path.isfile(ignore) or not os.path.getsize(ignore):
            os.makedirs(self.at(LOCAL), exist_ok=True)
            with open(ignore, "wb") as file:
                file.write(b"*\n")
        return self.at(f"{LOCAL}/{name}")

    def relative(self, path: str, cwd: str) -> str | None:
        """A path as seen from the root, links followed; None if it lies outside the worktree."""
        full = os.path.realpath(os.path.join(cwd, path))
        if full == self.root:
            return "."
        if full.startswith(self.root + "/"):
            return full[len(self.root) + 1 :]
        # On a disk that ignores case or the form of accents, as macOS's does, the root has other spellings.
        depth, parts = self.root.count("/") + 1, full.split("/")
        try:
            is_inside = os.path.samefile("/".join(parts[:depth]), self.root)
        except OSError:
            return None
        return ("/".join(parts[depth:]) or ".") if is_inside else None

    @property
    def is_initialised(self) -> bool:
        return os.path.exists(self.at(CONFIG))


def is_under(path: str, folder: str) -> bool:
    return folder in (path, ".") or path.startswith(folder + "/")


def find_repository(start: str) -> Layout | None:
    """The worktree that holds `start`. A submodule without Stepwell belongs to the project around it."""
    folder = os.path.realpath(start)
    submodule = None
    while True:
        if os.path.isfile(f"{folder}/.git/HEAD"):
            layout = Layout(folder, f"{folder}/.git")
        elif git_dir := _pointer(folder, ".git"):
            layout = Layout(folder, git_dir)
        else:
            layout = None
        if layout:
            if layout.is_initialised:
                return layout
            if "/modules/" not in layout.git_dir.removeprefix(folder):
                return submodule or layout
            submodule = submodule or layout
        if folder == os.path.dirname(folder):
            return submodule
        folder = os.path.dirname(folder)


def _pointer(folder: str, name: str) -> str | None:
    """Where one of git's one-line pointer files leads."""
    try:
        with open(f"{folder}/{name}", "rb") as file:
            target = os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\r\n")
    except OSError:
        return None
    return os.path.realpath(os.path.join(folder, target))
