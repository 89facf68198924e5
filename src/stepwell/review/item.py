"""What waits for a person, and what they are shown to judge it by."""

from __future__ import annotations

from stepwell.model.gate import Gate
from stepwell.model.proof import Proof
from stepwell.model.record import Record

KINDS = ("gate", "question", "landed", "parked")
REQUESTS = ("accept", "reject", "undo")  # what an agent has to ask for. Its gate is named like `accept-2.3`


def ref_asked_about(gate: Gate) -> str | None:
    return gate.target.removeprefix(f"{gate.kind}-") if gate.kind in REQUESTS else None


class Item(Record):
    id: str  # a task's id, or what else a gate belongs to, such as `phase-2`
    kind: str
    title: str
    summary: str  # one line: the gate's or the agent's question, why it is parked, or how it closed
    proof: Proof | None = None
    actions: list[str] = []  # commands that a person can type
    verbs: list[str] = []  # the same by name: approve, accept, reject, undo, note, reopen
    step: str | None = None
    result: str | None = None  # `closed.result`
    doubts: list[str] = []  # why it deserves a closer look, in a word each: a flag's kind, or a result such as `waived`
    remarks: list[str] = []  # what else to know, such as why a check was waived. `Proof.remarks` are not repeated
    branch: str | None = None
    worktree: str | None = None  # where its gate or question was put, if not in this one
    cost_usd: float | None = None

    @property
    def ref(self) -> str:
        return self.step or self.id


class Verdict(Record):
    """What a reviewing agent said of the change."""

    verdict: str  # approve or changes
    notes: str = ""
    by: str | None = None
    by_author: bool = False  # the session that did the work wrote it


class Detail(Record):
    """One item, or a task that is done on this branch, whose kind is then `done`."""

    item: Item
    digest: str  # of what is shown. An operation that is given it refuses once that has changed
    body: str = ""  # the task's description, in Markdown
    gate: Gate | None = None
    failure: str | None = None  # why it is parked, past the item's summary: usually the end of a check's output
    plan: str | None = None  # Markdown: the plan or the notes that the gate is about
    diff: str | None = None  # as `git diff` prints it, without Stepwell's records
    diff_is_cut: bool = False  # it was too long to show whole
    since_rejected: str | None = None  # a diff from the plan or work that was last rejected to this one
    rejected_for: str | None = None  # the reason given then
    remarks: list[str] = []  # the item's, and why a part cannot be shown
    verdict: Verdict | None = None
    attempts: int | None = None
    last_message: str | None = None


class Outcome(Record):
    """What an operation did."""

    text: str
    data: dict[str, object] = {}
