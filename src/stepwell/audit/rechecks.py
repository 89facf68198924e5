"""A closing whose commit has other content than was checked, as after a rebase, is confirmed by checking again."""

from __future__ import annotations

from functools import cached_property

from stepwell.audit.closings import reopening
from stepwell.audit.commit_reader import PastCommit
from stepwell.audit.range_history import Past, Version
from stepwell.core import check_paths
from stepwell.model.closing import result_of
from stepwell.model.config import Check
from stepwell.model.finding import Finding
from stepwell.store.layout import CONFIG
from stepwell.store.state import evidence


class Rechecks:
    """The checks must have been green in this clone on a commit that holds the closing: its own, or the newest."""

    def __init__(self, past: Past) -> None:
        self.past, self.project = past, past.project

    def of_closing(self, finding: Finding, version: Version, commit: PastCommit) -> Finding | None:
        """None once it is confirmed. Until then, with advice that will confirm it."""
        if not self._checks:
            claims_nothing = result_of(version.closing) == "unverified"
            return None if claims_nothing else finding.replace(fix=f"{reopening(version.record)} --commit")
        is_green = self._has_runs and self._is_green(self.past.work_of(commit), commit.hash)
        return None if is_green else self.at_tip(finding)

    def at_tip(self, finding: Finding) -> Finding | None:
        if not self._checks:
            return finding.replace(fix=f"add a check to {CONFIG}, commit it, and run the checks")
        if self._is_tip_green:
            return None
        return finding.replace(actual=finding.actual + self._first)

    @cached_property
    def _checks(self) -> list[Check]:
        config = self.past.config_at(self.past.tip)
        return config.checks if config else []

    @cached_property
    def _has_runs(self) -> bool:
        """A clone that has run no check, as in CI, is spared the hashing."""
        return all(evidence.latest_here(self.project, check.command) for check in self._checks)

    @cached_property
    def _tip_work(self) -> str:
        from stepwell.core.content import work_of

        return work_of(self.project, self.past.tip)

    @cached_property
    def _is_tip_green(self) -> bool:
        return self._has_runs and self._is_green(self._tip_work)

    @cached_property
    def _first(self) -> str:
        """What must be done before `stepwell check` runs on the newest commit's content."""
        from stepwell.core.content import read_content

        if read_content(self.project).work == self._tip_work:
            return ""
        is_here = self.project.git.head() == self.past.tip
        return "; first commit or stash your changes" if is_here else f"; first check out {self.past.tip[:12]}"

    def _is_green(self, work: str, commit: str | None = None) -> bool:
        runs = (check_paths.latest(self.project, check, work, commit) for check in self._checks)
        return all(run and run.green for run in runs)
