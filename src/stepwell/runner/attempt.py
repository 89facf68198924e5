"""One try at a task, as it passes from step to step, and which step comes next. It is stored as JSON between them."""

from __future__ import annotations

from typing import Any, Literal, Self

from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.runner.worktrees import BRANCH_PREFIX

# `lost`: its worktree is on another machine, or gone. `skipped`: the task is left for a later run.
# `conflict` and `red`: with what has landed since. `changes`: the reviewer asks for them.
Outcome = Literal["landed", "failed", "conflict", "red", "changes", "parked", "lost", "skipped"]
Step = Literal["prepare", "agent", "verify", "review", "land", "close-phase", "tidy", "finish", "over"]
_AFTER: dict[Step, Step] = {"prepare": "agent", "agent": "verify", "verify": "review", "review": "land"}
_FOR_A_PERSON = ("needs-approval", "human-only", "submodule", "worktree-unfit")
REPAIRS = ("conflict", "red")
# For each kind of setback: how often the agent gets the task back, and what is said after that.
_ALLOWANCES = {
    ("failed",): (1, "failed twice"),
    REPAIRS: (2, "not fixed by two repairs"),
    ("changes",): (1, "sent back twice by the reviewer"),
}


class Attempt(Record):
    task: str
    step: Step = "prepare"  # the next to be taken

    # What it takes over from the attempts before it:
    setbacks: list[str] = []  # their outcomes
    earlier_failure: str = ""
    earlier_work: str | None = None  # the commit that holds what they left
    earlier_name: str = ""
    superseded: list[str] = []  # names of older attempts, whose branches go when the task lands
    unmarked: str = ""  # the name of the last whose work had no conflict markers
    touched: list[str] = []  # the paths that the work changes, and
    contested: list[str] = []  # those in which it had conflicts
    answer: str = ""  # what a person said to the work that an earlier run parked
    sessions: int = 0  # of agents, earlier runs' included
    cost_before: float = 0  # in earlier runs
    last_message: str = ""

    name: str = ""  # of its worktree
    path: str = ""  # of the task's file, and
    needs: list[str] = []  # those of the tasks that it waits for
    base: str = ""
    work: str = ""  # the work hash, and
    dirty: dict[str, str] = {}  # the files that setup changed, when the task started
    carried: bool = False  # it began with the earlier work,
    conflicts: list[str] = []  # which had conflicts in these files
    needs_agent: bool = True

    unfinished: Outcome | None = None  # what the way the agent ended means, unless it has closed the task
    has_exit_code: bool = False  # it is a command that failed, perhaps only because its `done` did
    commit: str | None = None  # all that it changed, as one commit on `base`, with the task still open
    held: str | None = None  # its worktree's files, when that commit was made of them
    closing: dict[str, Any] = {}
    message: str = ""

    outcome: Outcome | None = None
    reason: str = ""
    gate: dict[str, Any] | None = None
    question: str = ""
    landed_as: str | None = None

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name

    @property
    def cause(self) -> str:
        """The setback that led to this attempt."""
        return self.setbacks[-1] if self.setbacks else ""

    @property
    def label(self) -> str:
        if self.cause in REPAIRS:
            return f"repair {self._count(REPAIRS)}"
        return "revision" if self.cause == "changes" else str(self._count(("failed",)) + 1)

    def ended(self, outcome: Outcome, reason: str = "") -> Self:
        return self.replace(outcome=outcome, reason=reason)

    def refused(self, refusal: Refused) -> Self:
        if isinstance(gate := refusal.details.get("gate"), dict):
            return self.at_gate(Gate(**gate))
        return self.ended("parked" if refusal.code in _FOR_A_PERSON else "failed", refusal.message)

    def at_gate(self, gate: Gate) -> Self:
        return self.ended("parked", one_line(f"at a gate: {gate.context} {gate.question}")).replace(gate=gate.as_dict())

    def onward(self) -> Attempt:
        """With its step taken: what is to be done next."""
        if self.step in ("finish", "close-phase"):
            return self.replace(step="over" if self.step == "finish" else "finish")
        if self.step != "tidy":
            return self.replace(step="tidy" if self.outcome else _AFTER[self.step])
        if self.outcome == "lost":
            return self._followed()
        for kinds, (allowed, verdict) in _ALLOWANCES.items():
            if self.outcome in kinds and self._count(kinds) >= allowed:
                return self.ended("parked", f"{verdict}: {self.reason}").replace(step="finish", earlier_failure="")
            if self.outcome in kinds:
                return self._followed().replace(setbacks=[*self.setbacks, self.outcome], earlier_failure=self.reason)
        return self.replace(step="finish")

    def _count(self, kinds: tuple[str, ...]) -> int:
        return sum(setback in kinds for setback in self.setbacks)

    def _followed(self) -> Attempt:
        """The next attempt. It starts from this one's work."""
        handed_on = self.field_names[self.field_names.index("setbacks") : self.field_names.index("name")]
        following = Attempt(task=self.task, **{name: getattr(self, name) for name in handed_on})
        if self.outcome == "lost" or not self.commit:
            return following
        older = [*self.superseded, *filter(None, [self.earlier_name])]
        return following.replace(earlier_work=self.commit, earlier_name=self.name, superseded=older)
