"""The lock on a worktree's commits, which also mends what a dead holder left.

Stepwell commits from a scratch index and then brings the real one up to date. Stopped between the two, it would leave
an index in which the commit looks undone, and the user's next `git commit` would undo it.
"""

from __future__ import annotations

import os

from stepwell.store.layout import Layout
from stepwell.system.files import Lock
from stepwell.system.git import Git, nul_list


class CommitLock(Lock):
    """While it is held, and after a holder has failed, its file names the commit that HEAD was at."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(f"{layout.private}/commit.lock")
        self.layout = layout
        self.git = Git(layout.root)

    def __enter__(self) -> None:
        super().__enter__()
        try:
            earlier, head = os.pread(self.descriptor, 64, 0).decode(errors="replace"), self.git.head() or ""
            if earlier and head and earlier != head and not self.git.operation_under_way():
                self._settle_index(earlier)
            os.pwrite(self.descriptor, head.encode(), 0)
        except BaseException:
            super().__exit__()
            raise

    def __exit__(self, *error: object) -> None:
        try:
            if not any(error):
                os.ftruncate(self.descriptor, 0)
        finally:
            super().__exit__()

    def _settle_index(self, earlier: str) -> None:
        """Only files that were committed since and whose entries are still the old ones: never what the user staged."""
        git = self.git
        if not git.is_ancestor(earlier):
            return
        differing = ("diff-index", "--cached", "-z", "--name-only")
        if stale := set(git.fields(*differing, "HEAD", "--")) - set(git.fields(*differing, earlier, "--")):
            from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
            Git(git.root, GIT_LITERAL_PATHSPECS="1").run("reset", "--quiet", *from_stdin, feed=nul_list(sorted(stale)))
