"""An attempt's third step: judge what the agent left, believing none of it, and close the task if it did not."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from functools import partial

from stepwell.core import approvals, check_paths, notes, task_folders
from stepwell.core.closing.done import done
from stepwell.core.closing.request import DoneRequest
from stepwell.core.content import read_content
from stepwell.core.proof.scratch.unsaved import files_of, unsaved_in
from stepwell.model import commit_message
from stepwell.model.commit_message import EVIDENCE_TRAILER, TASK_TRAILER
from stepwell.model.errors import BadFile, Refused
from stepwell.model.task import Task
from stepwell.model.text import one_line, some_of
from stepwell.runner import going_on
from stepwell.runner.attempt import Attempt
from stepwell.runner.prepare import take_up
from stepwell.runner.worker import Worker, actor_of
from stepwell.runner.worktrees import message_for_kept_work, opened
from stepwell.store.layout import CONFIG, JOURNAL, LEARNINGS, NOTES, RECORDS, TASKS, WORK, is_under
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_fields import BINDING_KEYS
from stepwell.store.state import closings, evidence
from stepwell.system import files, trees
from stepwell.system.git import Git
from stepwell.system.nested import declared
from stepwell.system.spawn import meanwhile

_REOPENED = {"status": "pending", "closed": None, "reason": None}
_OBLIGATIONS = ("id", "step", "after", *BINDING_KEYS)
_OPEN_TO_NEW_FILES = (TASKS, JOURNAL, f"{RECORDS}/decisions")


def verify(worker: Worker, attempt: Attempt) -> Attempt:
    if not worker.worktrees.exists(attempt.name):
        return attempt.ended("lost")
    worker.enter(attempt.task, "verify")
    worker.run_branch.local()  # while the agent's HEAD still shows which commits are its own
    root = worker.worktrees.path(attempt.name)
    _restore_if_missing(Git(root), attempt)
    with opened(root) as project:
        try:
            attempt = _judge(worker, project, attempt)
        except Refused as refusal:
            attempt = attempt.refused(refusal)
        task_folders.tidy(project, attempt.task)
        look = meanwhile(lambda: unsaved_in(root))
        tree, unsaved = _snapshot(project, attempt, lambda: list(look().nested)), look()
        if nested := unsaved.nested:
            attempt = attempt.ended("parked", _kept_in(root, nested, attempt))
        attempt = attempt.replace(held=files_of(root) if nested or not unsaved.tree else unsaved.tree)
        message = message_for_kept_work(project, attempt.task, [(TASK_TRAILER, attempt.task)])
        commit = meanwhile(partial(project.git.run, "commit-tree", "-p", attempt.base, tree, feed=message))
        changed = list(trees.differences(project.git, attempt.base, tree))
        attempt = attempt.replace(touched=going_on.work_paths(changed))
        if changed and not going_on.with_markers(project, attempt.base, attempt.contested):
            attempt = attempt.replace(unmarked=attempt.name)
        if changed or nested or not attempt.outcome:
            attempt = attempt.replace(commit=commit())
    has_work = attempt.touched or attempt.closing.get("no_changes")
    return attempt if attempt.outcome or has_work else attempt.ended("failed", "Nothing has changed but records.")


def _kept_in(root: str, nested: dict[str, str], attempt: Attempt) -> str:
    return (
        f"{some_of(list(nested.values()), 3)}. No commit here can hold that, so the work is kept in {root}\n"
        f"Save it from there, then run `git worktree remove --force {shlex.quote(root)}`.\n{attempt.reason}"
    ).strip()


def _submodules_in(root: str) -> list[str]:
    """A new one has to be named to git, or it would pass for an untracked repository."""
    return [path for path in declared(root) if _has_commit(f"{root}/{path}")]


def _has_commit(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git") and bool(Git(folder).head())


def _judge(worker: Worker, project: Project, attempt: Attempt) -> Attempt:
    task = task_files.task_of(task_files.read_page(project.layout, attempt.path))
    if task.status in ("blocked", "dropped"):
        return attempt.ended("parked", f"{task.status} by the agent: {task.reason or 'no reason given'}")
    if gates := approvals.waiting(project):
        return attempt.at_gate(gates[0])
    if meddled := _meddled_records(project, attempt, task):
        return attempt.ended("parked", f"the agent changed records that it must leave alone: {some_of(meddled)}")
    is_closed = _was_closed_by_done(project, task)
    if not is_closed and (question := notes.open_question(task.id, project.layout, worker.layout)):
        return attempt.ended("parked", f"asks: {one_line(question.text)}").replace(question=question.text)
    if attempt.unfinished and not (is_closed or _failed_by_a_check(project, attempt)):
        return attempt.ended(attempt.unfinished, attempt.reason)
    if marked := going_on.with_markers(project, attempt.base, attempt.contested):
        return attempt.ended("failed", f"Conflict markers are still in {some_of(marked)}.")
    if not is_closed:
        _close(worker, project, attempt, task)
    closing = task_files.read_page(project.layout, task.path).closing
    return attempt.replace(closing=closing, message=_message(project, attempt, task), reason="")


def _failed_by_a_check(project: Project, attempt: Attempt) -> bool:
    """A script that ends with `stepwell done` fails when that does, and the check may only be flaky."""
    if not attempt.has_exit_code:
        return False
    lasts = ((check, evidence.latest_here(project, check.command)) for check in project.config.checks)
    red = [check for check, last in lasts if last and not last.green]
    work = read_content(project).work if red else ""
    return any((last := check_paths.latest(project, check, work)) and not last.green for check in red)


def _restore_if_missing(git: Git, attempt: Attempt) -> None:
    """Without these two files the worktree cannot even be read as a project."""
    for path in (CONFIG, attempt.path):
        if not os.path.lexists(f"{git.root}/{path}"):
            git.run("restore", f"--source={attempt.base}", "--staged", "--worktree", "--", f":(literal){path}")


def _was_closed_by_done(project: Project, task: Task) -> bool:
    """`done` notes each closing in the database. One that was typed into the file has no such note."""
    if not (task.status == "done" and task.result):
        return False
    at = task_files.read_page(project.layout, task.path).closing.get("at")
    return closings.exists(project, task.id, str(at))


def _close(worker: Worker, project: Project, attempt: Attempt, task: Task) -> None:
    # The agent's own commits become uncommitted changes, which `done` checks like any others.
    if project.git.branch() != attempt.branch:
        project.git.run("symbolic-ref", "HEAD", f"refs/heads/{attempt.branch}")
    if not project.git.stands_at(attempt.base, files=False):
        project.git.run("reset", "--quiet", attempt.base)
    trees.stage(project.git, _submodules_in(project.root))
    if files.read_text(project.layout.at(task.path)) != _as_set(project, attempt):
        task_files.update(project.layout, task, _REOPENED)
    take_up(project, attempt)
    closing = partial(done, project, actor_of(task.id), DoneRequest(ref=task.id), worker.progress(task.id))
    try:
        closing()
    except Refused as refusal:
        if refusal.code != "checks-red":
            raise
        closing()  # it runs only the red checks again, and flags those that pass now


def _message(project: Project, attempt: Attempt, task: Task) -> str:
    """The message that `done` wrote, without Stepwell's trailers."""
    options = ("-1", "--format=%B", f"--grep=^{EVIDENCE_TRAILER}: ")
    written = project.git.run("log", *options, f"{attempt.base}..HEAD", "--")
    kept = [line for line in written.splitlines() if not line.startswith((f"{TASK_TRAILER}:", f"{EVIDENCE_TRAILER}:"))]
    usual = commit_message.scoped_subject(task.title, kind=None, default_kind="feat", scope=task.ref)
    return "\n".join(kept).strip() or usual


def _meddled_records(project: Project, attempt: Attempt, task: Task) -> list[str]:
    """An agent may write its own notes, and add open tasks, decisions and handoffs."""
    git = project.git
    edited = meanwhile(lambda: git.fields("diff", "-z", "--name-only", "--no-renames", attempt.base, "--", RECORDS))
    added = meanwhile(lambda: git.fields("ls-files", "-z", "--others", "--exclude-standard", "--", RECORDS))
    before = task_files.task_of(Page(_as_set(project, attempt), task.path))
    shed = any(getattr(before, key) not in (None, getattr(task, key)) for key in _OBLIGATIONS)
    meddled = [task.path] if shed else []
    for path in dict.fromkeys([*edited(), *added()]):
        if path == task.path or is_under(path, f"{WORK}/{task.id}"):
            continue
        is_note = is_under(path, f"{NOTES}/{task.id}") or is_under(path, LEARNINGS)
        if is_note and notes.is_agents_own(project, attempt.base, path):
            continue
        may_be_added = any(is_under(path, folder) for folder in _OPEN_TO_NEW_FILES)
        is_new = git.show(attempt.base, path) is None
        if not (may_be_added and is_new) or (is_under(path, TASKS) and not _is_open_task(project, path)):
            meddled.append(path)
    return meddled


def _as_set(project: Project, attempt: Attempt) -> str:
    """The task's file before the attempt."""
    return project.git.show(attempt.base, attempt.path) or ""


def _is_open_task(project: Project, path: str) -> bool:
    try:
        return task_files.task_of(task_files.read_page(project.layout, path)).is_open
    except BadFile:
        return False


def _snapshot(project: Project, attempt: Attempt, nested: Callable[[], list[str]]) -> str:
    """The worktree as a tree, with the task open, less what setup left and the pointers to work in `nested`."""
    git = project.git
    with trees.scratch_index(git, project.layout.git_dir) as index:
        index.run("read-tree", "--reset", attempt.base)
        changed = [path for path in index.status().changed if path != attempt.path]
        trees.stage(index, [*changed, *_submodules_in(project.root)])
        if (text := _open_task(project, attempt)) != _as_set(project, attempt):
            blob = git.run("hash-object", "-w", "--stdin", f"--path={attempt.path}", feed=text)
            index.run("update-index", "--add", "--cacheinfo", "100644", blob, attempt.path)
        tree = index.run("write-tree")
        changes = trees.differences(git, attempt.base, tree) if attempt.dirty else {}
        from_setup = [path for path, blob in attempt.dirty.items() if changes.get(path) == blob]
        if left_out := [*from_setup, *nested()]:
            from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
            index.run("reset", "--quiet", attempt.base, *from_stdin, feed="".join(f":(literal){p}\0" for p in left_out))
            tree = index.run("write-tree")
    return tree


def _open_task(project: Project, attempt: Attempt) -> str:
    try:
        text = Page(files.read_text(project.layout.at(attempt.path)), attempt.path).edited(_REOPENED)
        task_files.task_of(Page(text, attempt.path))
    except BadFile:
        return _as_set(project, attempt)
    return text
