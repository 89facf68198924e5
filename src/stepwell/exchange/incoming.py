"""The tasks, phases and other data read from another tool's files, before they are imported."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from stepwell.store.state.events import LoggedEvent


@dataclass(kw_only=True)
class IncomingTask:
    id: str  # as the source has it; empty where it has none
    title: str
    status: str = "pending"
    under_way: bool = False  # it arrives as pending: only `start` puts a task in progress
    after: list[str] | None = None  # the source's ids
    body: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # further frontmatter keys
    unknown: dict[str, Any] = field(default_factory=dict)  # the source's fields that Stepwell has no key for
    exported: bool = False  # Stepwell wrote it, so `fields` are a whole record's
    address: str = ""  # tells it from every other task, whatever the file
    as_written: str = ""  # its line in a checklist, which another reader may have taken for its title
    part_of: str = ""  # the line that it stands under
    was_hidden: bool = False  # it is open, and that line is finished
    renumbered: bool = False  # its id is its step's number there, and cannot be that here


def by_position(index: int) -> str:
    """What stands in `after` for the source's task at this index, which may have no id, or share it."""
    return f"(task {index})"


@dataclass(kw_only=True)
class IncomingPhase:
    number: str
    title: str = ""
    body: str = ""
    closed: bool = False
    steps: list[IncomingTask] = field(default_factory=list)  # they are among the source's tasks too
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class IncomingDecision:
    number: int
    title: str
    status: str
    body: str
    date: str | None = None
    superseded_by: int | None = None


@dataclass(kw_only=True)
class IncomingNotes:
    """They become a handoff."""

    summary: str = ""
    next_action: str = ""
    notes: str = ""
    in_flight: dict[str, str] | None = None  # `id`, `workflow` and `stage`


@dataclass(kw_only=True)
class SourceData:
    format: str = ""
    path: str = ""  # of the file or folder that was read
    numbered: bool = False  # its ids are mere positions, which every other file of the format uses too
    name: str = ""  # what tells its ids from another source's, where the path does not
    edition: str = ""  # where one file holds one list after another, which of them this is
    tasks: list[IncomingTask] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # other spellings of ids, as dependencies use them
    phases: list[IncomingPhase] = field(default_factory=list)
    decisions: list[IncomingDecision] = field(default_factory=list)
    events: list[LoggedEvent] = field(default_factory=list)
    notes: IncomingNotes | None = None
    spec: str = ""
    settings: dict[tuple[str, str], Any] = field(default_factory=dict)  # by table and key
    prose: list[str] = field(default_factory=list)  # text that belongs to no record
    left_out: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    remarks: list[str] = field(default_factory=list)
