"""A document's file: reading it, and composing a new one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from stepwell.documents.document import Document, keyword, type_by_folder, verdict_of
from stepwell.documents.sections import Outline
from stepwell.model.errors import BadFile
from stepwell.store.layout import Layout
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

_TEMPLATES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "templates", "documents")
_DATED_NAME = re.compile(r"/\d{4}-\d\d-\d\d-[^/]*$")
_OWN_KEY = re.compile(r"^(?:first_authored|task_list|review_of|last_reviewed)[ \t]*:", re.M)


class DocumentFile:
    """Raises BadFile unless the frontmatter can be read."""

    def __init__(self, text: str, path: str) -> None:
        self.page = Page(text, path)
        self.outline = Outline(self.page.body)
        self.document = _document_of(self.page, self.outline.title)


def read_document(layout: Layout, path: str) -> DocumentFile | None:
    """None for other Markdown: a file outside the types' folders, with no date in its name and none of our keys."""
    try:
        text = files.read_text(layout.at(path), path)
    except FileNotFoundError:
        raise BadFile(path, 1, "is a link to nothing, or has just been removed") from None
    is_document = type_by_folder(path) or _DATED_NAME.search(path) or _OWN_KEY.search(text)
    return DocumentFile(text, path) if is_document else None


def save_changes(layout: Layout, file: DocumentFile, changes: Mapping[str, object]) -> DocumentFile:
    edited = DocumentFile(file.page.edited(changes), file.page.path)
    if edited.page.text != file.page.text:
        files.write(layout.at(file.page.path), edited.page.text)
    return edited


def compose_document(template: str, title: str, fields: Mapping[str, object]) -> str:
    sections = files.read_text(f"{_TEMPLATES}/{template}.md")
    # Editing, unlike composing, keeps a short list on one line.
    page = Page(f"---\ntype: {fields['type']}\n---\n\n# {title}\n\n{sections}", template)
    return page.edited(fields)


def _document_of(page: Page, title: str) -> Document:
    review = page.fields.get("last_reviewed") or None
    verdict, number = (review.get("status"), review.get("round")) if isinstance(review, dict) else (None, None)
    rounds = "1" if number is None else str(number).strip()
    return Document(
        path=page.path,
        title=title,
        type=keyword(page.text_of("type") or ""),
        state=keyword(page.text_of("state") or ""),
        status=keyword(page.text_of("status") or ""),
        task_list=_loose_text(page.fields.get("task_list")),
        tags=page.texts_of("tags") or [],
        review_of=_loose_text(page.fields.get("review_of")),
        verdict=None if review is None else verdict_of(str(verdict or "")),
        round=0 if review is None else int(rounds) if rounds.isdecimal() and len(rounds) < 6 else None,
    )


def _loose_text(value: object) -> str:
    """No rule turns on these fields, so a list of several is welcome."""
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "").strip()
