"""One worktree of a repository that uses Stepwell: what every operation is given."""

from __future__ import annotations

from stepwell.model.config import Config
from stepwell.model.errors import BadFile, Refused
from stepwell.store.layout import Layout, find_repository
from stepwell.store.records.config import load_config
from stepwell.store.state.database import LOSS, Database
from stepwell.system.files import Lock, remove
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.state.commit_lock import CommitLock


class Project:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = layout.root
        self.git = Git(layout.root)
        self.database = Database(layout.shared)
        self.tree_facts: dict[tuple[str | None, ...], tuple[str, dict[str, str]]] = {}  # of the tree last read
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

    def writing(self) -> Transaction:
        """Hold this while reading, deciding and writing. Writers wait for each other. It may be nested."""
        self.require_config()
        return Transaction(self.database)

    def retry_mark(self, name: str) -> str:
        """The path of a file that tells a retry how far this command got. It stays until the result is reported."""
        path = f"{self.layout.private}/{name}"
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
        self._commit_lock = self._commit_lock or CommitLock(self.layout)
        return self._commit_lock


class Transaction:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.outermost = not database.in_transaction
        # SQLite's own waiting polls, and can starve a writer; this lock queues them.
        self.lock = Lock(f"{database.folder}/write.lock")

    def __enter__(self) -> None:
        if self.outermost:
            self.lock.__enter__()
            try:
                self.database.run("BEGIN IMMEDIATE")
            except BaseException:
                self.lock.__exit__()
                raise

    def __exit__(self, failure: type[BaseException] | None, *_error: object) -> None:
        if self.outermost:
            try:
                if self.database.in_transaction:
                    self.database.run("ROLLBACK" if failure else "COMMIT")
            finally:
                self.lock.__exit__()


def open_project(start: str) -> Project:
    layout = find_repository(start)
    if layout is None:
        raise Refused("no-repository", "This folder is not in a git repository.", "`stepwell init` sets one up.")
    if not layout.is_initialised:
        raise Refused("not-initialised", f"Stepwell is not set up in {layout.root}.", "Run `stepwell init`.")
    return Project(layout)
