"""One try at a task, as it passes from step to step. It is stored as JSON between them."""

from __future__ import annotations

from typing import Any, Literal, Self

from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.runner.worktrees import BRANCH_PREFIX

# `lost`: its worktree is on another machine, or gone. `skipped`: the task is left for a later run.
Outcome = Literal["landed", "failed", "parked", "lost", "skipped"]
_FOR_A_PERSON = ("needs-approval", "human-only", "conflict", "submodule", "worktree-unfit")


class Attempt(Record):
    task: str
    earlier_failure: str = ""
    earlier_work: str | None = None  # the commit that holds what the attempt before this one left
    earlier_name: str = ""

    name: str = ""  # of its worktree
    path: str = ""  # of the task's file
    base: str = ""
    work: str = ""  # the work hash, and
    dirty: dict[str, str] = {}  # the files that setup changed, when the task started
    carried: bool = False  # it began with the earlier attempt's work

    unfinished: Outcome | None = None  # what the way the agent ended means, unless it has closed the task
    commit: str | None = None  # all that it changed, as one commit on `base`, with the task still open
    held: str | None = None  # its worktree's files, when that commit was made of them
    closing: dict[str, Any] = {}
    message: str = ""

    outcome: Outcome | None = None
    reason: str = ""

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name

    def ended(self, outcome: Outcome, reason: str = "") -> Self:
        return self.replace(outcome=outcome, reason=reason)

    def refused(self, refusal: Refused) -> Self:
        if isinstance(gate := refusal.details.get("gate"), dict):
            return self.at_gate(Gate(**gate))
        return self.ended("parked" if refusal.code in _FOR_A_PERSON else "failed", refusal.message)

    def at_gate(self, gate: Gate) -> Self:
        return self.ended("parked", one_line(f"at a gate: {gate.context} {gate.question}"))

    def followed(self) -> Attempt:
        """The next attempt. It hears of this one's failure, and starts from its work."""
        if self.outcome == "lost":
            earlier = (self.earlier_failure, self.earlier_work, self.earlier_name)
        else:
            earlier = (self.reason, self.commit, self.name if self.commit else "")
        return Attempt(task=self.task, earlier_failure=earlier[0], earlier_work=earlier[1], earlier_name=earlier[2])
