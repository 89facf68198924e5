"""What a closing shows beyond green checks: that the task's goal was met, or what is doubtful."""

from __future__ import annotations

from stepwell.model.record import Record

MOST_NAMES = 20  # of tests, in a record or a message

# Each kind of flag, and how to clear it.
FLAG_KINDS = {
    "unproven": "Add a test that fails without the change and passes with it.",
    "expectation-changed": "Keep the old behaviour, unless the task asks for this change.",
    "flaky": "Find out why the check fails at times.",
    "unreviewed": "Have the change reviewed, and record it with `stepwell flow verdict approve`.",
    "tests-unknown": (
        "If the check gives no outcomes, name its JUnit report with `junit`. If time ran out, raise `[proof] seconds`. "
        "Otherwise a person must read the changed tests."
    ),
}


class Flag(Record):
    """Something doubtful. It does not stop a closing, and is kept in its record for a person."""

    kind: str
    detail: str

    @property
    def way_to_clear(self) -> str:
        return FLAG_KINDS.get(self.kind, "")


class Proof(Record):
    proven: bool = False
    by: list[str] = []  # the tests and acceptance commands that fail on the starting code and pass on the new
    flags: list[Flag] = []
    remarks: list[str] = []  # what a reviewer should know besides, such as a type that the agent chose itself


def proof_of(closing: object) -> Proof | None:
    """The proof in a task's `closed`. Older closings have none, and one that was edited by hand may be of any shape."""
    stored = closing.get("proof") if isinstance(closing, dict) else None
    if not isinstance(stored, dict):
        return None

    def listed(key: str) -> list[object]:
        value = stored.get(key)
        return value if isinstance(value, list) else []

    flags = [each for each in listed("flags") if isinstance(each, dict)]
    return Proof(
        proven=stored.get("proven") is True,
        by=[str(each) for each in listed("by")],
        flags=[Flag(kind=str(each.get("kind")), detail=str(each.get("detail") or "")) for each in flags],
        remarks=[str(each) for each in listed("remarks")],
    )
