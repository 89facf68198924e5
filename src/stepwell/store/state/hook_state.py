"""The few facts that frequent hooks look up, as small files: opening SQLite would spend their budget."""

from __future__ import annotations

import os

from stepwell.model.record import Record
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.layout import Layout


class Turn(Record):
    """What the present turn of a session was told to do."""

    mode: str  # execute, discuss, or close: execute, and commit even with `[commit] auto` off
    task: str | None = None  # None: whichever task the session starts
    sent_back: int = 0


class Guard(Record):
    """The worktree's task in progress, worked out by commands for hooks to read."""

    task: str
    ref: str
    title: str
    owner: str
    at_gate: bool = False
    asked: bool = False  # a question waits for the person
    stops_at_green: bool = False  # `[commit] auto` is off
    stage: str | None = None  # of its workflow
    writes: list[str] | None = None  # the only paths that may be written; None is any
    stage_work: str = ""  # the work hash that a stage with limited writes began with
    commits: bool = True
    approved_work: str = ""  # the work hash that a person let into this stage, and so into a commit
    owed: str = ""  # why an approval must be given again before work goes on
    plan_mark: str | None = None  # `file_mark` of a plan that an approval rests on


class Lost(Record):
    """The worktree's task was taken from it by another worktree, and nobody here has been told yet."""

    reason: str
    guard: dict[str, Any]  # as it stood


def read_turn(layout: Layout, session: str) -> Turn | None:
    values = read_json(_turn_path(layout, session))
    return Turn(**values) if values else None


def write_turn(layout: Layout, session: str, turn: Turn | None) -> None:
    write_json(_turn_path(layout, session), turn.as_dict() if turn else None)


def read_guard(layout: Layout) -> Guard | None:
    values = read_json(f"{layout.private}/guard.json")
    return Guard(**values) if values else None


def write_guard(layout: Layout, guard: Guard | None) -> None:
    write_json(f"{layout.private}/guard.json", guard.as_dict() if guard else None)


def read_lost(layout: Layout) -> Lost | None:
    values = read_json(f"{layout.private}/lost.json")
    return Lost(**values) if values else None


def write_lost(layout: Layout, lost: Lost | None) -> None:
    write_json(f"{layout.private}/lost.json", lost.as_dict() if lost else None)


def take_lost(layout: Layout) -> Lost | None:
    if lost := read_lost(layout):
        write_lost(layout, None)
    return lost


def read_pause(layout: Layout) -> dict[str, Any] | None:
    """Who paused Stepwell, and when; None while it is on."""
    return read_json(f"{layout.shared}/paused.json")


def write_pause(layout: Layout, pause: dict[str, str] | None) -> None:
    write_json(f"{layout.shared}/paused.json", pause)


def renew(layout: Layout, owner: str) -> None:
    """Renew all of an owner's leases. An owner who never claimed anything has no file."""
    try:
        os.utime(_seen_path(layout, owner))
    except OSError:
        pass


def begin_lease(layout: Layout, owner: str) -> None:
    write_json(_seen_path(layout, owner), {"owner": owner})
    renew(layout, owner)


def last_seen(layout: Layout, owner: str) -> float:
    try:
        return os.stat(_seen_path(layout, owner)).st_mtime
    except OSError:
        return 0


def file_mark(path: str) -> str:
    """Differs once a file has been written."""
    try:
        facts = os.stat(path)
    except OSError:
        return "missing"
    return f"{facts.st_ino} {facts.st_size} {facts.st_ctime_ns}"


def file_name(text: str) -> str:
    """A safe file name that only this text has."""
    if len(text) <= 80 and text.isascii() and text.replace("-", "").isalnum():
        return text
    from zlib import crc32

    tail = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in text[-60:])
    return f"{tail}.{crc32(text.encode(errors='replace')):08x}"


def read_json(path: str) -> dict[str, Any] | None:
    """These files are derived and short-lived, so a damaged one counts as absent."""
    try:
        values = fastjson.loads(_content(path).decode() or "null")
    except ValueError:
        return None
    return values if isinstance(values, dict) else None


def write_json(path: str, values: dict[str, Any] | None) -> None:
    """A file that says this already is left alone: replacing one costs many times as much as reading it."""
    if values is None:
        try:
            os.unlink(path)
        except FileNotFoundError:
            pass
    elif (content := fastjson.dumps(values).encode()) != _content(path):
        from stepwell.system.files import write

        write(path, content, durable=False)


def _content(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _turn_path(layout: Layout, session: str) -> str:
    return f"{layout.shared}/turns/{file_name(session)}"


def _seen_path(layout: Layout, owner: str) -> str:
    return f"{layout.shared}/seen/{file_name(owner)}"
