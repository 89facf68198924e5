"""The fixes to a document's frontmatter that are safe to make automatically."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from stepwell.documents import tags, timestamps
from stepwell.documents.authorship import History, now
from stepwell.documents.document import Document, type_by_folder
from stepwell.documents.document_files import DocumentFile
from stepwell.model.errors import Problem

_DATED = re.compile(r"(\d{4}-\d\d-\d\d)-?")
_REVIEW_NAME = re.compile(r"review-of-(.+?)(?:-r\d+|-round-?\d+)?")


class Repairs:
    """What one document lacks. `changes` would fix it, but for the `problems`, which need its author."""

    def __init__(self, file: DocumentFile, history: History, named: Callable[[str], list[Document]]) -> None:
        """`named` finds the documents whose file has this name, date aside."""
        self._page, self._history = file.page, history
        self.changes: dict[str, object] = {}
        self.descriptions: list[str] = []
        self.problems: list[Problem] = []
        self._mend_authorship()
        self._mend_fields(file.document, named)
        review = self._page.fields.get("last_reviewed")
        if isinstance(review, dict) and review.get("at"):
            self._mend_time("last_reviewed.at", str(review["at"]))

    def keep_tags(self, file: DocumentFile, vocabulary: tags.Vocabulary, *, is_ready: bool) -> None:
        removed = tags.outgrown(file.document.tags, file.outline) if is_ready else []
        kept = [tag for tag in file.document.tags if tag not in removed]
        added = vocabulary.lacking(kept, file.outline)
        if added or removed:
            self.changes["tags"] = [*kept, *added]
            parts = [f"{verb} [{', '.join(some)}]" for verb, some in (("added", added), ("removed", removed)) if some]
            self.descriptions.append(f"tags: {', '.join(parts)}")

    def _mend_fields(self, document: Document, named: Callable[[str], list[Document]]) -> None:
        kind, name = document.type or type_by_folder(document.path), name_of(document.path)
        subject = None
        if kind == "review" and not (document.review_of and document.task_list):
            wanted = name_of(document.review_of) or (match[1] if (match := _REVIEW_NAME.fullmatch(name)) else "")
            found = [each for each in named(wanted) if document.review_of in ("", each.path)]
            subject = found[0] if len(found) == 1 else None
        if kind == "review" and not document.review_of:
            self._add("review_of", subject.path if subject else None, "from the file's name")
        if not document.task_list:
            folder = self._history.project.config.documents.folder
            own = default_task_list(folder, subject.path if subject else document.path)
            self._add("task_list", (subject.task_list if subject else "") or own, "from the file's name")
        if not document.type:
            self._add("type", kind, "from the folder")
        if not document.state:
            self._add("state", "live", "the default")
        if not document.status:
            self._add("status", "wip", "the default")
        if self._page.fields.get("tags") is None:
            self.changes["tags"] = []
            self.descriptions.append("tags: added the field")

    def _mend_authorship(self) -> None:
        authored = self._page.fields.get("first_authored") or {}
        if isinstance(authored, dict):
            by, at = authored.get("by"), authored.get("at")
        elif isinstance(authored, str) and authored.startswith("@"):
            by, at = authored, None
            self.changes["first_authored.by"] = by
        elif timestamps.repaired(str(authored)):
            by, at = None, authored
        else:
            return self._flag("first_authored", "`first_authored` must hold `by` and `at`")
        if not by:
            origin = self._history.origin(self._page.path)
            source = "from git history" if origin else "the git user"
            self._add("first_authored.by", origin.by if origin else self._history.user, source)
        if not at:
            self._add("first_authored.at", *self._first_moment())
        elif at is authored and timestamps.is_proper(str(at)):
            self.changes["first_authored.at"] = at
        else:
            self._mend_time("first_authored.at", str(at))
        return None

    def _first_moment(self) -> tuple[str, str]:
        if origin := self._history.origin(self._page.path):
            return origin.at.isoformat(), "from git history"
        dated = _DATED.match(os.path.basename(self._page.path))
        if dated and not now().startswith(dated[1]) and (day := timestamps.repaired(dated[1])):
            return day, "from the file's name"
        return now(), "the present time"

    def _mend_time(self, key: str, text: str) -> None:
        if timestamps.is_proper(text):
            return
        origin = self._history.origin(self._page.path)
        if proper := timestamps.repaired(text, origin.at if origin else None):
            self.changes[key] = proper
            self.descriptions.append(f"{key}: {text} -> {proper}")
        else:
            self._flag(key, f"`{key}` is `{text}`; write it as 2026-01-31T09:30:00+01:00")

    def _add(self, key: str, value: str | None, source: str) -> None:
        if value:
            self.changes[key] = value
            self.descriptions.append(f"{key}: added {value} ({source})")
        else:
            self._flag(key, f"`{key}` is missing, and only the author can tell it")

    def _flag(self, key: str, message: str) -> None:
        self.problems.append(self._page.error(key.partition(".")[0], message).problem)


def name_of(path: str) -> str:
    """A file's name without its date and its ending."""
    stem = os.path.splitext(os.path.basename(path))[0]
    return (stem[dated.end() :] if (dated := _DATED.match(stem)) else "") or stem


def default_task_list(folder: str, path: str) -> str:
    return f"{os.path.basename(folder)}/{name_of(path)}"
