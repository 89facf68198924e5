"""The runs that proof makes besides the checks. They happen in scratch worktrees, in a bounded time."""

from __future__ import annotations

import os
import re
import time
from contextlib import ExitStack

from stepwell.core import check_turns, checks
from stepwell.core.checks import Progress
from stepwell.core.proof.outcomes import Outcomes, Selection
from stepwell.core.subjects import digest
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.record import Record
from stepwell.store.project import Project
from stepwell.store.state import evidence
from stepwell.system.git import Git

TURNED_OFF = "the extra test runs are turned off by `[proof] enabled`"


class NotRun(Exception):
    """An extra run could not be made. The message says why."""


class ExtraRun(Record):
    result: Evidence
    outcomes: Outcomes | str  # or the cause why there are none
    exit_code: int | None  # None after a time-out


class ExtraRuns:
    """Each tree gets one worktree, which stands until `resources` is closed."""

    def __init__(
        self, project: Project, actor: Actor, progress: Progress, ignored: list[str] | None, resources: ExitStack
    ) -> None:
        self.project, self.actor, self.progress = project, actor, progress
        self.fresh = False  # whether to run again what is known from an earlier attempt
        self._ignored, self._resources = ignored, resources
        self._worktrees: dict[str, tuple[str, dict[str, str]]] = {}
        self._built: tuple[str, str] | None = None  # the worktree that cargo last built, and its target folder
        self._spent = 0.0

    def within_bounds(
        self, check: Check, tree: str, purpose: str, only: Selection | None = None, *, is_control: bool = False
    ) -> ExtraRun:
        """A run that `[proof]` allows. `check --proof` and a retried `done` share their results.

        A control that failed is run again, since the cause is often outside the content.
        """
        settings = self.project.config.proof
        if not settings.enabled:
            raise NotRun(TURNED_OFF)
        key = f"{check.command} # proof {digest(ascii(only and only.as_dict()), *self._ignored or ())}"
        if known := self._known(check, key, tree, is_control):
            return known
        out_of_time = NotRun(f"the extra test runs took more than the {settings.seconds:g} s of `[proof] seconds`")
        if self._spent >= settings.seconds:
            raise out_of_time
        started, waited = time.monotonic(), check_turns.seconds_waited(self.project.layout)
        try:
            self._worktree(tree)
            left = max(settings.seconds - self._spent - (time.monotonic() - started), 0.01)
            left = int(left) or left  # people see it in the progress line
            run = self.run(check.replace(timeout=min(check.timeout, left)), tree, purpose, only)
        except Refused as refusal:
            if refusal.code == "interrupted":
                raise
            raise NotRun(f"a scratch worktree could not be prepared: {refusal.message}") from None
        finally:
            self._spent += time.monotonic() - started - (check_turns.seconds_waited(self.project.layout) - waited)
        if run.exit_code is None and left < check.timeout:
            raise out_of_time
        if run.exit_code is not None:
            checks.save(self.project, run.result.replace(command=key))  # never found as evidence for the check
        return run

    def run(self, check: Check, tree: str, purpose: str, only: Selection | None = None) -> ExtraRun:
        folder, variables = self._worktree(tree)
        command = re.sub(rf"{re.escape(self.project.root)}(?![\w.-])", lambda _: folder, check.command)
        moved = check.replace(name=f"{check.name}, {purpose}", command=command, tests=check.needs_tests)
        variables = variables | {"CARGO_TARGET_DIR": self._cargo_target(folder, variables["CARGO_TARGET_DIR"])}
        code, result = checks.run_in(folder, self.project, self.actor, moved, tree, self.progress, variables, only=only)
        return ExtraRun(result=result, outcomes=checks.outcomes_of(self.project, result), exit_code=code)

    def _known(self, check: Check, key: str, tree: str, is_control: bool) -> ExtraRun | None:
        result = None if self.fresh else evidence.latest_for(self.project, key, tree)
        if result is None:
            return None
        outcomes = checks.outcomes_of(self.project, result)
        is_red = bool(outcomes.failure) if isinstance(outcomes, Outcomes) else not result.green
        if (is_control and is_red) or (outcomes == checks.NOT_KEPT and check.needs_tests):
            return None
        return ExtraRun(result=result, outcomes=outcomes, exit_code=int(not result.green))

    def _worktree(self, tree: str) -> tuple[str, dict[str, str]]:
        from stepwell.core.proof.scratch.worktree import scratch_worktree

        if tree not in self._worktrees:
            self._worktrees[tree] = self._resources.enter_context(
                scratch_worktree(self.project.git, tree, self._ignored)
            )
        return self._worktrees[tree]

    def _cargo_target(self, folder: str, own: str) -> str:
        """One for all worktrees, so that dependencies are built once. Cargo tells changed code by its time alone."""
        last, target = self._built or (folder, own)
        if last != folder and os.path.isdir(target):
            for path in Git(folder).fields("ls-files", "-z"):
                if os.path.lexists(f"{folder}/{path}"):
                    os.utime(f"{folder}/{path}", follow_symlinks=False)
        self._built = folder, target
        return target


def without_waiting_for_a_hang(check: Check, seconds: float) -> Check:
    """The old code may hang where the new code took `seconds`. There is no need to wait for the whole limit."""
    return check.replace(timeout=min(check.timeout, 30 + 10 * round(seconds)))
