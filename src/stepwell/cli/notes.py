"""Commands for notes, lessons and questions."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.cli.records import Written, commit_option, written
from stepwell.core import notes, questions
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.note import LEARNING, NOTE, Note
from stepwell.model.text import clip, one_line
from stepwell.status.note_text import listing_row


@command(
    "note",
    examples=(
        'note "The importer also reads this table"',
        'note k3x9qd "Use semicolons, as the bank does"',
        'note --learning "The integration tests need TZ=UTC"',
        "note --list --learning",
        "note --remove 4be75a",
    ),
)
@click.argument("words", metavar="[ID] TEXT", nargs=-1)
@click.option("--learning", is_flag=True, help="Keep a lesson, which the briefs of later tasks repeat.")
@click.option("--list", "listing", is_flag=True, help="List all notes and lessons, or those of one task.")
@click.option("--remove", "unwanted", metavar="NOTE", help="Delete a note or lesson, by the id that --list shows.")
@owner_option
@commit_option
def note(call: Call, words: tuple[str, ...], learning: bool, listing: bool, unwanted: str | None) -> Written:
    """Add a dated note to a task, by default the one in progress, or keep a lesson.

    A person's note answers the task's question. An agent's note is marked as such, and answers nothing.
    """
    if unwanted is not None:
        if words or listing:
            raise WrongUsage("`--remove` takes one note and nothing else.", "`stepwell note --list` shows their ids.")
        gone = notes.remove(call.project, call.actor, unwanted)
        return written(Reply(data=_json(gone), text=f"Removed: {listing_row(gone)}"), "remove a note", [gone.path])
    if len(words) not in ((0, 1) if listing else (1, 2)):
        raise WrongUsage("Give the text as one argument, in quotes.", 'For example: `stepwell note "Use cents"`.')
    return written(_listing(call, words, learning), "", []) if listing else _add(call, words, learning)


@command("ask", examples=('ask "Should a refund round up or down?"',))
@click.argument("text")
@owner_option
@take_over_option
def ask(call: Call, text: str, take_over: bool) -> Reply:
    """Ask the person a question about the task in progress.

    This is for an agent: the task stays in progress, and the agent may stop. The person answers with their next prompt,
    or with `stepwell note ID TEXT` in their terminal.
    """
    task, question = questions.ask(call.project, call.actor, text, take_over=take_over)
    reply = lines(
        f"Asked about task {task.ref}, which stays in progress. Now put the question to the person, and stop.",
        f'Their next prompt answers it, or `stepwell note {task.id} "answer"` in their terminal.',
    )
    return Reply(data={**_json(question), "question": question.text}, text=reply)


def _add(call: Call, words: tuple[str, ...], learning: bool) -> Written:
    project, queue, (*ref, text) = call.project, load_queue(call.project), words
    if not ref and text in queue.by_id:
        raise WrongUsage(
            "The note has no text.", f"Add it in quotes, or see the notes with `stepwell note --list {text}`."
        )
    task = notes.find_task(project, queue, ref[0]) if ref else queue.active
    if task is None and not learning:
        hint = 'Name one, as in `stepwell note ID "text"`, or keep a lesson with `--learning`.'
        raise Refused("no-task", "No task is in progress in this worktree.", hint)
    question = notes.open_question(task.id, *notes.places_of(project, task.id)) if task and not learning else None
    made = notes.add(project, call.actor, task.id if task else None, text, kind=LEARNING if learning else NOTE)
    asked = clip(one_line(question.text), 200) if question else ""
    reply = lines(
        f"Noted on task {task.ref}: {made.path}" if task and not learning else f"Kept the lesson: {made.path}",
        asked
        and (f"It answers: {asked}" if made.is_persons else f"Only a person answers this, which stays open: {asked}"),
    )
    data = {**_json(made), "answers": question.text if question and made.is_persons else None}
    return written(Reply(data=data, text=reply), "keep a lesson" if learning else "add a note", [made.path])


def _listing(call: Call, words: tuple[str, ...], learning: bool) -> Reply:
    task_id = notes.find_task(call.project, load_queue(call.project), words[0]).id if words else None
    found, problems = notes.everything(call.project, task_id)
    found = [each for each in found if each.kind == LEARNING or not learning]
    rows = [*map(listing_row, found), *(f"Unreadable: {each}" for each in problems)]
    data = {"notes": list(map(_json, found)), "problems": [each.as_dict() for each in problems]}
    return Reply(data=data, text=lines(*rows) or f"There are no {'lessons' if learning else 'notes'}.")


def _json(note: Note) -> dict[str, object]:
    return {**note.as_dict(), "id": note.short_id}
