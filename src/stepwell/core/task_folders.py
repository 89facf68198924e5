"""Laying out a task's folder, and keeping only what somebody wrote in it."""

from __future__ import annotations

import os

from stepwell.core import task_history
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.store.layout import RECORDS
from stepwell.store.project import Project
from stepwell.store.records import templated
from stepwell.store.records.task_files import read_page
from stepwell.store.records.task_notes import CONTEXT, PLAN, folder_of
from stepwell.system import files


def lay_out(project: Project, task: Task, *, is_new: bool = False) -> None:
    """Make the missing files and renew the generated ones. A task that `is_new` has no work to ask git about."""
    commits = [] if is_new else task_history.commits_of(project, task, whole_history=False)
    changes = [] if is_new else [*commits, *task_history.uncommitted_work(project, task)]
    if task.result:
        changes = [each if each.commit else each.replace(subject="The commit that closes the task") for each in changes]
    generated = {
        "timeline": task_history.timeline_text(task_history.timeline(project, task, commits)),
        "changes": task_history.changes_text(changes),
    }
    _put(project, task, templated.templates(project.layout, "task"), generated)


def prepare(project: Project, ref: str, context: str = "") -> tuple[Task, list[str]]:
    """Lay out the planner's two files before the task starts, adding `context` to the first. Returns their paths."""
    with project.writing(touches_tasks=False):
        task = load_queue(project).find(ref)
        if not task.is_open:
            raise Refused(
                "not-open", f"Task {task.ref} is {task.status}.", f"`stepwell reopen {task.id}` makes it pending again."
            )
        templates = templated.templates(project.layout, "task")
        _put(project, task, {name: templates[name] for name in (CONTEXT, PLAN) if name in templates}, {})
        paths = [f"{folder_of(task.id)}/{name}" for name in (CONTEXT, PLAN)]
        if context.strip():
            full = project.layout.at(paths[0])
            before = files.read_text(full, paths[0]) if templated.is_written(full) else f"# Context for {task.ref}\n"
            addition = f"\n\n{files.normalised(context).strip()}\n".replace("\n", files.line_end(before))
            files.write(full, before.rstrip("\r\n") + addition)
    return task, [path for path in paths if os.path.exists(project.layout.at(path))]


def close(project: Project, task: Task) -> dict[str, str]:
    """Make the folder what the closing commit should hold. Returns the templated files as they were, for `put_back`."""
    folder = project.layout.at(folder_of(task.id))
    before = {f"{folder}/{name}": files.read_text(f"{folder}/{name}") for name in templated.untouched_in(folder)}
    if project.config.tasks.keep_all:
        lay_out(project, task)
    else:
        templated.remove(folder, [os.path.basename(path) for path in before])
    return before


def put_back(before: dict[str, str]) -> None:
    for path, text in before.items():
        templated.put(path, text)


def tidy(project: Project, task_id: str) -> None:
    """For a task that is put down: remove the templated files that nobody wrote in and git does not track."""
    folder = project.layout.at(folder_of(task_id))
    if untouched := templated.untouched_in(folder):
        tracked = project.git.fields("ls-files", "-z", "--", f":(literal){folder_of(task_id)}")
        templated.remove(folder, [name for name in untouched if f"{folder_of(task_id)}/{name}" not in tracked])


def _put(project: Project, task: Task, templates: dict[str, str], generated: dict[str, str]) -> None:
    values = {
        "id": task.id,
        "ref": task.ref,
        "title": task.title,
        "file": task.path.removeprefix(f"{RECORDS}/"),
        "body": files.normalised(read_page(project.layout, task.path).body).strip(),
        **generated,
    }
    for name, template in templates.items():
        templated.put(project.layout.at(f"{folder_of(task.id)}/{name}"), templated.fill(name, template, values))
