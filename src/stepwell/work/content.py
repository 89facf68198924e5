"""The worktree's content as checks see it, and which of its changes are a task's."""

from __future__ import annotations

from stepwell.model.claim import Baseline
from stepwell.model.record import Record
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import trees
from stepwell.system.git import Git


class Content(Record):
    head: str | None
    branch: str | None
    work: str  # the work hash: a git tree of all tracked and unignored files, less records and documents
    dirty: dict[str, str]  # files that differ from HEAD, less records, as `trees.differences` gives them
    dirty_submodule: bool  # then the work hash does not cover all that checks see
    conflicts: list[str] = []


def read_content(project: Project) -> Content:
    status = project.git.status()
    changed = [path for path in status.changed if not is_under(path, RECORDS)]
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        if changed:
            trees.stage(index, changed, status.as_staged)
            work, dirty = _facts_of_tree(project, index, status.head)
        else:
            work, dirty = trees.tree_without(index, _outside_work(project)), {}
    dirty = {path: blob for path, blob in dirty.items() if not is_under(path, RECORDS)}
    return Content(
        head=status.head,
        branch=status.branch,
        work=work,
        dirty=dirty,
        dirty_submodule=status.dirty_submodule,
        conflicts=status.conflicts,
    )


def _facts_of_tree(project: Project, index: Git, head: str | None) -> tuple[str, dict[str, str]]:
    """The work hash and the changes. `done` reads the same tree several times, and the answers follow from its hash."""
    tree = index.run("write-tree")
    key = (head, tree, *_outside_work(project))
    if key not in project.tree_facts:
        dirty = trees.differences(project.git, head, tree)
        project.tree_facts = {key: (trees.tree_without(index, _outside_work(project)), dirty)}
    return project.tree_facts[key]


def work_of(project: Project, commit: str) -> str:
    """The work hash of a commit."""
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        index.run("read-tree", commit)
        return trees.tree_without(index, _outside_work(project))


def is_work(project: Project, path: str) -> bool:
    return not any(is_under(path, folder) for folder in _outside_work(project))


def split_changes(content: Content, baseline: Baseline, include: list[str]) -> tuple[list[str], list[str]]:
    """The task's files, and those left out because they were dirty before it started and are untouched since."""
    own: list[str] = []
    left_out: list[str] = []
    for path, blob in content.dirty.items():
        untouched = baseline.dirty.get(path) == blob and not any(is_under(path, each) for each in include)
        (left_out if untouched else own).append(path)
    return own, left_out


def has_commits(project: Project, content: Content, baseline: Baseline) -> bool:
    """Whether anything but records has been committed since the task started."""
    if baseline.has_commits or content.head in (None, baseline.head):
        return baseline.has_commits
    assert content.head
    start = baseline.head and project.git.resolve(f"{baseline.head}^{{tree}}")
    return any(not is_under(path, RECORDS) for path in trees.differences(project.git, start, content.head))


def _outside_work(project: Project) -> list[str]:
    return [RECORDS, project.config.documents.folder]
