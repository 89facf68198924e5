"""Notes on tasks, questions for a person, and lessons. The actor decides whose a note is; no argument can."""

from __future__ import annotations

import os

from stepwell.model.errors import BadFile, Refused, WrongUsage
from stepwell.model.note import AGENT, LEARNING, NOTE, PERSON, QUESTION, SENT_BACK, open_questions
from stepwell.model.text import clip, some_of
from stepwell.store.layout import LEARNINGS, find_repository
from stepwell.store.records import note_files
from stepwell.store.state import claims, events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.errors import Problem
    from stepwell.model.note import Note
    from stepwell.model.queue import Queue
    from stepwell.model.task import Task
    from stepwell.store.layout import Layout
    from stepwell.store.project import Project

MAX_CHARACTERS = 20_000
_SUMMARIES = {NOTE: "note", QUESTION: "question", SENT_BACK: "sent back", LEARNING: "lesson"}


def add(
    project: Project, actor: Actor, task_id: str | None, text: str, *, kind: str = NOTE, about: str | None = None
) -> Note:
    """Only a lesson may have no task. A note goes where its task is in progress, to be committed with it."""
    if not text.strip():
        raise WrongUsage("The text is empty.", "Say what the next reader must know.")
    if len(text) > MAX_CHARACTERS:
        hint = "Put the detail in a file, and name that file in the note."
        raise WrongUsage(f"The text is longer than the limit of {MAX_CHARACTERS:,} characters.", hint)
    elsewhere = _worktree_of(project, task_id) if task_id and kind != LEARNING else None
    with project.writing():
        note = note_files.write_new(
            elsewhere or project.layout,
            kind,
            text,
            task_id,
            writer=AGENT if actor.in_agent else PERSON,
            by=project.git.author(),
            session=actor.session,
            about=about,
        )
    if elsewhere and not project.database.in_transaction:
        _republish(project, elsewhere)
    events.record(project.layout, actor, "note", f"{_SUMMARIES[kind]}: {note.path}", task=task_id)
    return note


def send_back(project: Project, actor: Actor, task_id: str, reason: str, *, about: str = "work") -> Note:
    """The reason opens the task's next brief."""
    return add(project, actor, task_id, clip(reason, MAX_CHARACTERS), kind=SENT_BACK, about=about)


def as_person(actor: Actor) -> Actor:
    """For what a person said through their host, whose hooks run as the agent's session. The caller has made sure."""
    return actor.replace(in_agent=False)


def of_task(task_id: str, *worktrees: Layout) -> list[Note]:
    """Oldest first. `read` also says which files cannot be read."""
    return read(task_id, *worktrees)[0]


def read(task_id: str, *worktrees: Layout) -> tuple[list[Note], list[Problem]]:
    found: dict[str, Note] = {}
    problems: list[Problem] = []
    for layout in worktrees:
        notes, unreadable = note_files.read_notes(layout, note_files.paths_in(layout, note_files.folder_of(task_id)))
        found |= {note.id: note for note in notes}
        problems += [each for each in unreadable if each not in problems]
    return [found[key] for key in sorted(found)], problems


def in_commit(project: Project, commit: str, task_id: str) -> list[Note]:
    """A task's notes as a commit has them, such as that of a parked attempt."""
    notes = []
    for path in project.git.fields("ls-tree", "-z", "--name-only", commit, "--", f"{note_files.folder_of(task_id)}/"):
        try:
            notes.append(note_files.parse_note(project.git.show(commit, path) or "", path))
        except BadFile:
            continue  # `validate` names it once it is checked out
    return notes


def open_question(task_id: str, *worktrees: Layout, besides: list[Note] | None = None) -> Note | None:
    """The newest question that no person has answered."""
    notes = sorted([*of_task(task_id, *worktrees), *(besides or [])], key=lambda note: note.id)
    return next(reversed(open_questions(notes)), None)


def places_of(project: Project, task_id: str) -> list[Layout]:
    """Where a task's notes may be: here, and in the worktree where it is in progress."""
    return [project.layout, *filter(None, [_worktree_of(project, task_id)])]


def find_task(project: Project, queue: Queue, ref: str) -> Task:
    """A question may come from a task that only the worktree which asks it has a file for."""
    if queue.matching(ref) or (elsewhere := _worktree_of(project, ref)) is None:
        return queue.find(ref)
    from stepwell.core.queue import load_queue

    there = type(project)(elsewhere, project.publish)
    try:
        return load_queue(there).find(ref)
    finally:
        there.database.close()


def recent_lessons(limit: int, *worktrees: Layout) -> tuple[list[Note], int]:
    """The newest first, and how many there are in all."""
    homes = {path: layout for layout in worktrees for path in note_files.paths_in(layout, LEARNINGS)}
    newest = sorted(homes, reverse=True)[:limit]
    return [note for path in newest for note in note_files.read_notes(homes[path], [path])[0]], len(homes)


def everything(project: Project, task_id: str | None = None) -> tuple[list[Note], list[Problem]]:
    """Notes and lessons, oldest first: all of this worktree's, or one task's."""
    layout = project.layout
    paths = note_files.paths_in(layout, LEARNINGS) if task_id else note_files.all_paths(layout)
    found, problems = note_files.read_notes(layout, paths)
    if task_id:
        own, unreadable = read(task_id, *places_of(project, task_id))
        found, problems = [*own, *(each for each in found if each.task == task_id)], [*unreadable, *problems]
    return sorted(found, key=lambda note: note.id), problems


def remove(project: Project, actor: Actor, name: str) -> Note:
    """`name` is a note's id, short or whole, or its path."""
    with project.writing():
        paths = note_files.all_paths(project.layout)
        matching = [path for path in paths if path == name or path.endswith((f"/{name}.md", f"-{name}.md"))]
        if len(matching) != 1:
            message = f"`{name}` names {'several notes' if matching else 'no note or lesson'} in this worktree."
            hint = f"Give its path: {some_of(matching)}." if matching else "`stepwell note --list` shows their ids."
            raise Refused("no-such-note", message, hint)
        note = note_files.read_note(project.layout, matching[0])
        if actor.in_agent and (note.writer != AGENT or note.kind == SENT_BACK):
            hint = f"Ask the person to run `stepwell note --remove {note.short_id}` in their own terminal."
            raise Refused("human-only", "An agent may remove only the notes and lessons of agents.", hint)
        note_files.remove(project.layout, note.path)
    events.record(project.layout, actor, "note", f"removed: {note.path}", task=note.task)
    return note


def is_agents_own(project: Project, base: str, path: str) -> bool:
    """Whether a changed note is one that an unattended agent may leave: new since `base`, and marked as an agent's."""
    if project.git.show(base, path) is not None:
        return False
    return any(note.writer == AGENT for note in note_files.read_notes(project.layout, [path])[0])


def _worktree_of(project: Project, task_id: str) -> Layout | None:
    """Another worktree that has the task in progress. A run's is its agent's alone, and reads the checkout's notes."""
    held = claims.all_claims(project).get(task_id)
    if held is None or held.started_at is None or held.worktree == project.root or held.owner == f"run-{task_id}":
        return None
    layout = find_repository(held.worktree) if os.path.isdir(held.worktree) else None
    return layout if layout and layout.root == held.worktree else None


def _republish(project: Project, layout: Layout) -> None:
    """That worktree's hooks must hear that its question is answered."""
    other = type(project)(layout, project.publish)
    try:
        if not other.config_error:
            with other.writing():
                pass
    finally:
        other.database.close()
