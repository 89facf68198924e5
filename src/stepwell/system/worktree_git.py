"""Git for a worktree whose folders are known, so that the commonest questions need no process."""

from __future__ import annotations

import os

from stepwell.system.git import OPERATION_FOLDERS, OPERATION_REFS, Git

_ON_A_BRANCH = "ref: refs/heads/"


class WorktreeGit(Git):
    """It reads only plain ref files. For anything else, such as reftable or a packed ref, git is asked."""

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        super().__init__(root)
        self._git_dir, self._common_dir = git_dir, common_dir
        self._last_shown: dict[tuple[str, str], str] = {}

    def show(self, revision: str, path: str) -> str | None:
        """A closing asks for its task's file several times, and what a commit holds never changes."""
        commit = _as_hash((self.head() or "") if revision == "HEAD" else revision)
        if commit and (known := self._last_shown.get((commit, path))) is not None:
            return known
        text = super().show(commit or revision, path)
        if commit and text is not None:
            self._last_shown = {(commit, path): text}
        return text

    def resolve(self, revision: str) -> str | None:
        is_branch = revision.startswith("refs/heads/") and ".." not in revision
        return (is_branch and _as_hash(_line_of(f"{self._common_dir}/{revision}"))) or super().resolve(revision)

    def head(self) -> str | None:
        found = self._branch_and_commit()
        return found[1] if found else super().head()

    def branch(self) -> str | None:
        found = self._branch_and_commit()
        return found[0] if found else super().branch()

    def operation_under_way(self) -> str | None:
        marks = (f"{self._git_dir}/{name}" for name in (*OPERATION_FOLDERS, *OPERATION_REFS, "reftable"))
        return super().operation_under_way() if any(map(os.path.lexists, marks)) else None

    def _branch_and_commit(self) -> tuple[str | None, str] | None:
        head = _line_of(f"{self._git_dir}/HEAD")
        branch = head.removeprefix(_ON_A_BRANCH) if head.startswith(_ON_A_BRANCH) else None
        commit = _as_hash(_line_of(f"{self._common_dir}/refs/heads/{branch}") if branch else head)
        return (branch, commit) if commit else None


def _as_hash(line: str) -> str | None:
    return line if len(line) in (40, 64) and not line.strip("0123456789abcdef") else None


def _line_of(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return "" if os.path.islink(path) else os.fsdecode(file.read()).removesuffix("\n")
    except OSError:
        return ""
