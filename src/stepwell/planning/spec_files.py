"""The spec, and its amendments: one dated file each, so that two branches never conflict."""

from __future__ import annotations

from collections.abc import Mapping

from stepwell.model.errors import Problem
from stepwell.model.record import Record
from stepwell.model.text import one_line, slug
from stepwell.store.layout import AMENDMENTS, Layout
from stepwell.store.layout import SPEC as SPEC
from stepwell.store.records import batch, frontmatter, markdown
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

KINDS = ("addendum", "pivot", "deep-dive", "constraint", "other")
SECTIONS = ("Summary", "Context", "Content", "Impact on the plan")


class Amendment(Record):
    title: str
    kind: str
    at: str
    scope: str | None  # the parts of the spec that it touches
    path: str
    body: str


def load_amendments(layout: Layout) -> tuple[list[Amendment], list[Problem]]:
    """Oldest first: the last one wins."""
    names = (name for name in files.names_in(layout.at(AMENDMENTS)) if name.lower().endswith(".md"))
    paths = (f"{AMENDMENTS}/{name}" for name in names if name.lower() != "readme.md")
    amendments, problems = batch.parse_all(layout, paths, amendment_of)
    return sorted(amendments, key=lambda amendment: amendment.at), problems


def amendment_of(page: Page) -> Amendment:
    name, body = page.path.rpartition("/")[2], files.normalised(page.body).strip()
    kind = (page.text_of("kind") or "other").lower()
    if kind not in KINDS:
        raise page.error("kind", f"`kind` must be one of {', '.join(KINDS)}")
    return Amendment(
        title=one_line(page.text_of("title") or markdown.title_of(body) or name),
        kind=kind,
        at=page.text_of("at") or name[:10],
        scope=page.text_of("scope"),
        path=page.path,
        body=body,
    )


def new_amendment_text(layout: Layout, fields: Mapping[str, str | None], body: str) -> tuple[str, str]:
    """A free path and the text of an amendment's file. `fields` hold at least `title` and `at`."""
    stem = f"{str(fields['at'])[:10]}-{slug(str(fields['title'])) or 'amendment'}"
    taken = set(files.names_in(layout.at(AMENDMENTS)))
    names = (f"{stem}{f'-{number}' * (number > 1)}.md" for number in range(1, len(taken) + 2))
    return f"{AMENDMENTS}/{next(name for name in names if name not in taken)}", frontmatter.compose(fields, body)
