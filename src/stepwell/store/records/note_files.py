"""Notes in `notes/<id>/` and lessons in `learnings/`. Each is a file of its own, so that branches merge."""

from __future__ import annotations

import os

from stepwell.model.errors import BadFile
from stepwell.model.note import AGENT, KINDS, LEARNING, NOTE, PERSON, Note
from stepwell.store.layout import LEARNINGS, NOTES
from stepwell.system import clock, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from stepwell.model.errors import Problem
    from stepwell.store.layout import Layout


def folder_of(task_id: str | None) -> str:
    """A task's notes; with None, the lessons."""
    return f"{NOTES}/{task_id}" if task_id else LEARNINGS


def is_note(path: str) -> bool:
    """A note or a lesson."""
    folder = path.rpartition("/")[0]
    return path.endswith(".md") and (folder == LEARNINGS or folder.rpartition("/")[0] == NOTES)


def paths_in(layout: Layout, folder: str) -> list[str]:
    """Oldest first."""
    names = files.names_in(layout.at(folder)) if os.path.isdir(layout.at(folder)) else []
    return [f"{folder}/{name}" for name in names if name.endswith(".md")]


def tasks_with_notes(layout: Layout) -> list[str]:
    return files.names_in(layout.at(NOTES))


def all_paths(layout: Layout) -> list[str]:
    folders = [*map(folder_of, tasks_with_notes(layout)), LEARNINGS]
    return [path for folder in folders for path in paths_in(layout, folder)]


def read_note(layout: Layout, path: str) -> Note:
    return parse_note(files.read_text(layout.at(path), path), path)


def read_notes(layout: Layout, paths: Iterable[str]) -> tuple[list[Note], list[Problem]]:
    notes, problems = [], []
    for path in paths:
        try:
            notes.append(read_note(layout, path))
        except BadFile as error:
            problems.append(error.problem)
        except FileNotFoundError:
            continue  # removed meanwhile
    return notes, problems


def parse_note(text: str, path: str) -> Note:
    """Plain text is a note too, by nobody in particular."""
    from stepwell.store.records.frontmatter import Page

    folder, _, name = path.rpartition("/")
    task = None if folder == LEARNINGS else folder.rpartition("/")[2]
    text = files.normalised(text).strip()
    note = Note(id=name.removesuffix(".md"), path=path, kind=NOTE if task else LEARNING, text=text, task=task)
    if not text.startswith(("---", "<<<<<<<")):
        return note
    page = Page(text, path)
    kind, writer = page.text_of("kind") or note.kind, page.text_of("writer")
    if kind not in KINDS:
        raise page.error("kind", f"`kind` must be one of {', '.join(KINDS)}")
    if writer not in (PERSON, AGENT, None):
        raise page.error("writer", f"`writer` must be {PERSON} or {AGENT}")
    return note.replace(
        kind=kind,
        text=page.body.strip(),
        task=task or page.text_of("task"),
        at=page.text_of("at") or "",
        writer=writer,
        **{key: page.text_of(key) for key in ("by", "session", "about")},
    )


def write_new(layout: Layout, kind: str, text: str, task_id: str | None, **fields: str | None) -> Note:
    from stepwell.store.records.frontmatter import compose

    folder = folder_of(None if kind == LEARNING else task_id)
    path = f"{folder}/{clock.name_stamp()}-{os.urandom(3).hex()}.md"
    content = compose(
        {"kind": kind, "task": task_id if kind == LEARNING else None, "at": clock.stamp(precise=True), **fields}, text
    )
    files.write(layout.at(path), content)
    return parse_note(content, path)


def remove(layout: Layout, path: str) -> None:
    files.remove(layout.at(path))
    folder = os.path.dirname(layout.at(path))
    if not os.listdir(folder):
        os.rmdir(folder)
