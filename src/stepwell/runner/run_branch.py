"""The branch that results land on. It moves only by compare-and-swap, here or, with `--push`, on the remote."""

from __future__ import annotations

import os
import secrets
import threading
import time
from hashlib import sha256

from stepwell.core.proof.scratch.worktree import variables_of
from stepwell.model.errors import Refused
from stepwell.runner.worktrees import Worktrees
from stepwell.system import process
from stepwell.system.git import child_environment

_FETCHED = "refs/stepwell/fetched"
_REMOTE_SECONDS = 600  # a pre-push hook may run the tests
_REMOTE_TRIES = 3


class RunBranchUnusable(Refused):
    """Nothing can land until a person has acted."""


class RunBranch:
    def __init__(self, worktrees: Worktrees, branch: str, remote: str | None, log: str) -> None:
        self.worktrees, self.git = worktrees, worktrees.git
        self.branch, self.ref = branch, f"refs/heads/{branch}"
        self.fence_ref = f"refs/stepwell/fence-{sha256(os.fsencode(branch)).hexdigest()[:12]}"
        self.remote, self.log = remote, log
        self.known: str | None = None  # the local branch, when last seen
        self.lock = threading.RLock()

    def require_free(self) -> None:
        for entry in self.worktrees.listed():
            if entry.get("branch") == self.ref and not self.worktrees.is_ours(entry["worktree"]):
                message = (
                    f"Branch {self.branch} is checked out in {entry['worktree']}, and a run never moves a checkout."
                )
                hint = "Switch that worktree to another branch, or run onto another branch and merge it."
                raise RunBranchUnusable("checked-out", message, hint)

    def local(self) -> str | None:
        """The local branch's commit. Commits that an agent put there itself are taken off first."""
        with self.lock:
            tip = self.git.resolve(self.ref)
            if self.known and tip != self.known and (tip is None or self._is_from_an_agent(tip, self.known)):
                self.git.run("update-ref", "-m", "stepwell: take back unverified commits", self.ref, self.known)
                return self.known
            self.known = tip
            return tip

    def fetched(self) -> str | None:
        """The remote's commit; None if it has no such branch."""
        with self.lock:
            listed = self._talk(self.git.root, "ls-remote", "--heads", str(self.remote), self.ref)
            return self._fetch() if f"\t{self.ref}\n" in listed else None

    def tip(self) -> str:
        with self.lock:
            tip = self.local()
            if self.remote and (theirs := self._fetch()) != tip:
                self._move(tip, theirs)
                return theirs
            assert tip, "the run has made the branch"
            return tip

    def fence(self) -> str | None:
        """Where the remote's fence stands: empty before its first move, and None with no remote."""
        if not self.remote:
            return None
        with self.lock:
            listed = self._talk(self.git.root, "ls-remote", self.remote, self.fence_ref)
        return next((line.split()[0] for line in listed.splitlines() if line.endswith(f"\t{self.fence_ref}")), "")

    def move_fence(self) -> None:
        """Make the remote refuse every landing that is under way. The commit is empty, so hooks have nothing to see."""
        if self.remote:
            mark = self.git.run("commit-tree", self.git.run("mktree"), "-m", f"Take-over {secrets.token_hex(8)}")
            with self.lock:
                options = ("--no-verify", "--no-follow-tags")
                self._talk(self.git.root, "push", *options, self.remote, f"+{mark}:{self.fence_ref}")

    def advance(self, old: str | None, new: str, *, worktree: str, tags: list[str], fence: str | None = None) -> bool:
        """False when the branch is no longer at `old`, or the fence no longer at `fence`."""
        with self.lock:
            if not self.remote:
                return self.local() == old and self._move(old, new)
            self.require_free()
            # The remote compares only the refs that a push changes, so a landing moves the fence too.
            leases = {self.ref: old or "", **({} if fence is None else {self.fence_ref: fence})}
            refs = [*(f"{new}:{ref}" for ref in leases), *(f"refs/tags/{tag}" for tag in tags)]
            options = [f"--force-with-lease={ref}:{expected}" for ref, expected in leases.items()]
            options += ["--no-follow-tags", *["--atomic"] * (len(refs) > 1)]
            try:
                self._talk(worktree, "push", *options, self.remote, *refs, tries=1)
            except RunBranchUnusable:
                # A ref moved, or the push went through and only its answer was lost.
                if (theirs := self.fetched()) == old and (fence is None or fence == self.fence()):
                    self._talk(worktree, "push", *options, self.remote, *refs)
                elif theirs != new:
                    return False
            self._move(self.local(), new)
            return True

    def publish(self, branch: str) -> None:
        if self.remote:
            with self.lock:
                self._talk(self.git.root, "push", "--no-follow-tags", self.remote, f"refs/heads/{branch}")

    def _move(self, old: str | None, new: str) -> bool:
        self.require_free()
        code, _, error = self.git.call("update-ref", "-m", "stepwell: run", self.ref, new, old or "")
        if not code:
            self.known = new
        elif self.git.resolve(self.ref) == old:
            message = f"Branch {self.branch} cannot be moved: {error.strip()}"
            raise RunBranchUnusable("git-failed", message, "Fix the cause. The same command then carries on.")
        return not code

    def _is_from_an_agent(self, tip: str, known: str) -> bool:
        heads = (each["HEAD"] for each in self.worktrees.listed() if self.worktrees.is_attempt(each["worktree"]))
        return not self.git.is_ancestor(tip, known) and any(self.git.is_ancestor(tip, head) for head in heads)

    def _fetch(self) -> str:
        with self.worktrees.lock:
            options = ("--quiet", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
            self._talk(self.git.root, "fetch", *options, str(self.remote), f"+{self.ref}:{_FETCHED}")
        return self.git.run("rev-parse", _FETCHED)

    def _talk(self, folder: str, *arguments: str, tries: int = _REMOTE_TRIES) -> str:
        """A git command that uses the network. It has a time limit, and no terminal to ask for a password on."""
        environment = child_environment(**variables_of(folder), GIT_TERMINAL_PROMPT="0")
        for pause in range(tries):
            time.sleep(pause)
            code = process.run_program(
                ["git", *arguments], environment, cwd=folder, log=self.log, timeout=_REMOTE_SECONDS, tick=lambda _: None
            )
            output = process.read_tail(self.log, 4000)
            if code == 0:
                return output
        message = f"git {arguments[0]} failed: {output.strip() or 'no answer'}"
        raise RunBranchUnusable("remote", message, "Fix the cause. The same command then carries on.")
