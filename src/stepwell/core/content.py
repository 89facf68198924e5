"""The worktree's content as checks see it, and which of its changes are a task's."""

from __future__ import annotations

from stepwell.model.claim import Baseline
from stepwell.model.record import Record
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import trees
from stepwell.system.git import Git
from stepwell.system.nested import nested_changes

# In a work hash, this file stands for nested content. It lies where no work can, so no commit has such a hash.
_NESTED = f"{RECORDS}/nested"
NESTED_HINT = (
    "Commit a submodule's changes in the submodule; make any other inner repository a submodule, or ignore it."
)


class Content(Record):
    head: str | None
    branch: str | None
    work: str  # the work hash: a git tree of all tracked and unignored files, less records and documents
    dirty: dict[str, str]  # files that differ from HEAD, less records, as `trees.differences` gives them
    nested: list[str] = []  # what checks see and no commit can hold: changes in submodules, and inner repositories
    conflicts: list[str] = []


def read_content(project: Project) -> Content:
    status = project.git.status(submodules=True)
    changed = [path for path in status.changed if not is_under(path, RECORDS)]
    nested = {path: digest for path, digest in nested_changes(project.git, status).items() if is_work(project, path)}
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        if changed or nested:
            trees.stage(index, changed, status.as_staged)
            work, dirty = _facts_of_tree(project, index, status.head, ascii(sorted(nested.items())) if nested else "")
        else:
            work, dirty = trees.tree_without(index, _outside_work(project)), {}
    dirty = {path: blob for path, blob in dirty.items() if not is_under(path, RECORDS)}
    return Content(
        head=status.head,
        branch=status.branch,
        work=work,
        dirty=dirty,
        nested=sorted(nested),
        conflicts=status.conflicts,
    )


def _facts_of_tree(project: Project, index: Git, head: str | None, nested: str) -> tuple[str, dict[str, str]]:
    """The work hash and the changes. `done` reads the same tree several times, and the answers follow from its hash."""
    tree = index.run("write-tree")
    key = (head, tree, nested, *_outside_work(project))
    if key not in project.tree_facts:
        dirty = trees.differences(project.git, head, tree)
        work = trees.tree_without(index, _outside_work(project))
        if nested:
            digests = index.run("hash-object", "-w", "--stdin", feed=nested)
            index.run("update-index", "--add", "--cacheinfo", "100644", digests, _NESTED)
            work = index.run("write-tree")
        project.tree_facts = {key: (work, dirty)}
    return project.tree_facts[key]


def holds_what_was_checked(project: Project, tree: str, checked: Content, left_out: list[str]) -> bool:
    """Whether a tree that is about to be committed, and the worktree, still are the content that the checks ran on."""
    differing = {path for path in trees.differences(project.git, checked.work, tree) if is_work(project, path)}
    return differing <= set(left_out) and read_content(project).work == checked.work


def work_of(project: Project, commit: str) -> str:
    """The work hash of a commit."""
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        index.run("read-tree", commit)
        return trees.tree_without(index, _outside_work(project))


def work_over(project: Project, commit: str | None, dirty: dict[str, str], *, nested_as: str) -> str:
    """The work hash of a commit with these uncommitted changes, and the nested content of another work hash."""
    changes = {path: entry for path, entry in dirty.items() if is_work(project, path)}
    if digest := nested_digest(project, nested_as):
        changes[_NESTED] = f"100644 {digest}"
    tree = work_of(project, commit) if commit else trees.empty_tree(project.git)
    return trees.with_changes(project.git, tree, changes)


def nested_digest(project: Project, work: str) -> str | None:
    return project.git.resolve(f"{work}:{_NESTED}")


def nested_in(project: Project, work: str) -> dict[str, str]:
    """The nested content that a work hash stands for, as `nested_changes` gave it."""
    from ast import literal_eval

    return dict(literal_eval(project.git.show(work, _NESTED) or "[]"))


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
