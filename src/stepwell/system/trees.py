"""Trees built in a scratch index, so that what the user has staged is never disturbed."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from stepwell.system.git import Git, nul_list

DELETED = "deleted"


@contextmanager
def scratch_index(git: Git, git_dir: str) -> Iterator[Git]:
    with _scratch_folder() as folder:
        yield copy_index(git, git_dir, folder)


def _scratch_folder() -> AbstractContextManager[str]:
    from tempfile import TemporaryDirectory  # those who only compare trees, such as session start, need not import it

    return TemporaryDirectory(prefix="stepwell-")


def copy_index(git: Git, git_dir: str, folder: str) -> Git:
    """Git, aimed at a copy of the index. Its cached file times spare git from reading every file again."""
    import shutil

    if os.path.exists(f"{git_dir}/index"):
        shutil.copy2(f"{git_dir}/index", f"{folder}/index")
    return Git(git.root, **{**git.variables, "GIT_INDEX_FILE": f"{folder}/index"})


def stage(git: Git, paths: list[str], as_staged: dict[str, str] | None = None) -> None:
    """Take these files from the worktree, or `as_staged`: only the index knows of `git rm --cached` or `--chmod`."""
    ready = as_staged or {}
    if entries := [f"{ready[path]}\t{path}" for path in paths if path in ready]:
        git.run("update-index", "-z", "--index-info", feed=nul_list(entries))
    paths = [path for path in paths if path not in ready]
    # A file that became a folder goes when the folder's files are added. Named itself, git may refuse it.
    folders = {path[:end] for path in paths for end, letter in enumerate(path) if letter == "/"}
    paths = [path for path in paths if path not in folders or not _is_folder(f"{git.root}/{path}")]
    # Nor will it look for the files of a folder that became a link.
    links = tuple(f"{folder}/" for folder in folders if os.path.islink(f"{git.root}/{folder}"))
    if gone := [path for path in paths if path.startswith(links)]:
        git.run("update-index", "--force-remove", "-z", "--stdin", feed=nul_list(gone))
    if paths := [path for path in paths if not path.startswith(links)]:
        git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=nul_list(paths))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def tree_without(git: Git, tree: str, folders: list[str]) -> str:
    """A commit's or tree's content less these folders. Only the trees on the way to them are read."""
    return _without(git, tree, folders) or git.run("mktree")


def _without(git: Git, tree: str, folders: list[str]) -> str | None:
    """None if nothing is left."""
    kept = []
    for entry in git.fields("ls-tree", "-z", "--full-tree", tree):
        facts, _, name = entry.partition("\t")
        mode, kind, content = facts.split()
        inside = [folder.removeprefix(f"{name}/") for folder in folders if folder.startswith(f"{name}/")]
        if name not in folders and (left := _without(git, content, inside) if inside and kind == "tree" else content):
            kept.append(f"{mode} {kind} {left}\t{name}")
    return git.run("mktree", "-z", "--missing", feed=nul_list(kept)) if kept else None


def with_changes(git: Git, tree: str, changes: dict[str, str]) -> str:
    """A tree with some entries replaced, as `differences` gives them."""
    if not changes:
        return tree
    gone = f"0 {'0' * len(tree)}"
    entries = [f"{gone if entry == DELETED else entry}\t{path}" for path, entry in changes.items()]
    entries.sort(key=lambda entry: not entry.startswith(gone))  # a file may take the place of a folder
    with _scratch_folder() as folder:
        index = Git(git.root, **{**git.variables, "GIT_INDEX_FILE": f"{folder}/index"})
        index.run("read-tree", tree)
        index.run("update-index", "--replace", "-z", "--index-info", feed=nul_list(entries))
        return index.run("write-tree")


def set_entries(git: Git, entries: dict[str, str]) -> None:
    """Change an index, and no file. The entries are as `differences` gives them."""
    if removed := [path for path, entry in entries.items() if entry == DELETED]:
        git.run("update-index", "--force-remove", "-z", "--stdin", feed=nul_list(removed))
    if added := [f"{entry}\t{path}" for path, entry in entries.items() if entry != DELETED]:
        git.run("update-index", "-z", "--index-info", feed=nul_list(added))


def commit_of(git: Git, tree: str, parents: list[str], message: str) -> str:
    """A commit for Stepwell's own use, which no branch will hold. It needs no identity, key or hook."""
    people = ("AUTHOR", "COMMITTER")
    identity = {f"GIT_{who}_{key}": value for who in people for key, value in (("NAME", "Stepwell"), ("EMAIL", ""))}
    options = [word for parent in parents for word in ("-p", parent)]
    return Git(git.root, **identity).run("commit-tree", "--no-gpg-sign", *options, f"{tree}^{{tree}}", feed=message)


def differences(
    git: Git, old: str | None, new: str, *options: str, paths: Sequence[str] = (), besides: str = ""
) -> dict[str, str]:
    """Each path that differs between two trees, with its new mode and blob or DELETED. None is the empty tree.

    The folder `besides` is not looked into.
    """
    compared = (old or empty_tree(git), new, "--", *paths, *([f":(exclude,literal){besides}"] if besides else []))
    without_index = Git(git.root, **{**git.variables, "GIT_INDEX_FILE": ""})  # git would read it, and not use it
    fields = iter(without_index.fields("diff-tree", "-r", "-z", "--ignore-submodules=none", *options, *compared))
    changes = {}
    for entry in fields:
        _, mode, _, blob, kind = entry.split()
        changes[next(fields)] = DELETED if kind == "D" else f"{mode} {blob}"
    return changes


def empty_tree(git: Git) -> str:
    return git.run("hash-object", "-t", "tree", "--stdin")


def settle_index(git: Git, git_dir: str, paths: list[str]) -> None:
    """Make the real index agree with HEAD about these files."""
    if paths:
        index_is_locked(git_dir)  # waits for an editor's `git status`
        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        Git(git.root, GIT_LITERAL_PATHSPECS="1").run("reset", "--quiet", *from_stdin, feed=nul_list(paths))


def index_is_locked(git_dir: str) -> bool:
    """Editors run git all the time, so a lock counts only once it has stood for a second."""
    for _ in range(20):
        if not os.path.exists(f"{git_dir}/index.lock"):
            return False
        time.sleep(0.05)
    return True
