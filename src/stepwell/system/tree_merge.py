"""Three-way merges of trees that touch no checkout. `git merge-tree` can do this only since git 2.40."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.model.line_merge import is_changelog, merge_lines
from stepwell.model.record import Record
from stepwell.system import trees
from stepwell.system.git import Git, GitFailed, nul_list

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "merge.directoryRenames": "false",
    "submodule.recurse": "false",
}


class Merged(Record):
    tree: str  # where files conflict, it has one side's
    conflicts: list[str] = []


def merge(git_dir: str, bases: list[str], ours: str, theirs: str, *, force: bool = False) -> Merged:
    """With `force`, theirs wins where they conflict; otherwise ours stands in."""
    with _empty_checkout(git_dir, ours) as git:
        code, out, error = git.call("merge-recursive", *["--theirs"] * force, *bases, "--", ours, theirs)
        conflicts = _settle_conflicts(git, "3" if force else "2") if code else []
        if code and not conflicts:
            raise GitFailed("merge-recursive", f"{out}{error}")
        by_line = _merge_by_line(git, bases[0], ours, theirs, None if force else conflicts) if len(bases) == 1 else []
        return Merged(tree=git.run("write-tree"), conflicts=[path for path in conflicts if path not in by_line])


def with_entries(git_dir: str, tree: str, entries: dict[str, str]) -> str:
    """The tree with these files changed. They are given as `trees.differences` gives them."""
    with _empty_checkout(git_dir, tree) as git:
        trees.set_entries(git, entries)
        return git.run("write-tree")


@contextmanager
def _empty_checkout(git_dir: str, tree: str) -> Iterator[Git]:
    """An index of this tree over an empty folder. A merge writes only the files that it changes."""
    with tempfile.TemporaryDirectory(prefix="stepwell-merge-") as folder:
        os.mkdir(files := f"{folder}/files")
        git = Git(
            files,
            GIT_DIR=git_dir,
            GIT_WORK_TREE=files,
            GIT_INDEX_FILE=f"{folder}/index",
            GIT_LFS_SKIP_SMUDGE="1",
            GIT_CONFIG_PARAMETERS=" ".join(f"'{key}={value}'" for key, value in _SETTINGS.items()),
        )
        git.run("read-tree", tree)
        yield git


def _settle_conflicts(git: Git, stage: str) -> list[str]:
    chosen: dict[str, str] = {}
    for entry in git.fields("ls-files", "--unmerged", "-z"):
        facts, _, path = entry.partition("\t")
        mode, blob, its_stage = facts.split()
        chosen[path] = f"{mode} {blob}" if its_stage == stage else chosen.get(path, trees.DELETED)
    trees.set_entries(git, chosen)
    return list(chosen)


def _merge_by_line(git: Git, base: str, ours: str, theirs: str, conflicts: list[str] | None) -> list[str]:
    """For changelogs, where neighbouring entries conflict, and `merge=union` files, where git keeps removed lines.

    `conflicts` is None after a forced merge, which does not tell of them.
    """
    changed = trees.differences(git, base, theirs)
    answers = git.fields("check-attr", "--cached", "-z", "--stdin", "merge", feed=nul_list(list(changed)))
    entries = {}
    for path, driver in zip(answers[::3], answers[2::3], strict=True):
        if driver != "union" and not (is_changelog(path) and (conflicts is None or path in conflicts)):
            continue
        old, mine, other = (git.show(side, path) for side in (base, ours, theirs))
        if old != mine and (lines := merge_lines(*(_whole_lines(text or "") for text in (old, mine, other)))):
            blob = git.run("hash-object", "-w", "--no-filters", "--stdin", feed="".join(lines))
            entries[path] = f"100644 {blob}"
    trees.set_entries(git, entries)
    return list(entries)


def _whole_lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
