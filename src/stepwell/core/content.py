"""The worktree's content as checks see it, and which of its changes are a task's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from stepwell.model.claim import Baseline
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import scan, trees
from stepwell.system.git import Status
from stepwell.system.nested import nested_changes, pointers_and_conflicts
from stepwell.system.spawn import meanwhile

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
    git, index = project.git, scan.settled_signature(f"{project.layout.git_dir}/index")
    listing = meanwhile(lambda: project.once("index", index, lambda: pointers_and_conflicts(git)))
    status = git.status(f":(exclude){RECORDS}", submodules=True)
    links, conflicts = listing()
    nested = {path: digest for path, digest in nested_changes(git, status, links).items() if is_work(project, path)}
    # `done` reads the content several times. Whatever has not changed is as HEAD has it, so this decides the tree.
    changes = [(path, scan.content_signature(project.layout.at(path))) for path in status.changed]
    key = (status.head, changes, status.as_staged, nested, _outside_work(project))
    work, dirty = project.once("content", key, lambda: _work_and_dirty(project, status, nested))
    return Content(
        head=status.head, branch=status.branch, work=work, dirty=dict(dirty), nested=sorted(nested), conflicts=conflicts
    )


@contextmanager
def read_meanwhile(project: Project) -> Iterator[Callable[[], Content | None]]:
    """Git reads the content while the block runs. The function gives it afterwards, or None if that failed."""

    def read() -> Content | None:
        with suppress(Refused, OSError):  # the next reading says what is wrong
            return read_content(project)
        return None

    reading = meanwhile(read)
    try:
        yield reading
    finally:
        reading()


def _work_and_dirty(project: Project, status: Status, nested: dict[str, str]) -> tuple[str, dict[str, str]]:
    git, tree = project.git, status.head
    if status.changed or not tree:
        with trees.scratch_index(git, project.layout.git_dir) as index:
            trees.stage(index, [path for path in status.changed if path not in status.as_staged])
            tree = index.run("write-tree")
    dirty = meanwhile(lambda: {} if tree == status.head else trees.differences(git, status.head, tree, besides=RECORDS))
    work = work_of(project, tree)
    if nested:
        digests = git.run("hash-object", "-w", "--stdin", feed=ascii(sorted(nested.items())))
        work = trees.with_changes(git, work, {_NESTED: f"100644 {digests}"})
    return work, dirty()


def holds_what_was_checked(project: Project, tree: str, checked: Content, left_out: list[str]) -> bool:
    """Whether a tree that is about to be committed, and the worktree, still are the content that the checks ran on."""
    differences = meanwhile(lambda: trees.differences(project.git, checked.work, tree, besides=RECORDS))
    work = read_content(project).work
    return work == checked.work and {path for path in differences() if is_work(project, path)} <= set(left_out)


def work_of(project: Project, commit: str) -> str:
    """The work hash of a commit or a tree."""
    work = project.work_hashes.get((commit, project.config.documents.folder))
    return work or trees.tree_without(project.git, commit, _outside_work(project))


def note_work(project: Project, commit: str, work: str) -> None:
    """For a caller that knows the work hash of this commit's id."""
    project.work_hashes[commit, project.config.documents.folder] = work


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
