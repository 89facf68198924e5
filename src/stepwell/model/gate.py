"""A request for a person's approval, and its answer."""

from __future__ import annotations

from stepwell.model.record import Record


class Gate(Record):
    """A question that only a person may answer. The answer holds while `subject` stays the same."""

    kind: str
    target: str  # a task's id, or what else the gate belongs to, such as `phase-2`
    subject: str  # a digest of the content that is approved
    question: str
    context: str = ""
    recommendation: str = "Approve only if this is what you want; nothing moves until you answer."
    covers: str = ""  # the content that it is about, as `core.subjects` names it
    seen: str = ""  # that content's digest when the question was put
    move: str = ""  # the workflow's `workflow.stage` that an approval leads to
    verdict: str = "waiting"  # or approved, rejected
    by: str | None = None
    route: str | None = None  # how the person answered
    reason: str | None = None
    at: str | None = None

    def as_asked(self) -> str:
        """As it is put to a person."""
        return (
            f"Context: {self.context}\n"
            f"Question: {self.question}\n"
            "Options:\n"
            "  1. Approve: the work goes on.\n"
            "  2. Reject, with a reason: the work stays where it is, to be revised.\n"
            "  3. Something else: say what.\n"
            f"Recommendation: {self.recommendation}"
        )
