"""Finds tasks marked `verified` whose commit differs from what was checked, unless a rebase explains it.

The commit alone looks the same after a rebase. Only the clone in which it was made can tell, by its reflog.
"""

from __future__ import annotations

from functools import cached_property

from stepwell.audit.closings import reopening
from stepwell.audit.commit_reader import PastCommit
from stepwell.audit.range_history import Past, Version
from stepwell.core import check_paths
from stepwell.model.closing import entries, paths_of, result_of
from stepwell.model.commit_message import EVIDENCE_TRAILER
from stepwell.model.evidence import Evidence
from stepwell.model.finding import ALARM, ALTERED, Finding
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.state import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Entry(Record):
    """One line of a reflog."""

    commit: str
    parents: list[str]
    action: str  # such as `commit`, `commit (amend)` or `rebase (pick)`


class AlteredClosings:
    def __init__(self, past: Past) -> None:
        self.past, self.project = past, past.project

    def judge(self, version: Version, commit: PastCommit) -> Finding | None:
        task, closing = version.record, version.closing
        if not isinstance(task, Task) or result_of(closing) != "verified":
            return None
        checked = str(closing["work"])
        how = self._how_made(commit, task, closing)
        if not how or (held := self.past.work_of(commit)) == checked or not (paths := self._differing(commit, checked)):
            return None
        runs = [self._last_run(each, held, commit) for each in entries(closing, "checks")]
        if all(run and not run.failure for run in runs):
            return None
        can_check = not any(run and run.failure for run in runs) and self._is_checked_out(version, held)
        return Finding(
            type=ALTERED,
            level=ALARM,
            expected=f"the content that was checked in the commit that closed task {task.ref}",
            actual=f"it was {how} with other content: {some_of(paths)}",
            fix="stepwell check" if can_check else f"{reopening(task)} --commit",
        )

    def _last_run(self, check: dict[str, Any], work: str, commit: PastCommit) -> Evidence | None:
        key = check_paths.key_of(self.project, paths_of(check), work, commit.hash)
        return evidence.latest_for(self.project, str(check.get("command")), key)

    def _how_made(self, commit: PastCommit, task: Task, closing: dict[str, Any]) -> str | None:
        """None unless the commit stands where the closing was made."""
        if not self._was_checked_here(task, closing):
            return None
        seen = self._reflog.get(f"verified {closing['work']}", [])
        actions = {entry.action for entry in seen if entry.commit == commit.hash}
        others = [entry for entry in seen if entry.commit != commit.hash]
        if "commit (amend)" in actions and others and all(entry.parents == commit.parents for entry in others):
            was_rebased = any(entry.action.startswith(("rebase", "pull")) for entry in others)
            return None if was_rebased else "amended"
        return "made" if "commit" in actions and not others else None

    def _was_checked_here(self, task: Task, closing: dict[str, Any]) -> bool:
        """Then the closing was made in this worktree too, and its reflog has the first commit that held it."""
        parts = (str(each["covered"]) for each in entries(closing, "checks") if "covered" in each)
        return evidence.was_checked_here(self.project, str(closing["work"])) or any(
            evidence.was_checked_here(self.project, part, task.id) for part in parts
        )

    def _differing(self, commit: PastCommit, checked: str) -> list[str]:
        """The task may have moved the documents' folder, which the work hash leaves out."""
        from stepwell.system import trees

        git, configs = self.project.git, (self.past.config_before(commit), self.past.config_at(commit.hash))
        if not git.resolve(f"{checked}^{{tree}}"):
            return []  # git has pruned it
        folders = [RECORDS, *(config.documents.folder for config in (*configs, self.project.config) if config)]
        paths = trees.differences(git, checked, commit.hash)
        return [path for path in paths if not any(is_under(path, folder) for folder in folders)]

    def _is_checked_out(self, version: Version, work: str) -> bool:
        """Whether `stepwell check` would now run the closing's checks on this content."""
        from stepwell.core.content import read_content

        commands = {check.command for check in self.project.config.checks}
        has_checks = all(each.get("command") in commands for each in entries(version.closing, "checks"))
        return has_checks and read_content(self.project).work == work

    @cached_property
    def _reflog(self) -> dict[str, list[_Entry]]:
        """By the evidence that each commit states."""
        form = f"--format=%(trailers:key={EVIDENCE_TRAILER},valueonly,separator=%x20)%x00%H %P%x00%gs"
        log = self.project.git.ask("log", "--walk-reflogs", f"--grep=^{EVIDENCE_TRAILER}: ", form, "HEAD", "--")
        found: dict[str, list[_Entry]] = {}
        for line in filter(None, (log or "").split("\n")):
            stated, hashes, message = line.split("\0")
            commit, *parents = hashes.split()
            found.setdefault(stated, []).append(
                _Entry(commit=commit, parents=parents, action=message.partition(":")[0])
            )
        return found
