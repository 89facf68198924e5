"""Putting a task's commits on a tree, or taking them off it, with no checkout."""

from __future__ import annotations

from stepwell.review.finished import Finished
from stepwell.store.layout import CONFIG, RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import tree_merge, trees
from stepwell.system.tree_merge import Merged


def is_kept_record(path: str) -> bool:
    """Notes, decisions and new tasks outlive the work that brought them. The configuration goes with the code."""
    return is_under(path, RECORDS) and path != CONFIG


def taken_off(project: Project, tree: str, finished: Finished) -> Merged:
    """The tree without the task's work. Where that conflicts, the lines are as they were before the task."""
    conflicts: list[str] = []
    for commit in reversed(finished.commits):
        merged = tree_merge.merge(project.layout.git_dir, [commit.hash], tree, commit.parents[0])
        if found := [path for path in merged.conflicts if not is_kept_record(path)]:
            conflicts += found
            merged = tree_merge.merge(project.layout.git_dir, [commit.hash], tree, commit.parents[0], force=True)
        tree = with_records_of(project, merged.tree, tree)
    return Merged(tree=tree, conflicts=conflicts)


def own_change(project: Project, finished: Finished) -> tuple[str, str]:
    """The commit that the task began on, and that commit's tree with nothing but the task's commits."""
    first, *later = finished.commits
    tree = first.hash
    for commit in later:
        tree = tree_merge.merge(project.layout.git_dir, commit.parents, tree, commit.hash, force=True).tree
    return first.parents[0], tree


def with_records_of(project: Project, tree: str, source: str) -> str:
    changes = trees.differences(project.git, tree, source)
    records = {path: entry for path, entry in changes.items() if is_kept_record(path)}
    return tree_merge.with_entries(project.layout.git_dir, tree, records)
