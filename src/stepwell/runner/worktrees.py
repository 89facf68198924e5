"""The run's own worktrees. They lie outside the repository, where the user's tools do not stumble over them."""

from __future__ import annotations

import itertools
import os
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from hashlib import sha256

from stepwell.core import commits
from stepwell.core.projects import open_project
from stepwell.core.proof.scratch import worktree as scratch
from stepwell.core.proof.scratch.place import delete_folder, support_of
from stepwell.core.proof.scratch.unsaved import is_held, mark_as_copy, unsaved_in
from stepwell.model.text import slug
from stepwell.runner.used_files import UsedFiles, fill_from, layout_of
from stepwell.store.layout import RECORDS, Layout, is_under
from stepwell.store.project import Project
from stepwell.store.state import claims, closings, gates
from stepwell.system import files
from stepwell.system.git import Git, GitFailed
from stepwell.system.spawn import both, meanwhile
from stepwell.system.worktree_git import WorktreeGit

BRANCH_PREFIX = "stepwell/task/"
_RECORDS = "_records"  # no attempt's name begins with an underscore


@contextmanager
def opened(root: str, *, for_an_agent: bool = False) -> Iterator[Project]:
    """A project for this thread: its database connection cannot be shared. Only an agent edits tasks in place."""
    project = open_project(root)
    project.looks_once = not for_an_agent
    project.git.variables.update(scratch.variables_of(root))
    try:
        yield project
    finally:
        project.database.close()


def message_for_kept_work(project: Project, task: str, trailers: list[tuple[str, str]]) -> str:
    return commits.own_message(project, f"chore({task}): unverified work of an unattended agent", trailers)


class Worktrees:
    def __init__(self, layout: Layout) -> None:
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        clone = sha256(os.fsencode(layout.common_dir)).hexdigest()[:8]
        name = slug(os.path.basename(os.path.dirname(layout.common_dir)), 20)
        self.folder = os.path.realpath(f"{state}/stepwell/worktrees/{name}-{clone}")
        self.records_folder = self.path(_RECORDS)
        self.root = layout.root
        self.git: Git = WorktreeGit(layout.root, layout.git_dir, layout.common_dir)
        self._records_at = ""
        self._used = UsedFiles(self.path("_used"))
        # A git command that lists worktrees fails when it meets one that is half made.
        self.lock = threading.RLock()
        self._spares_in_use: set[str] = set()
        self._spares_lock = threading.Lock()

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def exists(self, name: str) -> bool:
        return bool(name) and os.path.isfile(f"{self.path(name)}/.git")

    def is_kept(self, name: str) -> bool:
        """Whether it was left to a person, who may be at work in it. Only they remove it."""
        return self.exists(name) and (support_of(self.path(name)) / "kept").exists()

    def add_attempt(self, task: str, base: str) -> str:
        """The name of a new worktree, whose branch is named after it. The task's earlier ones go."""
        for name in files.names_in(self.folder):
            if name.rpartition("-")[0] == task and not self.is_kept(name):
                self.discard(name)
        name = f"{task}-{secrets.token_hex(3)}"
        if not self._add_from_used_files(name, base):
            self._add(name, base, "-B", BRANCH_PREFIX + name)
        if not self._has_checkout_hook:
            self._used.note_index(self.path(name))
        return name

    @cached_property
    def _has_checkout_hook(self) -> bool:
        """Git tells it of a new worktree only when it writes all the files."""
        return os.path.exists(os.path.join(self.root, self.git.run("rev-parse", "--git-path", "hooks/post-checkout")))

    def _add_from_used_files(self, name: str, base: str) -> bool:
        if not self._used.may_have_any():
            return False
        self._add(name, base, "--no-checkout", "-b", BRANCH_PREFIX + name)
        with suppress(GitFailed, OSError):  # a folder that was left read-only, say, or a split index
            if used := self._used.take():
                fill_from(used, self.path(name))
                return True
        with self.lock:
            scratch.remove_worktree(self.git, self.path(name))
        return False

    @contextmanager
    def spare(self, purpose: str = "landing") -> Iterator[Callable[[], str]]:
        """Gives a function that takes the place of a worktree in which no author has worked, and returns its path.

        Places are taken only when needed, and used again, so that few worktrees are made.
        """
        taken: list[str] = []

        def take() -> str:
            with self._spares_lock:
                if not taken:
                    names = (f"_{purpose}-{number}" for number in itertools.count(1))
                    taken.append(next(name for name in names if name not in self._spares_in_use))
                    self._spares_in_use.update(taken)
            return self.path(taken[0])

        try:
            yield take
        finally:
            self._spares_in_use.difference_update(taken)

    @contextmanager
    def new_spare(self, most: int) -> Iterator[str | None]:
        """The place of a spare for landings that has not been made yet, if one of the first `most` is such."""
        with self._spares_lock:
            names = (f"_landing-{number}" for number in range(1, most + 1))
            taken = [name for name in names if name not in self._spares_in_use and not self.exists(name)][:1]
            self._spares_in_use.update(taken)
        try:
            yield self.path(taken[0]) if taken else None
        finally:
            self._spares_in_use.difference_update(taken)

    def hold_exactly(self, spare: str, commit: str) -> str:
        """Make a spare worktree hold this commit and nothing else. Ignored files stay as a cache."""
        if not self.exists(name := os.path.basename(spare)):
            self._add(name, commit, "--detach")
        else:
            layout = layout_of(spare)
            git = WorktreeGit(spare, layout.git_dir, layout.common_dir)
            if not git.stands_at(commit, files=True):
                git.run("reset", "--quiet", "--hard", "--no-recurse-submodules", commit)
            git.run("clean", "--quiet", "-ffd")
        return spare

    def records(self, commit: str) -> str:
        """A worktree that holds only this commit's records: enough to read its queue."""
        if not self.exists(_RECORDS):
            self._add(_RECORDS, commit, "--detach", "--no-checkout")
        elif commit == self._records_at:
            return self.path(_RECORDS)
        git = Git(self.path(_RECORDS))
        both(
            lambda: git.run("update-ref", "--no-deref", "HEAD", commit),
            lambda: git.run("restore", "--quiet", f"--source={commit}", "--staged", "--worktree", "--", RECORDS),
        )
        self._records_at = commit
        return self.path(_RECORDS)

    def listed(self) -> list[dict[str, str]]:
        with self.lock:
            return scratch.list_worktrees(self.git)

    def is_ours(self, path: str) -> bool:
        return is_under(path, self.folder)

    def is_attempt(self, path: str) -> bool:
        return self.is_ours(path) and not os.path.basename(path).startswith("_")

    def discard(self, name: str, *, held: str | None = None, keep: str | None = None, reuse: bool = False) -> None:
        """Remove a worktree and all that is known of it, but no work.

        `held` is a tree of its files that has landed, or that the commit `keep` holds. Its branch is left at `keep`, or
        at a new commit of any other work. With work that no commit can hold, the worktree stays too.
        With `reuse`, its files may serve a later attempt.
        """
        path, branch = self.path(name), BRANCH_PREFIX + name
        ref = f"refs/heads/{branch}"
        with self._used.about_to_keep if reuse else nullcontext():
            scratch.end_processes(path)
            if not self.is_attempt(path):
                mark_as_copy(path)
            unsaved = unsaved_in(path, held=held)
            if unsaved.tree and not unsaved.nested:
                held, keep = unsaved.tree, self._commit_of(unsaved.tree, name, keep or self.git.resolve(ref))
            if keep:
                self.git.run("update-ref", ref, keep)
            if not unsaved.nested and os.path.isdir(path):
                mark_as_copy(path)  # all of it is held now
                if reuse:
                    self._used.keep(path)
        if unsaved.nested:
            files.write(f"{support_of(path)}/kept", "")
            # Its branch is then the person's to delete, and what they see as uncommitted is what it lacks.
            if keep:
                Git(path).call("reset", "--quiet", "--no-recurse-submodules", keep)
                Git(path).call("update-ref", "--no-deref", "HEAD", keep)
        else:
            with self.lock:
                is_gone = scratch.remove_worktree(self.git, path, held=held)
            if is_gone and not keep and (held or is_held(self.git, branch)):
                self.git.run("update-ref", "-d", ref)
        with opened(self.root) as project, project.writing(touches_tasks=False):
            closings.delete_on_branch(project, branch)
            claims.delete_in_worktree(project, path)
            gates.delete_in_worktree(project, path)

    def _commit_of(self, tree: str, name: str, parent: str | None) -> str:
        with opened(self.root) as project:
            subject = message_for_kept_work(project, name.rpartition("-")[0], [])
        return self.git.run("commit-tree", *(("-p", parent) if parent else ()), tree, feed=subject)

    def sweep(self, *, attempts: bool) -> None:
        """Attempts are kept while their run can still be resumed."""
        cleared = meanwhile(self._used.clear)
        for entry in self.listed():
            path = entry["worktree"]
            if not self.is_ours(path) or self.is_kept(os.path.basename(path)):
                continue
            scratch.end_processes(path)
            if attempts or not self.is_attempt(path):
                self.discard(os.path.basename(path))
        cleared()
        with suppress(OSError):
            os.rmdir(self.folder)

    def _add(self, name: str, commit: str, *options: str) -> None:
        delete_folder(self.path(name))
        with self.lock:
            scratch.add_worktree(self.git, self.path(name), commit, *options)
