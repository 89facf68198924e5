"""The lock on a worktree's commits. Whoever held it and was stopped midway is cleaned up after before the next has it.

Such a holder may leave `git commit` running, a closing in a record that no commit holds, or an index in which its
commit looks undone, so that the user's next `git commit` would undo it. The holder cleans up itself if it can. If it is
killed, a watchdog that shares its lock does; and if that is killed too, the next holder does.
"""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress

from stepwell.model.errors import Refused
from stepwell.store.layout import Layout
from stepwell.store.state import provisional
from stepwell.system import git_commit, trees
from stepwell.system.git import Git
from stepwell.system.lock import Lock

_NO_COMMIT = "none"


class CommitLock(Lock):
    """Until its holder has finished or been cleaned up after, its file names where HEAD was. It may be nested."""

    def __init__(self, layout: Layout, git: Git) -> None:
        super().__init__(f"{layout.private}/commit.lock")
        self.layout, self._git = layout, git
        self.last_words = ""  # of the hooks of an earlier holder's commit, which was interrupted
        self._depth = 0

    def __enter__(self) -> None:
        if not self._depth:
            super().__enter__()
            try:
                clean_up(self.layout, self.descriptor, at_once=False)
                self.last_words = git_commit.take_last_words(self.layout.git_dir)
                os.pwrite(self.descriptor, (self._git.head() or _NO_COMMIT).encode(), 0)
                self._watchdog = self._start_watchdog()
            except BaseException:
                super().__exit__()
                raise
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        try:
            if any(error):
                with suppress(
                    Refused, OSError
                ):  # the first error is the one to report, and the next holder tries again
                    clean_up(self.layout, self.descriptor, at_once=True)
            else:
                os.ftruncate(self.descriptor, 0)
            self._watchdog.kill()
        finally:
            super().__exit__()
            self._watchdog.communicate()

    def _start_watchdog(self) -> subprocess.Popen[bytes]:
        """It waits for its input to close, which happens when this process dies, however it dies."""
        cleaner = (sys.executable, "-P", "-m", __name__, self.layout.root, self.layout.git_dir, str(self.descriptor))
        return subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; exec "$@"', "stepwell-watchdog", *cleaner],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[self.descriptor],
            start_new_session=True,
        )


def clean_up(layout: Layout, lock: int, *, at_once: bool) -> None:
    """Unless it is `at_once`, people may have worked here since the holder stopped."""
    earlier = os.pread(lock, 64, 0).decode(errors="replace")
    if earlier:
        git_commit.end_attempts(layout.git_dir)
        _settle_index(layout, earlier)
        provisional.put_back(layout, at_once=at_once)
        os.ftruncate(lock, 0)


def _settle_index(layout: Layout, earlier: str) -> None:
    """Only files that were committed since, and never a newer version that the user has staged."""
    git = Git(layout.root)
    start = None if earlier == _NO_COMMIT else earlier
    if git.head() in (start, None) or (start and not git.is_ancestor(start)) or git.operation_under_way():
        return

    def differing(*options: str) -> set[str]:
        return set(git.fields("diff-index", "-z", "--name-only", *options, "--"))

    committed = trees.differences(git, start, "HEAD").keys()
    restaged = differing("--cached", start or trees.empty_tree(git))
    edited = set(git.fields("diff", "-z", "--name-only", "--no-renames", "HEAD", "--"))
    stale = (committed & differing("--cached", "HEAD")) - (restaged & edited)
    trees.settle_index(git, layout.git_dir, sorted(stale))


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[3]), False)
    clean_up(Layout(sys.argv[1], sys.argv[2]), int(sys.argv[3]), at_once=True)
