"""Task files as commits hold them, read with a fixed number of git processes."""

from __future__ import annotations

from stepwell.audit.commit_reader import Blobs, PastCommit, files_at
from stepwell.model.errors import BadFile
from stepwell.model.task import Task
from stepwell.store.layout import TASKS, is_under
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_files import task_of
from stepwell.system.git import Git

TaskPages = dict[str, tuple[Task, Page]]
_NAMED_PATHS = 100  # past it, git is quicker with the whole folder


def changed_tasks(git: Git, old: str, new: str) -> tuple[TaskPages, TaskPages]:
    """By id, the tasks whose files differ between two commits: as the old has them, and as the new has."""
    before, after = {}, {}
    fields = iter(git.fields("diff-tree", "-r", "-z", "--no-renames", old, new, "--", TASKS))
    for entry in fields:
        path = next(fields)
        before[path], after[path] = entry.split()[2:4]
    blobs = Blobs(git)
    blobs.fetch([*before.values(), *after.values()])
    return tasks_in(blobs, before), tasks_in(blobs, after)


def tasks_named(git: Git, tip: str, commits: dict[str, list[PastCommit]]) -> TaskPages:
    """The tasks whose commits these are, as `tip` has them. A file that was renamed since is found by its id."""
    changed = (change.path for own in commits.values() for commit in own for change in commit.changes)
    touched = {path for path in changed if is_under(path, TASKS)}
    files = files_at(git, tip, *(f":(literal){path}" for path in touched)) if 0 < len(touched) <= _NAMED_PATHS else {}
    if touched - files.keys():
        present = files_at(git, tip, TASKS)
        beginnings = tuple(f"{TASKS}/{task_id}" for task_id in commits) if touched - present.keys() else ()
        files = {path: blob for path, blob in present.items() if path in touched or path.startswith(beginnings)}
    return {task_id: found for task_id, found in tasks_in(Blobs(git), files).items() if task_id in commits}


def tasks_in(blobs: Blobs, files: dict[str, str]) -> TaskPages:
    """`files` is path to blob. One that cannot be read is left to `validate`."""
    blobs.fetch(files.values())
    found = {}
    for path, blob in files.items():
        if path.endswith(".md") and blob.strip("0") and (page := blobs.page(blob, path)):
            try:
                task = task_of(page)
            except BadFile:
                continue
            found[task.id] = (task, page)
    return found
