"""What git ignores and a check needs: installed dependencies, and single files such as .env."""

from __future__ import annotations

import itertools
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stepwell.core.proof.scratch import python
from stepwell.core.proof.scratch.ignored import is_dependency_folder, is_virtual_environment
from stepwell.core.proof.scratch.place import Unfit, delete_folder, is_inside, support_of
from stepwell.system.git import Git, nul_list

_CACHES = (".cache", ".vite")
_LARGEST_FILE = 64 * 1024 * 1024
_MOST_DATA_FILES = 2000


def lend(root: str, worktree: str, paths: list[str], *, may_install: bool) -> None:
    """Lend those of these paths that the worktree lacks. Build folders stay behind: they hold the checkout's code."""
    missing = [
        path
        for path in paths
        if not os.path.lexists(f"{worktree}/{path}") and os.path.isdir(os.path.dirname(f"{worktree}/{path}"))
    ]
    folders = [path for path in missing if is_dependency_folder(f"{root}/{path}")]
    singles = [path for path in missing if os.path.isfile(f"{root}/{path}") and not path.endswith(".pyc")]
    for path in ignored_among(worktree, singles):
        if os.path.getsize(f"{root}/{path}") <= _LARGEST_FILE:
            shutil.copy2(f"{root}/{path}", f"{worktree}/{path}")
    is_workspace = any(own_packages(root, f"{root}/{path}") for path in folders)
    for path in folders:
        source, target = f"{root}/{path}", f"{worktree}/{path}"
        with whole_or_absent(target, worktree):
            if is_virtual_environment(source):
                python.layer_environment(source, target, worktree)
            elif os.path.isdir(f"{source}/conda-meta"):
                _Packages(root, worktree, None).lend(source, target)
            else:
                # Node and PHP follow a link to its end, and from there would find the checkout's own packages.
                needs_files = is_workspace or os.path.basename(path) != "node_modules"
                copy = shutil.copy2 if may_install else _link_or_copy if needs_files else None
                _Packages(root, worktree, copy).lend(source, target)
            if not ignored_among(worktree, [path]):
                Path(target, ".gitignore").unlink(missing_ok=True)
                Path(target, ".gitignore").write_text("*\n", encoding="ascii")


def lend_data(root: str, worktree: str, paths: Collection[str]) -> None:
    """Copy the small folders among these that the worktree lacks, such as generated code or downloaded fixtures."""
    for path in paths:
        source, target = f"{root}/{path}", f"{worktree}/{path}"
        if os.path.isdir(source) and os.path.isdir(os.path.dirname(target)) and not os.path.lexists(target):
            found = (f"{folder}/{name}" for folder, _, names in os.walk(source) for name in names)
            sizes = [os.lstat(each).st_size for each in itertools.islice(found, _MOST_DATA_FILES + 1)]
            if len(sizes) <= _MOST_DATA_FILES and sum(sizes) <= _LARGEST_FILE:
                with suppress(OSError):  # a socket, say; what is then missing shows in the control run
                    shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))


def ignored_among(worktree: str, paths: list[str]) -> list[str]:
    if not paths:
        return []
    return Git(worktree).call("check-ignore", "-z", "--stdin", feed=nul_list(paths))[1].split("\0")[:-1]


def own_packages(root: str, folder: str) -> list[str]:
    """The packages in a dependency folder that are links to the checkout's own code."""
    if os.path.basename(folder) != "node_modules":
        return []
    links = (link for pattern in ("*", "@*/*") for link in Path(folder).glob(pattern) if link.is_symlink())
    ends = {str(link.relative_to(folder)): os.path.realpath(link) for link in links}
    return [name for name, end in ends.items() if is_inside(end, root) and "/node_modules/" not in end[len(root) :]]


@contextmanager
def whole_or_absent(target: str, worktree: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        delete_folder(target)
        hint = f"Make room in {support_of(worktree).parent.parent}, or have `[run] setup` install it there."
        raise Unfit(
            f"{os.path.basename(target)} could not be copied or linked into a worktree: {error}", hint
        ) from None


class _Packages:
    """With a way to copy files, the result is a folder of its own. With none, each package is one link."""

    def __init__(self, root: str, worktree: str, copy: Callable[[str, str], object] | None) -> None:
        self.root, self.worktree, self.copy = root, worktree, copy

    def lend(self, source: str, target: str) -> None:
        os.mkdir(target)
        kind = os.path.basename(source)
        for entry in os.scandir(source):
            there = f"{target}/{entry.name}"
            if kind == "node_modules" and entry.name.startswith(_CACHES):
                continue
            if entry.is_symlink():
                os.symlink(self._moved_link(entry.path), there)
            elif entry.is_dir():
                if self.copy or entry.name == ".bin" or entry.name.startswith("@"):
                    self.lend(entry.path, there)
                else:
                    os.symlink(entry.path, there)
            elif entry.is_file() and kind == ".bin":
                self._copy_launcher(entry.path, there)
            elif entry.is_file():
                (self.copy or shutil.copy2)(entry.path, there)

    def _moved_link(self, link: str) -> str:
        end = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        if not is_inside(end, self.root):
            end = os.path.realpath(link)
        if not is_inside(end, self.root):
            return end
        return os.path.relpath(end, os.path.dirname(link))

    def _copy_launcher(self, source: str, target: str) -> None:
        """pnpm writes the checkout's path into each."""
        text = Path(source).read_bytes()
        if text.startswith(b"#!"):
            text = text.replace(os.fsencode(f"{self.root}/"), os.fsencode(f"{self.worktree}/"))
        Path(target).write_bytes(text)
        shutil.copymode(source, target)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
