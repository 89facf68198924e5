"""An id for a task's own change. It survives a clean rebase and a new worktree, and no edit of the change."""

from __future__ import annotations

from stepwell.core.content import Content, is_work, split_changes
from stepwell.core.subjects import digest
from stepwell.model.claim import Baseline
from stepwell.store.layout import RECORDS
from stepwell.store.project import Project
from stepwell.system import trees
from stepwell.system.git import nul_list

_AS_STORED = ("--no-renames", "--no-ext-diff", "--no-textconv", "--full-index", "--ignore-submodules=none")


def between(project: Project, old: str | None, new: str) -> str:
    """Of the change between two commits or trees, less records and documents.

    `git patch-id` will not do: it ignores indentation, and changes with the lines around a change.
    """
    git = project.git
    outside = _only_work(project)
    options = ("-r", "-p", "-U0", *_AS_STORED)
    patch = git.run(
        "-c", "core.quotePath=true", "diff-tree", *options, old or trees.empty_tree(git), new, "--", *outside
    )
    kept, blobs = [], ""
    for line in patch.split("\n"):
        if line.startswith("index "):
            blobs = line
        elif not line.startswith("@@"):
            kept.append(blobs if line.startswith("Binary files ") else line)
    return digest(ascii(kept))


def in_worktree(project: Project, baseline: Baseline, content: Content) -> str:
    return between(project, *_ends(project, baseline, content))


def as_text(project: Project, baseline: Baseline, content: Content) -> str:
    """The same change, for a reviewer to read."""
    old, new = _ends(project, baseline, content)
    options = ("-r", "-M", "--stat", "-p", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
    return project.git.run("diff-tree", *options, old or trees.empty_tree(project.git), new, "--", *_only_work(project))


def _only_work(project: Project) -> list[str]:
    return [f":(exclude,literal){folder}" for folder in (RECORDS, project.config.documents.folder)]


def _ends(project: Project, baseline: Baseline, content: Content) -> tuple[str | None, str]:
    """Of the change of the task in progress, committed or not. It leaves out the files that `done` leaves out."""
    git, tree = project.git, content.work
    start = baseline.origin if baseline.origin and git.resolve(f"{baseline.origin}^{{tree}}") else None
    if left_out := [path for path in split_changes(content, baseline, [])[1] if is_work(project, path)]:
        at_start = trees.differences(git, tree, start or trees.empty_tree(git))
        removed = f"0 {'0' * len(tree)}"
        entries = [f"{at_start[path].replace(trees.DELETED, removed)}\t{path}" for path in left_out if path in at_start]
        with trees.scratch_index(git, project.layout.git_dir) as index:
            index.run("read-tree", tree)
            index.run("update-index", "-z", "--index-info", feed=nul_list(entries))
            tree = index.run("write-tree")
    return start, tree
