"""The committed record of sessions: `journal/<utc>-<id>/HANDOFF.md`. Entries are never edited."""

from __future__ import annotations

import os

from stepwell.model.record import Record
from stepwell.store.layout import JOURNAL
from stepwell.store.state.state_md import NEXT_HEADING, NOTES_HEADING, typed_sections
from stepwell.system import clock, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from stepwell.store.layout import Layout

_FILE = "HANDOFF.md"
MAX_UNCOMMITTED = 100


class Handoff(Record):
    name: str  # its folder
    author: str
    at: str
    branch: str | None
    commit: str | None
    summary: str
    next_action: str
    notes: str
    next_task: str | None = None  # the task that `next_action` is about
    in_flight: list[dict[str, str]] = []  # `id` of each task in progress, with its `workflow` and `stage`
    uncommitted: list[str] = []  # changed files that no commit had, other than records; at most MAX_UNCOMMITTED

    @property
    def path(self) -> str:
        return f"{JOURNAL}/{self.name}/{_FILE}"


def is_handoff(path: str) -> bool:
    return path.startswith(f"{JOURNAL}/") and path.endswith(f"/{_FILE}")


def new_entry_name() -> str:
    return f"{clock.name_stamp()}-{os.urandom(3).hex()}"


def handoff_names(layout: Layout, *, after: str = "") -> Iterator[str]:
    """Newest first."""
    for name in reversed(files.names_in(layout.at(JOURNAL))):
        if name <= after:
            return
        if os.path.exists(layout.at(f"{JOURNAL}/{name}/{_FILE}")):
            yield name


def read_handoff(layout: Layout, name: str) -> Handoff:
    from stepwell.store.records.task_files import read_page

    page = read_page(layout, f"{JOURNAL}/{name}/{_FILE}")
    before, next_action, notes = typed_sections(files.normalised(page.body), page.path)
    in_flight, uncommitted = page.fields.get("in_flight"), page.fields.get("uncommitted")
    return Handoff(
        name=name,
        author=page.text_of("author") or "unknown",
        at=page.text_of("at") or "",
        branch=page.text_of("branch"),
        commit=page.text_of("commit"),
        next_task=page.text_of("next_task"),
        in_flight=[each for each in in_flight if isinstance(each, dict)] if isinstance(in_flight, list) else [],
        uncommitted=list(map(str, uncommitted)) if isinstance(uncommitted, list) else [],
        summary=before.strip().removeprefix("## Summary").strip(),
        next_action=next_action,
        notes=notes,
    )


def write_handoff(layout: Layout, handoff: Handoff) -> None:
    files.write(layout.at(handoff.path), handoff_text(handoff))


def handoff_text(handoff: Handoff) -> str:
    from stepwell.store.records.frontmatter import compose
    from stepwell.store.state.state_md import section

    keys = ("author", "at", "branch", "commit", "next_task", "in_flight", "uncommitted")
    parts = (("## Summary", handoff.summary), (NEXT_HEADING, handoff.next_action), (NOTES_HEADING, handoff.notes))
    body = "\n".join(section(heading, text) for heading, text in parts)
    return compose({key: getattr(handoff, key) or None for key in keys}, body)
