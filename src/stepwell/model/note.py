"""Something that a person or an agent wrote down about a task, or a lesson for later tasks."""

from __future__ import annotations

from stepwell.model.record import Record

NOTE, QUESTION, SENT_BACK, LEARNING = KINDS = ("note", "question", "sent-back", "learning")
PERSON, AGENT = "person", "agent"


class Note(Record):
    id: str  # its file's name; these sort by time
    path: str
    kind: str
    text: str
    task: str | None = None  # for a lesson, where it was learned
    at: str = ""
    writer: str | None = None  # person or agent; None in a file that was written by hand and does not say
    by: str | None = None  # git's author
    session: str | None = None
    about: str | None = None  # what was sent back: the plan, the work, ...

    @property
    def is_persons(self) -> bool:
        return self.writer == PERSON

    @property
    def short_id(self) -> str:
        return self.id.rpartition("-")[2]


def open_questions(notes: list[Note]) -> list[Note]:
    """Of one task's notes, oldest first: the questions after which no person has written."""
    waiting: list[Note] = []
    for note in notes:
        if note.kind == QUESTION:
            waiting.append(note)
        elif note.is_persons:
            waiting = []
    return waiting
