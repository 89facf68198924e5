"""The run's own worktrees. They lie outside the repository, where the user's tools do not stumble over them."""

from __future__ import annotations

import os
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from stepwell.model.text import slug
from stepwell.store.layout import RECORDS, Layout, is_under
from stepwell.store.project import Project, open_project
from stepwell.system import files
from stepwell.system.git import Git

BRANCH_PREFIX = "stepwell/task/"
_LANDING, _RECORDS = "_landing", "_records"  # no attempt's name begins with an underscore


@contextmanager
def opened(root: str) -> Iterator[Project]:
    """A project for this thread: its database connection cannot be shared."""
    project = open_project(root)
    try:
        yield project
    finally:
        project.database.close()


class Worktrees:
    def __init__(self, layout: Layout) -> None:
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        clone = sha256(os.fsencode(layout.common_dir)).hexdigest()[:8]
        name = slug(os.path.basename(os.path.dirname(layout.common_dir)), 20)
        self.folder = os.path.realpath(f"{state}/stepwell/worktrees/{name}-{clone}")
        self.root = layout.root
        self.git = Git(layout.root)
        # A git command that lists worktrees fails when it meets one that is half made.
        self.lock = threading.RLock()

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def exists(self, name: str) -> bool:
        return bool(name) and os.path.isfile(f"{self.path(name)}/.git")

    def add_attempt(self, task: str, base: str) -> str:
        """The name of a new worktree, whose branch is named after it. The task's earlier ones go."""
        for name in files.names_in(self.folder):
            if name.rpartition("-")[0] == task:
                self.discard(name)
        name = f"{task}-{secrets.token_hex(3)}"
        self._add(name, base, "-b", BRANCH_PREFIX + name)
        return name

    def landing(self, commit: str) -> str:
        """A worktree that no agent has touched, holding exactly this commit. Ignored files stay as a cache."""
        if not self.exists(_LANDING):
            self._add(_LANDING, commit, "--detach")
        else:
            git = Git(self.path(_LANDING))
            git.run("reset", "--quiet", "--hard", commit)
            git.run("clean", "--quiet", "-ffd")
        return self.path(_LANDING)

    def records(self, commit: str) -> str:
        """A worktree that holds only this commit's records: enough to read its queue."""
        if not self.exists(_RECORDS):
            self._add(_RECORDS, commit, "--detach", "--no-checkout")
        git = Git(self.path(_RECORDS))
        git.run("update-ref", "--no-deref", "HEAD", commit)
        git.run("restore", "--quiet", "--source=HEAD", "--staged", "--worktree", "--", RECORDS)
        return self.path(_RECORDS)

    def listed(self) -> list[dict[str, str]]:
        """Every worktree of the clone, with the keys `worktree`, `HEAD` and, unless detached, `branch`."""
        with self.lock:
            blocks = self.git.run("worktree", "list", "--porcelain").strip().split("\n\n")
        return [dict(line.partition(" ")[::2] for line in block.split("\n")) for block in blocks]

    def is_ours(self, path: str) -> bool:
        return is_under(path, self.folder)

    def is_attempt(self, path: str) -> bool:
        return self.is_ours(path) and os.path.basename(path) not in (_LANDING, _RECORDS)

    def discard(self, name: str, *, keep: str | None = None) -> None:
        """Remove a worktree and all that is known of it. Its branch goes too, or is left at the commit `keep`."""
        path, branch = self.path(name), BRANCH_PREFIX + name
        shutil.rmtree(path, ignore_errors=True)
        with self.lock:
            self.git.call("worktree", "remove", "--force", "--force", path)
        self.git.run("update-ref", *((f"refs/heads/{branch}", keep) if keep else ("-d", f"refs/heads/{branch}")))
        with opened(self.root) as project, project.writing():
            project.database.run("DELETE FROM closings WHERE branch = ?", branch)
            for table in ("claims", "baselines", "gates"):
                project.database.run(f"DELETE FROM {table} WHERE worktree = ?", path)

    def sweep(self, *, attempts: bool) -> None:
        """Attempts are kept while their run can still be resumed."""
        for entry in self.listed():
            if self.is_ours(entry["worktree"]) and (attempts or not self.is_attempt(entry["worktree"])):
                self.discard(os.path.basename(entry["worktree"]))
        with suppress(OSError):
            os.rmdir(self.folder)

    def _add(self, name: str, commit: str, *options: str) -> None:
        shutil.rmtree(self.path(name), ignore_errors=True)
        with self.lock:
            self.git.run("worktree", "add", "--quiet", "--force", *options, self.path(name), commit)
