"""One decision (ADR), one file: `decisions/NNNN-<slug>.md`. Accepting it stores a hash of its title and body."""

from __future__ import annotations

import re
from collections.abc import Mapping
from hashlib import sha256

from stepwell.model.errors import BadFile, Problem
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.record import Record
from stepwell.model.text import one_line, slug
from stepwell.store.layout import DECISIONS, Layout
from stepwell.store.records import batch, frontmatter
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

STATUSES = ("proposed", "accepted", "superseded", "rejected", "deprecated")
SECTIONS = ("Context", "Decision", "Alternatives considered", "Consequences")
_NAME = lazy_pattern(r"([0-9]{1,9})(?:-.*)?\.md", re.I)
_NUMBERING = lazy_pattern(r"^(?:adr[- ]?)?[0-9]+ ?[:.\u2014\u2013-]+ ", re.I)
# As people write it without frontmatter: `**Status:** Accepted`, or a line under the heading `Status`.
_STATUS_LINE = lazy_pattern(
    rf"^(?:#+ +status:?\s+|[-*_ ]*status[*_]*:)[*_ ]*({'|'.join(STATUSES)})\b"
    r"(?:[*_]* by [^0-9\n]*([0-9]{1,9}))?.*",
    re.I | re.M,
)


class Decision(Record):
    number: int
    title: str
    status: str
    path: str
    date: str | None = None
    superseded_by: int | None = None
    digest: str  # of the title and body as they are now
    seal: str | None = None  # `accepted.digest`: the same, as they were accepted

    @property
    def ref(self) -> str:
        return f"ADR-{self.number:04d}"

    @property
    def is_rewritten(self) -> bool:
        return self.seal not in (None, self.digest)

    @property
    def is_as_accepted(self) -> bool:
        """Whether this version is the text that binds: sealed and intact, or accepted by hand."""
        return self.seal == self.digest if self.seal else self.status == "accepted"

    def keeps(self, accepted: Decision) -> bool:
        """Whether this later version still holds that text, and has not been opened to edits again."""
        return self.digest == accepted.digest and (self.seal == self.digest if self.seal else self.status != "proposed")


def load_decisions(layout: Layout) -> tuple[list[Decision], list[Problem]]:
    """In order of number. Other files in the folder, such as a README, are not decisions."""
    names = (name for name in files.names_in(layout.at(DECISIONS)) if number_of(name) is not None)
    decisions, problems = batch.parse_all(layout, (f"{DECISIONS}/{name}" for name in names), decision_of)
    return sorted(decisions, key=lambda decision: decision.number), problems


def number_of(path: str) -> int | None:
    name = _NAME.fullmatch(path.rpartition("/")[2])
    return int(name[1]) if name else None


def next_number(layout: Layout) -> int:
    """Unreadable files keep their numbers too."""
    return max((number_of(name) or 0 for name in files.names_in(layout.at(DECISIONS))), default=0) + 1


def decision_of(page: Page) -> Decision:
    number, title = number_of(page.path), one_line(page.text_of("title") or _heading_of(page))
    status, successor = (page.text_of("status") or "").lower(), page.text_of("superseded_by")
    if not status and (stated := _STATUS_LINE.search(page.body)):
        status, successor = stated[1].lower(), successor or stated[2]
    if number is None:
        raise BadFile(page.path, 1, "a decision's file name must start with its number, as in 0003-use-sqlite.md")
    if not title:
        raise page.error("title", "`title` is missing or empty")
    if status not in STATUSES:
        raise page.error("status", f"`status` must be one of {', '.join(STATUSES)}")
    if successor and parse_number(successor) is None:
        raise page.error("superseded_by", "`superseded_by` must be a decision's number")
    accepted = page.fields.get("accepted")
    seal = accepted.get("digest") if isinstance(accepted, dict) else None
    return Decision(
        number=number,
        title=title,
        status=status,
        path=page.path,
        date=page.text_of("date"),
        superseded_by=parse_number(successor or ""),
        digest=digest_of(title, page.body),
        seal=None if seal is None else str(seal),
    )


def superseded_in(page: Page) -> list[int]:
    return [number for each in page.texts_of("supersedes") or () if (number := parse_number(each))]


def parse_number(text: str) -> int | None:
    """`3`, `0003` or `ADR-0003`."""
    match = re.fullmatch(r"(?:adr[- ]?)?([0-9]{1,9})", text.strip(), re.I)
    return int(match[1]) if match else None


def digest_of(title: str, body: str) -> str:
    """White space and a line that states the status do not count: changing them is no rewrite."""
    body = _STATUS_LINE.sub("", body, 1)
    return "sha256-" + sha256(f"{one_line(title)}\0{one_line(body)}".encode(errors="replace")).hexdigest()[:16]


def acceptance(title: str, body: str, *, at: str, by: str) -> dict[str, str]:
    """The value of the `accepted` key."""
    return {"at": at, "by": by, "digest": digest_of(title, body)}


def new_decision_text(number: int, fields: Mapping[str, object], body: str) -> tuple[str, str]:
    """The path and text of a decision's file. `fields` hold at least `title` and `status`."""
    name = "-".join(filter(None, (f"{number:04d}", slug(str(fields["title"])))))
    return f"{DECISIONS}/{name}.md", frontmatter.compose(fields, body)


def _heading_of(page: Page) -> str:
    from stepwell.store.records import markdown

    return _NUMBERING.sub("", markdown.title_of(files.normalised(page.body)))
