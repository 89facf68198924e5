"""Whether all the content of a worktree is held elsewhere. Files that git ignores are not content."""

from __future__ import annotations

import json
import os

from stepwell.core.proof.scratch.place import support_of
from stepwell.model.record import Record
from stepwell.system import files, trees
from stepwell.system.git import Git
from stepwell.system.nested import declared, pointers

_TOP = "."


class Unsaved(Record):
    tree: str | None = None  # the worktree's files, if they are held nowhere else; a commit can save them
    nested: dict[str, str] = {}  # what no commit of this repository can hold: each path, with the cause

    @property
    def is_empty(self) -> bool:
        return not (self.tree or self.nested)


def unsaved_in(worktree: str, *, held: str | None = None) -> Unsaved:
    """Ask this before removing any worktree. `held` is a result of `files_of` that the caller has saved."""
    if (support_of(worktree) / "copy").exists() or not (os.path.isdir(worktree) and os.listdir(worktree)):
        return Unsaved()
    if not os.path.isfile(f"{worktree}/.git"):
        return Unsaved(nested={_TOP: "its folder is no longer a worktree of this repository"})
    start = _start_of(worktree)
    nested = _nested_work(worktree, "", start)
    tree = files_of(worktree, without=list(nested))
    committed = None if start else Git(worktree).resolve("HEAD^{tree}")
    return Unsaved(tree=None if tree in (held, start.get(_TOP), committed) else tree, nested=nested)


def is_held(git: Git, branch: str) -> bool:
    """Whether other branches or tags hold every commit of this branch."""
    others = (f"--exclude={branch}", "--branches", "--remotes", "--tags")
    return not git.run("rev-list", "-1", "--ignore-missing", f"refs/heads/{branch}", "--not", *others, "--")


def mark_as_copy(worktree: str) -> None:
    """Nobody works in it: it holds a commit's files, and what setup and checks make of them."""
    support_of(worktree).mkdir(parents=True, exist_ok=True)
    (support_of(worktree) / "copy").touch()


def hand_over(worktree: str) -> None:
    """From now on somebody works in it. What it holds at this moment can be made again."""
    start = {path: files_of(f"{worktree}/{path}") for path in [_TOP, *_all_repositories(worktree)]}
    files.write(str(support_of(worktree) / "start.json"), json.dumps(start))
    (support_of(worktree) / "copy").unlink(missing_ok=True)


def files_of(root: str, *, without: list[str] | None = None) -> str:
    """A tree of the tracked and unignored files, with no new pointer for the nested repositories `without`."""
    git = Git(root)
    with trees.scratch_index(git, git.run("rev-parse", "--absolute-git-dir")) as index:
        listed = index.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        trees.stage(index, [path for path in dict.fromkeys(listed) if not path.endswith("/")])
        if without:
            index.run("update-index", "--force-remove", "--", *without)
        return index.run("write-tree")


def _start_of(worktree: str) -> dict[str, str]:
    path = support_of(worktree) / "start.json"
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _repositories(root: str) -> list[str]:
    git = Git(root)
    untracked = git.fields("ls-files", "-z", "--others", "--exclude-standard")
    return [*pointers(git), *(path[:-1] for path in untracked if path.endswith("/"))]


def _all_repositories(root: str) -> list[str]:
    here = [path for path in _repositories(root) if os.path.exists(f"{root}/{path}/.git")]
    return [*here, *(f"{path}/{inner}" for path in here for inner in _all_repositories(f"{root}/{path}"))]


def _nested_work(root: str, prefix: str, start: dict[str, str]) -> dict[str, str]:
    found = {}
    for path in _repositories(root):
        folder, name = f"{root}/{path}", prefix + path
        is_submodule = path in declared(root)
        kind = "submodule" if is_submodule else "nested repository"
        if not os.path.exists(f"{folder}/.git"):
            if os.path.isdir(folder) and os.listdir(folder):
                found[path] = f"{kind} {name} is not checked out, and has files in it"
        elif not (is_submodule or name in start):
            found[path] = f"{name} is a new git repository inside this one"
        elif inner := _nested_work(folder, f"{name}/", start):
            found[path] = "; ".join(inner.values())
        elif files_of(folder) not in (start.get(name), Git(folder).resolve("HEAD^{tree}")):
            found[path] = f"{kind} {name} has uncommitted changes"
        elif Git(folder).run("rev-list", "-1", "--exclude=refs/tags/*", "--all", "--not", "--remotes"):
            found[path] = f"{kind} {name} has commits that exist nowhere else"
    return found
