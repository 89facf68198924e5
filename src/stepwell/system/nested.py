"""Files in a worktree that none of its commits can hold: changes in submodules, and repositories inside it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator

from stepwell.system.git import Git, GitFailed, Status, nul_list


def nested_changes(git: Git, status: Status) -> dict[str, str]:
    """Each such path with a digest of its content. A whole repository is one path, which ends in a slash."""
    found: dict[str, str] = {}
    for folder in status.dirty_submodules:
        found |= _changes_in(git, folder)
    for folder in _absent_submodules(git):
        found |= _digests(git, list(_files_under(git, folder)))
    for folder in status.repositories:
        if not _is_worktree_of(git, folder):
            found[folder] = _digest_of_repository(git, folder.rstrip("/"))
    return found


def _changes_in(git: Git, folder: str) -> dict[str, str]:
    """What a repository's own HEAD does not hold."""
    inner = Git(f"{git.root}/{folder}")
    status = inner.status(submodules=True)
    untracked = set(inner.fields("ls-files", "-z", "--others", "--exclude-standard"))
    changed = [path for path in status.changed if path not in status.dirty_submodules]
    tracked = {f"{folder}/{path}": _digest(f"{inner.root}/{path}") for path in changed if path not in untracked}
    deeper = {f"{folder}/{path}": digest for path, digest in nested_changes(inner, status).items()}
    return tracked | deeper | _digests(git, [f"{folder}/{path}" for path in changed if path in untracked])


def _digests(git: Git, untracked: list[str]) -> dict[str, str]:
    """The outer repository's ignore rules count too: its checks leave caches wherever they look."""
    if not untracked:
        return {}
    ignored = set(git.call("check-ignore", "--no-index", "-z", "--stdin", feed=nul_list(untracked))[1].split("\0"))
    return {path: _digest(f"{git.root}/{path}") for path in untracked if path not in ignored}


def _digest_of_repository(git: Git, folder: str) -> str:
    try:
        content = [Git(f"{git.root}/{folder}").head(), _changes_in(git, folder)]
    except GitFailed:  # another user's, or damaged
        content = [_digests(git, list(_files_under(git, folder)))]
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def _digest(path: str) -> str:
    if os.path.islink(path):
        return f"link {os.readlink(path)}"
    if os.path.isdir(path):
        return f"commit {Git(path).head()}"
    if not os.path.isfile(path):
        return "deleted"
    with open(path, "rb") as file:
        return f"{os.access(path, os.X_OK)} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _absent_submodules(git: Git) -> list[str]:
    """Git shows nothing that is written into the folder of a submodule that is not checked out."""
    if not os.path.exists(f"{git.root}/.gitmodules"):
        return []
    listed = git.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$") or ""
    folders = [entry.partition("\n")[2] for entry in listed.split("\0")[:-1]]
    absent = [f":(literal){folder}" for folder in folders if not os.path.exists(f"{git.root}/{folder}/.git")]
    entries = (git.ask("ls-files", "-z", "--stage", "--", *absent) or "").split("\0") if absent else []
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]


def _files_under(git: Git, folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(f"{git.root}/{folder}"):
        folders[:] = sorted(name for name in folders if name != ".git")
        yield from (os.path.relpath(f"{parent}/{name}", git.root) for name in sorted(names))


def _is_worktree_of(git: Git, folder: str) -> bool:
    """Hosts put their sessions' worktrees inside the checkout. Those are other work, not part of this one."""
    if not os.path.isfile(f"{git.root}/{folder}.git"):
        return False
    return f"worktree {git.root}/{folder.rstrip('/')}" in git.run("worktree", "list", "--porcelain").split("\n")
