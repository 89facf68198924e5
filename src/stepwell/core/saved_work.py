"""A suspended task's uncommitted work: taken out of the worktree into a ref, and brought back.

The ref has the shape of a stash, with untracked files among the others, so `git stash apply` reads it too. Its first
parent has the files as they were before the task changed them, and its second has what was staged.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.core.content import NESTED_HINT, Content, nested_digest
from stepwell.model.claim import Baseline
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.project import Project
from stepwell.system import trees
from stepwell.system.git import Git, GitFailed, Status

_REFS = "refs/stepwell/suspended"
_BACKUPS = "refs/stepwell/resumed"
_SUBMODULE = "160000"


def ref_of(task_id: str) -> str:
    return f"{_REFS}/{task_id}" + ("-work" if task_id.endswith((".", ".lock")) else "")


def saved_for(project: Project, task_id: str) -> str | None:
    return project.git.resolve(ref_of(task_id))


def take_out(project: Project, task: Task, baseline: Baseline, content: Content) -> list[str]:
    """The files that were saved. The ref is written before any of them changes."""
    git, status = project.git, project.git.status()
    own = {path: content.dirty[path] for path in baseline.own_files}
    staged = [path for path in status.staged if not is_under(path, RECORDS) and path not in content.dirty]
    _require_holdable(project, task, baseline, content, own)
    if not (paths := [*own, *staged]):
        return []
    head, parents = content.head or trees.empty_tree(git), [content.head] if content.head else []
    # What was changed before the start stays, also in a file that the task has changed further.
    earlier = {path: entry for path, entry in baseline.dirty.items() if path in own}
    committed = trees.differences(git, baseline.origin, head) if earlier else {}
    earlier = {path: entry for path, entry in earlier.items() if path not in committed}
    before, after = (trees.with_changes(git, head, entries) for entries in (earlier, own))
    in_index = trees.differences(git, head, _index_tree(project))
    index_tree = trees.with_changes(git, head, {path: in_index[path] for path in paths if path in in_index})
    base = trees.commit_of(git, before, parents, "Before the task's work") if earlier or not parents else head
    index_commit = trees.commit_of(git, index_tree, parents, "Staged")
    saved = trees.commit_of(git, after, [base, index_commit], f"Suspended: {task.title}")
    with _worktree(project, status) as (index, now):
        freed = trees.with_changes(git, now, trees.differences(git, after, before))
        _require_nothing_in_the_way(project, now, freed)
        _require_index_free(project)
        git.run("update-ref", ref_of(task.id), saved)
        index.run("read-tree", "-m", "-u", "--no-recurse-submodules", now, freed)
    trees.settle_index(git, project.layout.git_dir, paths)
    return paths


def bring_back(project: Project, task: Task, saved: str, *, with_conflicts: bool = False) -> None:
    """A conflict changes nothing, unless `with_conflicts` asks for git's markers."""
    from stepwell.system import tree_merge

    git, git_dir = project.git, project.layout.git_dir
    _require_index_free(project)
    with _worktree(project, git.status()) as (index, now):
        merged = tree_merge.merge(git_dir, [f"{saved}^1"], now, saved)
        if merged.conflicts:
            _leave_conflicts(project, task, saved, merged.conflicts, with_conflicts)
            return
        _require_nothing_in_the_way(project, now, merged.tree)
        index.run("read-tree", "-m", "-u", "--no-recurse-submodules", now, merged.tree)
    head_then, index_now = git.resolve(f"{saved}^2^") or trees.empty_tree(git), _index_tree(project)
    staged = tree_merge.merge(git_dir, [head_then], index_now, f"{saved}^2")
    trees.set_entries(git, trees.differences(git, index_now, staged.tree))
    git.ask("update-index", "-q", "--refresh")
    _retire(project, task, saved, is_whole=not staged.conflicts)


def backup_of(task_id: str) -> str:
    """Where the work stays if it did not come back exactly."""
    return ref_of(task_id).replace(_REFS, _BACKUPS, 1)


def _leave_conflicts(project: Project, task: Task, saved: str, paths: list[str], is_wanted: bool) -> None:
    kept = f"Nothing was changed, and the work is safe in {ref_of(task.id)}."
    message = f"The suspended work of task {task.ref} conflicts with what has changed since: {some_of(paths)}. {kept}"
    merge = f"`stepwell start {task.id} --merge` brings it back with conflict markers, for you to resolve."
    status = project.git.status()
    if dirty := [path for path in trees.differences(project.git, f"{saved}^1", saved) if path in status.changed]:
        raise Refused("resume-conflict", message, f"Commit or stash {some_of(dirty)}. Then {merge}", files=paths)
    if not is_wanted:
        raise Refused("resume-conflict", message, merge, files=paths)
    code, out, error = project.git.call("stash", "apply", "--quiet", saved)
    if code and not project.git.status().conflicts:
        raise GitFailed("stash", f"{out}{error}")
    _retire(project, task, saved, is_whole=False)


def _retire(project: Project, task: Task, saved: str, *, is_whole: bool) -> None:
    if not is_whole:
        project.git.run("update-ref", "--create-reflog", backup_of(task.id), saved)
    project.git.run("update-ref", "-d", ref_of(task.id), saved)


def _require_holdable(project: Project, task: Task, baseline: Baseline, content: Content, own: dict[str, str]) -> None:
    is_new = content.nested and nested_digest(project, content.work) != nested_digest(project, baseline.work)
    gone = [path for path, entry in own.items() if entry == trees.DELETED]
    was = trees.differences(project.git, content.work, content.head) if gone and content.head else {}
    moved = [path for path, entry in own.items() if _SUBMODULE in (entry[:6], was.get(path, "")[:6])]
    if paths := [*(content.nested if is_new else ()), *moved]:
        hint = f"{NESTED_HINT} Commit a submodule's new position with `stepwell commit`. Then suspend again."
        raise Refused(
            "cannot-suspend", f"Git cannot save {some_of(paths)}, so task {task.ref} was not suspended.", hint
        )


def _require_nothing_in_the_way(project: Project, now: str, wanted: str) -> None:
    """Git would overwrite an ignored file without a word."""
    changes = trees.differences(project.git, now, wanted)
    removed = [path for path, entry in changes.items() if entry == trees.DELETED]
    blocking = []
    for path in trees.differences(project.git, now, wanted, "--diff-filter=A"):
        while path and not os.path.lexists(project.layout.at(path)):
            path = os.path.dirname(path)
        full = project.layout.at(path)
        if os.path.islink(full) or not os.path.isdir(full):
            blocking += [path] * (path not in removed)
        elif changes.get(path, trees.DELETED) != trees.DELETED:
            blocking += project.git.fields("ls-files", "-zoi", "--exclude-standard", "--", f":(literal){path}")
    if blocking:
        message = f"That would overwrite {some_of(blocking)}, which git does not track. Nothing was changed."
        raise Refused("file-in-the-way", message, "Move it away, and run the same command again.")


def _require_index_free(project: Project) -> None:
    if trees.index_is_locked(project.layout.git_dir):
        hint = f"Wait for the other git command. If none is running, delete {project.layout.git_dir}/index.lock."
        raise Refused("index-locked", "Git's index is locked, so nothing was changed.", hint)


@contextmanager
def _worktree(project: Project, status: Status) -> Iterator[tuple[Git, str]]:
    """A scratch index that has every file as it stands, and its tree."""
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        trees.stage(index, [path for path in status.changed if not is_under(path, RECORDS)], status.as_staged)
        index.ask("update-index", "-q", "--refresh")
        yield index, index.run("write-tree")


def _index_tree(project: Project) -> str:
    with trees.scratch_index(project.git, project.layout.git_dir) as index:
        return index.run("write-tree")
