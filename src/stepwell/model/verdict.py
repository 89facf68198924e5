"""What a reviewer made of a task's change."""

from __future__ import annotations

from stepwell.model.record import Record
from stepwell.model.text import clip

APPROVE, CHANGES = VERDICTS = ("approve", "changes")
_NOTES_KEPT = 2000  # characters: a task's frontmatter has a limit


class Verdict(Record):
    task: str
    verdict: str
    notes: str
    patch: str  # the change that was judged, as `core.task_patch` names it
    base: str = ""  # the commit that the change was on, and
    work: str = ""  # the work hash with it, where they are known
    writer: str  # person or agent
    by: str  # the owner who recorded it
    session: str | None = None
    by_author: bool = False  # recorded by whoever did the work, or in their session
    at: str

    @property
    def approves(self) -> bool:
        return self.verdict == APPROVE

    def as_record(self) -> dict[str, object]:
        """As it is kept in a closed task."""
        keys = ("verdict", "writer", "by", "by_author", "at")
        return {**{key: getattr(self, key) for key in keys}, "notes": clip(self.notes, _NOTES_KEPT)}
