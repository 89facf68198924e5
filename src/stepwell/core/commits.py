"""Commits that close no task: work in progress, and Stepwell's own records."""

from __future__ import annotations

import os
from collections.abc import Callable

from stepwell.core import guard_state, task_branch, working_memory
from stepwell.core.content import read_content, split_changes
from stepwell.core.queue import load_queue
from stepwell.model import commit_message
from stepwell.model.actor import Actor
from stepwell.model.commit_message import RECORDS_TRAILER, TASK_TRAILER
from stepwell.model.config import CommitConfig
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.text import counted, some_of
from stepwell.store.layout import AMENDMENTS, CONFIG, DECISIONS, PHASES, RECORDS, SPEC, TASKS, is_under
from stepwell.store.project import Project
from stepwell.store.records import journal
from stepwell.store.state import claims, events, hook_state
from stepwell.system import files, git_commit, trees
from stepwell.system.git import GitFailed

_PATHSPECS = 200  # git compares every file with every pathspec, and a command line has a limit


class Commit(Record):
    hash: str
    subject: str
    files: list[str]
    made: git_commit.Made | None = None  # None: by an earlier attempt


def commit_changes(project: Project, actor: Actor, subject: str | None) -> Commit | None:
    """During a task, its work so far. At other times what is staged or, with nothing staged, every change."""
    guard_state.require_may_commit(project, actor)
    with project.committing():
        require_settled(project)
        task = load_queue(project).active
        task = task if task and task_branch.is_on_its_branch(project, task.id) else None
        baseline = claims.read_baseline(project, task.id) if task else None
        if task and baseline:
            paths, _ = split_changes(read_content(project), baseline, [])
            text = commit_message.scoped_subject(
                (subject or "").strip() or f"work on {commit_message.shortened(task.title)}",
                kind=None,
                default_kind="chore",
                scope=task.ref,
                template=project.config.commit.subject,
            )
            commit = (
                make_commit(project, paths, commit_message.compose(text, [(TASK_TRAILER, task.id)])) if paths else None
            )
        else:
            commit = _commit_outside_task(project, subject)
    if commit:
        events.record(
            project.layout, actor, "commit", commit.subject, task=task.id if task else None, commit=commit.hash
        )
        working_memory.record_position(project)
    return commit


def commit_records(
    project: Project, subject: str | None = None, paths: list[str] | None = None, *, is_typed: bool = False
) -> Commit | None:
    """Commit the changed records, or those under `paths`, and nothing else. None when none has changed."""
    with project.committing():
        changed = changed_under(project, [RECORDS] if paths is None else paths)
        if not changed:
            return None
        require_no_operation(project)
        subject = (subject or "").strip() or f"update {counted(len(changed), 'record')}"
        if is_typed and "{type}" not in project.config.commit.records_subject:
            subject = f"chore(state): {subject}"  # all that was typed is the message
        message = own_message(project, subject, [(RECORDS_TRAILER, str(len(changed)))])
        return make_commit(project, changed, message, is_judged=True)  # the hook lets any such message pass


def own_message(project: Project, text: str, trailers: list[tuple[str, str]]) -> str:
    """The message of a commit that Stepwell words, in the team's form. `text` begins `type(scope): message`."""
    return _signed(project, commit_message.compose(commit_message.own_subject(project.config.commit, text), trailers))


def merge_message(project: Project, subject: str) -> str:
    """Git's own `Merge ...` as it is, unless the team has a form for Stepwell's commits."""
    if project.config.commit.records_subject == CommitConfig.records_subject:
        return _signed(project, f"{subject}\n")
    return own_message(project, f"chore(state): {subject[0].lower()}{subject[1:]}", [])


def _signed(project: Project, message: str) -> str:
    if not project.config.commit.signoff:
        return message
    return commit_message.signed_off(message, project.git.run("var", "GIT_COMMITTER_IDENT").rpartition(">")[0] + ">")


def changed_under(project: Project, paths: list[str]) -> list[str]:
    """Changed and new files under these paths. Ignored ones never appear."""
    if len(paths) > _PATHSPECS:
        from pathlib import PurePath

        wanted = set(paths)
        return [path for path in project.git.status().changed if wanted & {path, *map(str, PurePath(path).parents)}]
    return project.git.status(*(f":(literal){path}" for path in paths)).changed if paths else []


def make_commit(
    project: Project,
    paths: list[str],
    message: str,
    allows: Callable[[str], bool] = lambda tree: True,
    *,
    is_judged: bool = False,
) -> Commit:
    """`allows` is asked about the commit's tree once the pre-commit hook has run."""
    return _commit(project, paths, message, allows, as_staged=False, is_judged=is_judged)


def _commit(
    project: Project,
    paths: list[str],
    message: str,
    allows: Callable[[str], bool],
    as_staged: bool,
    is_judged: bool = False,
) -> Commit:
    subject, message = message.partition("\n")[0], _signed(project, message)

    def attempt() -> git_commit.Made:
        _require_within_limit(project, paths)
        try:
            return git_commit.commit(
                project.git, project.layout.git_dir, None if as_staged else paths, message, allows, is_judged=is_judged
            )
        except git_commit.MessageRefused as refusal:
            refusal.hint = (
                f"If a commit-msg hook refused `{subject}`, give a task's commit another subject with `-m`, "
                f"or tell Stepwell your team's rule under [commit] in {CONFIG}: "
                'the templates `subject` (for tasks; "{message}" gives `-m` as typed) and `records_subject` '
                "(for Stepwell's own commits), and `signoff`."
            )
            raise

    with project.committing():
        before = _record_times(project, paths)
        try:
            commit = attempt()
        except GitFailed:
            # A formatter's hook fails once it has rewritten a file. Our command run again would write a new record.
            if as_staged or _record_times(project, paths) == before:
                raise
            commit = attempt()
    return Commit(hash=commit.hash, subject=subject, files=paths, made=commit)


def _require_within_limit(project: Project, paths: list[str]) -> None:
    """A record that is too large to read would be unreadable in every clone."""
    for path in paths:
        is_read = path in (CONFIG, SPEC) or path.rpartition("/")[0] in (TASKS, PHASES, DECISIONS, AMENDMENTS)
        if (is_read and path.endswith((".md", ".toml"))) or journal.is_handoff(path):
            full = project.layout.at(path)
            if os.path.isfile(full) and os.path.getsize(full) > files.MAX_TEXT_BYTES:
                raise files.too_large(path)


def require_settled(project: Project) -> None:
    require_no_operation(project)
    require_no_conflict(project.git.status().conflicts)


def require_no_operation(project: Project) -> None:
    if operation := project.git.operation_under_way():
        hint = f"Finish it with `git {operation} --continue`, or give it up with `git {operation} --abort`."
        raise Refused("git-busy", f"A {operation} is under way.", hint)
    if trees.index_is_locked(project.layout.git_dir):
        hint = f"Wait for it. If no git is running, delete {project.layout.git_dir}/index.lock."
        raise Refused("git-busy", "Another git command is using the index.", hint)


def require_no_conflict(conflicts: list[str]) -> None:
    """`git stash pop` and `git merge --squash` leave conflicts with no operation under way."""
    if conflicts:
        hint = "Resolve them, then mark each with `git add PATH`."
        raise Refused("git-busy", f"Files have unresolved conflicts: {some_of(conflicts)}.", hint)


def _record_times(project: Project, paths: list[str]) -> list[int]:
    records = (project.layout.at(path) for path in paths if is_under(path, RECORDS))
    return [os.stat(path).st_mtime_ns for path in records if os.path.exists(path)]


def _commit_outside_task(project: Project, subject: str | None) -> Commit | None:
    status = project.git.status()
    if not status.staged and (made := _staged_commit_just_made(project, status.head)):
        return made
    paths = status.staged or status.changed
    if not paths:
        return None
    if not status.staged and all(is_under(path, RECORDS) for path in paths):
        return commit_records(project, subject, is_typed=True)
    usual = commit_message.own_subject(project.config.commit, f"chore: update {counted(len(paths), 'file')}")
    message = commit_message.compose((subject or "").strip() or usual, [])
    if not status.staged:
        return make_commit(project, paths, message)
    hook_state.write_json(
        _staged_mark(project), {"parent": status.head, "work": read_content(project).work, "files": paths}
    )
    try:
        return _commit(project, paths, message, lambda tree: True, as_staged=True)
    finally:
        if project.git.head() == status.head:
            files.remove(_staged_mark(project))


def _staged_commit_just_made(project: Project, head: str | None) -> Commit | None:
    """With nothing staged any more, the retry of an interrupted `commit` would take every other change."""
    mark = hook_state.read_json(_staged_mark(project))
    if not (mark and head) or head == mark["parent"]:
        return None
    if mark["parent"] == project.git.resolve("HEAD^") and mark["work"] == read_content(project).work:
        return Commit(hash=head, subject=project.git.run("log", "-1", "--format=%s"), files=mark["files"])
    return None


def _staged_mark(project: Project) -> str:
    return project.retry_mark("staged-commit.json")
