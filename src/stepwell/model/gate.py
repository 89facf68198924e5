from __future__ import annotations

from stepwell.model.record import Record


class Gate(Record):
    """A question that only a person may answer. The answer holds while `subject` stays the same."""

    kind: str
    target: str  # a task's id, or what else the gate belongs to, such as `phase-2`
    subject: str  # a digest of the content that is approved
    question: str
    context: str = ""
    verdict: str = "waiting"  # or approved, rejected
    by: str | None = None
    route: str | None = None  # how the person answered
    reason: str | None = None
    at: str | None = None
