"""One worktree of a repository that uses Stepwell: what every operation is given."""

from __future__ import annotations

from stepwell.model.config import Config
from stepwell.model.errors import BadFile, Refused
from stepwell.store.layout import Layout
from stepwell.store.records.config import load_config
from stepwell.store.state import paths
from stepwell.store.state.database import LOSS, Database, Transaction
from stepwell.system.files import remove
from stepwell.system.lock import Lock
from stepwell.system.worktree_git import WorktreeGit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from stepwell.model.queue import Queue
    from stepwell.store.state.commit_lock import CommitLock
    from stepwell.system.git import Git

    Answer = TypeVar("Answer")


class Project:
    def __init__(self, layout: Layout, publish: Callable[[Project, Queue | None], None]) -> None:
        """`publish` stores what the hooks look up. Its rules are in `core`, so `core.projects` makes projects."""
        self.layout = layout
        self.publish = publish
        self.guard_is_stale = False  # during a write
        self.root = layout.root
        self.git: Git = WorktreeGit(layout.root, layout.git_dir, layout.common_dir)
        self.database = Database(paths.shared_folder(layout), lambda: Write(self, changes_guard=True))
        self.covered_parts: dict[tuple[str, ...], tuple[str, list[str]]] = {}  # by tree and a check's `paths`
        self.work_hashes: dict[tuple[str, str], str] = {}  # by a commit's id, and the documents' folder
        self._answers: dict[str, tuple[object, Any]] = {}  # by question, the last answer and what it rests on
        self.looks_once = False  # at the task files: for a command that decides nothing after a long wait
        self._retry_marks: set[str] = set()
        self._commit_lock: CommitLock | None = None
        # With a broken config, reading goes on with the defaults; writing is refused.
        self.config_error: BadFile | None = None
        try:
            self.config = load_config(layout)
        except BadFile as error:
            self.config, self.config_error = Config(), error

    def require_config(self) -> None:
        if self.config_error:
            raise self.config_error

    def writing(self, *, touches_tasks: bool = True) -> Write:
        """Hold this while reading, deciding and writing. Writers wait for each other. It may be nested.

        The outermost republishes what the hooks look up. A write that touches no task's file may say so: it then
        republishes only if it changed a claim, a flow or a gate.
        """
        self.require_config()
        return Write(self, changes_guard=touches_tasks)

    def once(self, question: str, key: object, ask: Callable[[], Answer]) -> Answer:
        """`ask()`, or its last answer in this process if the key is the same. No answer is kept under the key None."""
        known = self._answers.get(question)
        if key is None or known is None or known[0] != key:
            known = self._answers[question] = (key, ask())
        answer: Answer = known[1]
        return answer

    def forget(self, question: str) -> None:
        self._answers.pop(question, None)

    def retry_mark(self, name: str) -> str:
        """The path of a file that tells a retry how far this command got. It stays until the result is reported."""
        path = paths.retry_mark(self.layout, name)
        self._retry_marks.add(path)
        return path

    def warnings(self) -> list[str]:
        """What the user must hear, whatever the command was and however it ended."""
        found = [f"the database was damaged, and has been set aside. {LOSS}"] * self.database.was_damaged
        if words := self._commit_lock and self._commit_lock.last_words:
            found.append(f"an earlier commit was interrupted. Its git hooks had said:\n{words}")
        return found

    def reported(self) -> None:
        for path in self._retry_marks:
            remove(path)

    def committing(self) -> Lock:
        """Hold this while making commits in this worktree: git hooks can be slow, so it stops no other writer."""
        from stepwell.store.state.commit_lock import CommitLock

        self.require_config()
        self._commit_lock = self._commit_lock or CommitLock(self.layout, self.git)
        return self._commit_lock


class Write(Transaction):
    """A transaction whose last step is to republish. It still holds the lock then, so no older view can win."""

    def __init__(self, project: Project, *, changes_guard: bool) -> None:
        super().__init__(project.database)
        self._project = project
        self.queue: Queue | None = None  # the outermost may leave the queue as it now stands, to save loading it
        project.guard_is_stale = changes_guard or (project.guard_is_stale and not self.outermost)

    def commit(self) -> None:
        project = self._project
        if not project.guard_is_stale:
            return super().commit()
        try:
            project.publish(project, self.queue)
            super().commit()
        except Exception:
            self.roll_back()
            self._take_back()
            raise

    def _take_back(self) -> None:
        """The hooks must not go by a write that failed at its very end."""
        try:
            self.begin()  # not a new `Transaction`: the lock is held already
            self._project.publish(self._project, None)
        except (Refused, OSError):
            pass  # the first failure is reported, and the next write or session start publishes
