"""One phase, one file: `phases/<n>-<slug>.md`."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.model.phase import Phase
from stepwell.model.task import is_number
from stepwell.model.text import one_line
from stepwell.store.frontmatter import Page


def phase_of(page: Page) -> Phase:
    number, _, name = page.path.rpartition("/")[2][: -len(".md")].lower().partition("-")
    if not is_number(number):
        raise BadFile(page.path, 1, "a phase's file name must start with its number, as in 2-storage.md")
    title = one_line(page.text_of("title") or name)
    return Phase(number=number, title=title, path=page.path, closed=bool(page.fields.get("closed")))
