"""Whether all the content of a worktree is held elsewhere.

Files that git ignores are not content, and nor are a task's templated files that nobody has written in.
"""

from __future__ import annotations

import json
import os

from stepwell.core.proof.scratch.place import support_of
from stepwell.model.record import Record
from stepwell.store.layout import WORK, find_repository, is_under
from stepwell.store.records import templated
from stepwell.system import files, trees
from stepwell.system.git import Git
from stepwell.system.nested import declared

_TOP = "."


class Unsaved(Record):
    tree: str | None = None  # the worktree's files, if they are held nowhere else; a commit can save them
    nested: dict[str, str] = {}  # what no commit of this repository can hold: each path, with the cause

    @property
    def is_empty(self) -> bool:
        return not (self.tree or self.nested)


class _Listing(Record):
    """One look at a repository's files."""

    root: str
    changed: list[str]  # against the index: modified, removed and untracked files
    repositories: list[str]  # inside it: submodules, and untracked ones


def unsaved_in(worktree: str, *, held: str | None = None) -> Unsaved:
    """Ask this before removing any worktree. `held` is a result of `files_of` that the caller has saved."""
    if (support_of(worktree) / "copy").exists() or not (os.path.isdir(worktree) and os.listdir(worktree)):
        return Unsaved()
    if not os.path.isfile(f"{worktree}/.git"):
        return Unsaved(nested={_TOP: "its folder is no longer a worktree of this repository"})
    start, listing = _start_of(worktree), _look_at(worktree)
    nested = _nested_work(listing, "", start)
    tree = _tree_of(listing, without=list(nested))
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
    start = {os.path.relpath(each.root, worktree): _tree_of(each) for each in _with_inner(_look_at(worktree))}
    files.write(str(support_of(worktree) / "start.json"), json.dumps(start))
    (support_of(worktree) / "copy").unlink(missing_ok=True)


def began_with_repositories(worktree: str) -> bool:
    return any(path != _TOP for path in _start_of(worktree))


def files_of(root: str) -> str:
    """A tree of the tracked and unignored files."""
    return _tree_of(_look_at(root))


def _look_at(root: str) -> _Listing:
    changed, repositories = [], []
    for entry in Git(root).fields("ls-files", "-z", "-t", "--stage", "--modified", "--others", "--exclude-standard"):
        tag, path = entry[0], entry[2:] if entry[0] == "?" else entry.partition("\t")[2]
        if path.endswith("/") or (tag != "?" and entry.startswith("160000", 2)):
            repositories.append(path.rstrip("/"))
        is_template = tag == "?" and is_under(path, WORK) and templated.is_untouched(f"{root}/{path}")
        if tag in "?C" and not (path.endswith("/") or is_template):
            changed.append(path)
    return _Listing(root=root, changed=list(dict.fromkeys(changed)), repositories=list(dict.fromkeys(repositories)))


def _tree_of(listing: _Listing, without: list[str] | None = None) -> str:
    """With no new pointer for the nested repositories `without`."""
    git, layout = Git(listing.root), find_repository(listing.root)
    git_dir = layout.git_dir if layout and layout.root == git.root else git.run("rev-parse", "--absolute-git-dir")
    with trees.scratch_index(git, git_dir) as index:
        trees.stage(index, listing.changed)
        if without:
            index.run("update-index", "--force-remove", "--", *without)
        return index.run("write-tree")


def _start_of(worktree: str) -> dict[str, str]:
    path = support_of(worktree) / "start.json"
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _with_inner(listing: _Listing) -> list[_Listing]:
    folders = (f"{listing.root}/{path}" for path in listing.repositories)
    inner = (_with_inner(_look_at(folder)) for folder in folders if os.path.exists(f"{folder}/.git"))
    return [listing, *(each for listings in inner for each in listings)]


def _nested_work(listing: _Listing, prefix: str, start: dict[str, str]) -> dict[str, str]:
    root, found = listing.root, {}
    for path in listing.repositories:
        folder, name = f"{root}/{path}", prefix + path
        is_submodule = path in declared(root)
        kind = "submodule" if is_submodule else "nested repository"
        if not os.path.exists(f"{folder}/.git"):
            if os.path.isdir(folder) and os.listdir(folder):
                found[path] = f"{kind} {name} is not checked out, and has files in it"
        elif not (is_submodule or name in start):
            found[path] = f"{name} is a new git repository inside this one"
        elif inner := _nested_work(inside := _look_at(folder), f"{name}/", start):
            found[path] = "; ".join(inner.values())
        elif _tree_of(inside) not in (start.get(name), Git(folder).resolve("HEAD^{tree}")):
            found[path] = f"{kind} {name} has uncommitted changes"
        elif Git(folder).run("rev-list", "-1", "--exclude=refs/tags/*", "--all", "--not", "--remotes"):
            found[path] = f"{kind} {name} has commits that exist nowhere else"
    return found
