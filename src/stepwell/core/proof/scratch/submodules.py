"""Submodules and LFS files in a scratch worktree. They come from the user's checkout wherever it has them."""

from __future__ import annotations

import os
from pathlib import Path

from stepwell.model.errors import Refused
from stepwell.system.git import Git, GitFailed, nul_list
from stepwell.system.nested import declared, pointers

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def check_out(root: str, worktree: str) -> None:
    """Bring each submodule to the commit that the index names. One that the user left empty stays empty."""
    git = Git(worktree, GIT_TERMINAL_PROMPT="0")
    for path, commit in pointers(git).items():
        source, target = f"{root}/{path}", f"{worktree}/{path}"
        try:
            if not os.path.exists(f"{target}/.git"):
                if os.path.exists(f"{source}/.git"):
                    _clone(source, target)
                elif os.path.isdir(source):
                    continue
                elif path in declared(worktree):
                    options = ("--quiet", "--checkout", "--recursive", "--", path)
                    git.run("-c", "submodule.active=.", "submodule", "update", *options)
            if not os.path.exists(f"{target}/.git"):
                raise GitFailed("submodule", ".gitmodules gives no address for it.")
            _move_to(source, target, commit)
        except GitFailed as failure:
            message = f"Submodule {path} cannot be checked out at {commit[:12]} in a worktree. {failure.message}"
            raise Refused("submodule", message, "Fetch that commit in your checkout's submodule.") from None
        check_out(source, target)


def fill_large_files(worktree: str) -> None:
    """With `--skip-smudge`, git leaves LFS pointers even where this clone has the content."""
    git = Git(worktree, GIT_LFS_SKIP_SMUDGE="0")
    filters = git.ask("config", "--get-regexp", r"^filter\.lfs\.") or ""
    if not (filters and ("--skip" in filters or "GIT_LFS_SKIP_SMUDGE" in os.environ)):
        return
    git.call("lfs", "checkout")
    # That knows only HEAD's files. Staged ones are written again, through the whole filter.
    staged = git.fields("diff-index", "--cached", "-z", "--name-only", "--diff-filter=AM", "HEAD", "--")
    staged = [path for path in staged if os.path.isfile(f"{worktree}/{path}")]
    for path in staged:
        os.remove(f"{worktree}/{path}")
    whole = ("-c", "filter.lfs.process=git-lfs filter-process")
    git.run(*whole, "checkout-index", "--index", "-z", "--stdin", feed=nul_list(staged))


def _clone(source: str, target: str) -> None:
    """A repository of its own, so that nothing done in it reaches the user's. Their branches are its `checkout`."""
    theirs, ours = Git(source), Git(target)
    theirs.run(*_NO_HOOKS, "clone", "--quiet", "--no-checkout", "--origin=checkout", source, target)
    if url := theirs.ask("config", "--get", "remote.origin.url"):
        ours.run("remote", "add", "--", "origin", url)
        ours.run("fetch", "--quiet", "--no-recurse-submodules", source, "+refs/remotes/origin/*:refs/remotes/origin/*")
    store = os.path.join(source, theirs.run("rev-parse", "--git-common-dir"))
    ours.run("config", "lfs.storage", theirs.ask("config", "--get", "lfs.storage") or f"{store}/lfs")
    excluded = Path(store, "info/exclude")
    os.makedirs(f"{target}/.git/info", exist_ok=True)
    Path(target, ".git/info/exclude").write_bytes(
        (excluded.read_bytes() if excluded.is_file() else b"") + b"\n__pycache__/\n"
    )


def _move_to(source: str, target: str, commit: str) -> None:
    git = Git(target, GIT_TERMINAL_PROMPT="0")
    if not git.resolve(f"{commit}^{{commit}}"):
        is_there = os.path.exists(f"{source}/.git") and Git(source).resolve(f"{commit}^{{commit}}")
        git.run("fetch", "--quiet", "--no-recurse-submodules", source if is_there else "origin", commit)
    git.run("update-ref", f"refs/remotes/checkout/{commit}", commit)  # it came from elsewhere, so it is held there
    git.run(*_NO_HOOKS, "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit)
    git.run("clean", "--quiet", "-ffd")
    fill_large_files(target)
