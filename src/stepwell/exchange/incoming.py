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
