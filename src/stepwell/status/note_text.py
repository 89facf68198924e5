"""Notes as text. Each says who wrote it, and its further lines are quoted, so that none can pose as another."""

from __future__ import annotations

from stepwell.model.note import AGENT, PERSON, QUESTION, SENT_BACK, open_questions
from stepwell.model.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.note import Note

_WRITERS = {PERSON: "the person", AGENT: "an agent", None: "someone"}


def quoted(text: str) -> str:
    return "\n> ".join(filter(str.strip, text.splitlines()))


def signature(note: Note) -> str:
    return ", ".join(filter(None, (_WRITERS[note.writer], one_line(note.at)[:10])))


def describe_note(note: Note) -> str:
    if note.kind == SENT_BACK:
        return f"The {clip(one_line(note.about or 'work'), 20)} was sent back ({signature(note)}): {quoted(note.text)}"
    return f"{'Question' if note.kind == QUESTION else 'Note'} ({signature(note)}): {quoted(note.text)}"


def describe_unanswered(note: Note) -> str:
    return f"Not answered yet ({signature(note)}): {quoted(note.text)}"


def persons_notes(notes: list[Note]) -> list[str]:
    """Newest first, each answer with the questions that it answers."""
    told, asked = [], []
    for note in notes:
        if note.kind == QUESTION:
            asked.append(clip(one_line(note.text), 200))
        elif note.is_persons:
            if note.kind != SENT_BACK:
                answer = f'Answer ({signature(note)}) to "{" ".join(asked)}": {quoted(note.text)}'
                told.append(answer if asked else describe_note(note))
            asked = []
    return told[::-1]


def is_settled(note: Note, plan_approved_at: str) -> bool:
    """Whether a plan that was sent back has been approved since. An approval's time is kept to the second."""
    return note.about == "plan" and note.at[:19] <= plan_approved_at[:19]


def urgent_lines(notes: list[Note], plan_approved_at: str, limit: int) -> list[str]:
    """For a session's brief: the open question and the last reason for sending the task back."""
    sent_back = [note for note in notes if note.kind == SENT_BACK][-1:]
    reasons = [describe_note(note) for note in sent_back if not is_settled(note, plan_approved_at)]
    asked = [describe_unanswered(note) for note in open_questions(notes)]
    return [clip(line, limit) for line in (*asked[-1:], *reasons)]


def listing_row(note: Note) -> str:
    facts = (note.short_id, note.task, note.kind, f"({signature(note)})")
    return f"{'  '.join(filter(None, facts))}  {quoted(note.text)}"
