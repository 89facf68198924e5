"""Files in a worktree that none of its commits can hold: changes in submodules, and repositories inside it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from stepwell.system.git import Git, GitFailed, Status, nul_list


def nested_changes(git: Git, status: Status, links: dict[str, str]) -> dict[str, str]:
    """Each such path with a digest of its content. A whole repository is one path, which ends in a slash.

    `links` are the `pointers`. Each submodule is asked itself: settings at any level can hide its changes from the
    repository around it.
    """
    found: dict[str, str] = {}
    submodules = declared(git.root) if links else []
    for folder in links:
        if not os.path.exists(f"{git.root}/{folder}/.git"):
            found |= _digests(git, list(_files_under(git, folder)))  # git shows nothing that is written there
        elif folder in submodules:
            found |= _changes_in(git, folder)
        else:
            found[f"{folder}/"] = _digest_of_repository(git, folder)  # no clone could fetch what the pointer names
    for folder in status.repositories:
        if not _is_worktree_of(git, folder):
            found[folder] = _digest_of_repository(git, folder.rstrip("/"))
    return found


def pointers(git: Git) -> dict[str, str]:
    """The commit that the index names for each submodule."""
    return pointers_and_conflicts(git)[0]


def pointers_and_conflicts(git: Git) -> tuple[dict[str, str], list[str]]:
    """Both from one listing of the index."""
    listing = "\0" + git.run("ls-files", "-z", "--stage")
    links = {path: commit for commit, path in re.findall("\0" + r"160000 (\w+) \d\t([^\0]+)", listing)}
    has_stages = any(f" {stage}\t" in listing for stage in "123")
    conflicts = re.findall(r"\0\d+ \w+ [123]\t([^\0]+)", listing) if has_stages else []
    return links, list(dict.fromkeys(conflicts))


def declared(root: str) -> list[str]:
    """The paths that .gitmodules names."""
    if not os.path.isfile(f"{root}/.gitmodules"):
        return []
    listed = Git(root).ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return [entry.partition("\n")[2] for entry in (listed or "").split("\0")[:-1]]


def _changes_in(git: Git, folder: str) -> dict[str, str]:
    """What a repository's own HEAD does not hold."""
    inner = Git(f"{git.root}/{folder}")
    status = inner.status(submodules=True)
    changed = status.changed
    untracked = set(inner.fields("ls-files", "-z", "--others", "--exclude-standard") if changed else ())
    tracked = {f"{folder}/{path}": _digest(f"{inner.root}/{path}") for path in changed if path not in untracked}
    deeper = {f"{folder}/{path}": digest for path, digest in nested_changes(inner, status, pointers(inner)).items()}
    return tracked | deeper | _digests(git, [f"{folder}/{path}" for path in changed if path in untracked])


def _digests(git: Git, untracked: list[str]) -> dict[str, str]:
    """The outer repository's ignore rules count too: its checks leave caches wherever they look."""
    if not untracked:
        return {}
    ignored = set(git.call("check-ignore", "--no-index", "-z", "--stdin", feed=nul_list(untracked))[1].split("\0"))
    return {path: _digest(f"{git.root}/{path}") for path in untracked if path not in ignored}


def _digest_of_repository(git: Git, folder: str) -> str:
    import hashlib

    try:
        content = [Git(f"{git.root}/{folder}").head(), _changes_in(git, folder)]
    except GitFailed:  # another user's, or damaged
        content = [_digests(git, list(_files_under(git, folder)))]
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def _digest(path: str) -> str:
    import hashlib

    if os.path.islink(path):
        return f"link {os.readlink(path)}"
    if os.path.isdir(path):
        return f"commit {Git(path).head()}"
    if not os.path.isfile(path):
        return "deleted"
    with open(path, "rb") as file:
        return f"{os.access(path, os.X_OK)} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _files_under(git: Git, folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(f"{git.root}/{folder}"):
        folders[:] = sorted(name for name in folders if name != ".git")
        yield from (os.path.relpath(f"{parent}/{name}", git.root) for name in sorted(names))


def _is_worktree_of(git: Git, folder: str) -> bool:
    """Hosts put their sessions' worktrees inside the checkout. Those are other work, not part of this one."""
    if not os.path.isfile(f"{git.root}/{folder}.git"):
        return False
    return f"worktree {git.root}/{folder.rstrip('/')}" in git.run("worktree", "list", "--porcelain").split("\n")
