"""Creating a document, setting one of its fields, and recording a review's verdict."""

from __future__ import annotations

import itertools
import os
import re

from stepwell.documents import timestamps
from stepwell.documents.authorship import History, handle, now
from stepwell.documents.document import (
    STATES,
    STATUSES,
    TYPES,
    VERDICTS,
    Document,
    keyword,
    may_be_document,
    verdict_of,
)
from stepwell.documents.document_files import DocumentFile, compose_document, read_document, save_changes
from stepwell.documents.fixes import default_task_list, name_of
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.text import did_you_mean, one_line, slug
from stepwell.store.project import Project
from stepwell.store.state import events
from stepwell.store.state.changed_documents import Touched
from stepwell.system import files

_CHOICES = {"type": TYPES, "state": STATES, "status": STATUSES, "last_reviewed.status": VERDICTS}
_GROUPS = {"first_authored": ("by", "at"), "last_reviewed": ("status", "by", "at", "round")}
_REQUIRED = ("first_authored", "task_list", "type", "state", "status", "tags")


def create(
    project: Project,
    actor: Actor,
    kind: str,
    title: str,
    *,
    by: str | None = None,
    task_list: str | None = None,
    tags: list[str],
    review_of: str | None = None,
    request: bool = False,
) -> Document:
    if (kind == "review") != bool(review_of):
        raise WrongUsage("A review, and only a review, names what it reviews.", "`stepwell doc new review --of PATH`")
    if request and kind != "proposal":
        raise WrongUsage("Only a proposal can be a request.", "Leave out `--request`.")
    title, folder = one_line(title), project.config.documents.folder
    if not (title or review_of):
        raise WrongUsage("A document needs a title.", f'`stepwell doc new {kind} "Its title"`')
    with project.writing(touches_tasks=False):
        name = slug(title, 60) or kind
        if review_of:
            subject = _subject(project, review_of)
            number = (subject.round or 0) + 1
            name = f"review-of-{slug(name_of(review_of), 60)}" + (f"-r{number}" if number > 1 else "")
            title = title or f"Review: {subject.title or review_of}" + (f" (round {number})" if number > 1 else "")
            task_list = task_list or subject.task_list
        path = _free_path(project, f"{folder}/{kind}s/{now()[:10]}-{name}")
        fields = {
            "type": kind,
            "review_of": review_of,
            "first_authored": {"by": _author(project, actor, by), "at": now()},
            "task_list": one_line(task_list or "") or default_task_list(folder, review_of or path),
            "state": "live",
            "status": "request_for_proposal" if request else "wip",
            "tags": _list_of(",".join(tags)),
        }
        text = compose_document("request" if request else kind, title, fields)
        files.write(project.layout.at(path), text)
    _note(project, actor, [path], None if review_of else f"wrote {path}")
    return DocumentFile(text, path).document


def set_field(project: Project, actor: Actor, path: str, field: str, text: str | None) -> Document:
    """None removes the field."""
    if not re.fullmatch(r"[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*)?", field):
        raise WrongUsage(f"`{field}` is not a field's name.", "Give a name such as `status` or `last_reviewed.round`.")
    if text is None and field.partition(".")[0] in _REQUIRED:
        raise WrongUsage(f"Every document needs `{field}`.", "Give it another value instead.")
    with project.writing(touches_tasks=False):
        file = _open(project, path)
        outer, _, inner = field.partition(".")
        present = file.page.fields.get(outer)
        if inner and present and not isinstance(present, dict):
            raise file.page.error(outer, f"`{outer}` holds one value, which setting `{field}` would lose")
        present = (present or {}).get(inner) if inner else present
        value = None if text is None else _value(field, text, present)
        document = file.document if value == present else save_changes(project.layout, file, {field: value}).document
    _note(project, actor, [path])
    return document


def record_review(
    project: Project, actor: Actor, path: str, verdict: str, *, by: str | None = None, review: str | None = None
) -> Document:
    """`review` is the review's own file, which is done now."""
    verdict = _choice("verdict", verdict_of(verdict), VERDICTS)
    with project.writing(touches_tasks=False):
        file, written = _open(project, path), _open(project, review) if review else None
        document = file.document
        if document.type == "review":
            hint = f"Give the document that it reviews: {document.review_of or 'see its `review_of`'}."
            raise Refused("is-a-review", f"{path} is a review, and carries no verdict itself.", hint)
        if written and os.path.normpath(written.document.review_of) != path:
            raise Refused("wrong-review", f"{review} is not a review of {path}.", "Check its `review_of`.")
        if document.round is None or not isinstance(file.page.fields.get("last_reviewed") or {}, dict):
            raise file.page.error("last_reviewed", "`last_reviewed` must hold a `status` and a whole number as `round`")
        changes: dict[str, object] = {
            "last_reviewed.status": verdict,
            "last_reviewed.by": _author(project, actor, by),
            "last_reviewed.at": now(),
            "last_reviewed.round": document.round + 1,
        }
        if verdict != "accepted" and document.status == "review_ready":
            changes["status"] = "wip"  # or it would be sent straight to the next review, unrevised
        document = save_changes(project.layout, file, changes).document
        if written and written.document.is_in_work:
            save_changes(project.layout, written, {"status": "done"})
    _note(project, actor, [path], f"reviewed {path}, round {document.round}")
    return document


def _open(project: Project, path: str) -> DocumentFile:
    folder, hint = project.config.documents.folder, "`stepwell doc list` shows the documents."
    if not os.path.isfile(project.layout.at(path)):
        raise Refused("no-document", f"There is no file {path}.", hint)
    if file := may_be_document(path, folder) and read_document(project.layout, path):
        return file
    raise Refused("no-document", f"{path} is not one of the documents in {folder}/.", hint)


def _subject(project: Project, path: str) -> Document:
    """A review may be of code, or of any other file."""
    if os.path.exists(project.layout.at(path)) and not may_be_document(path, project.config.documents.folder):
        return Document(path=path)
    return _open(project, path).document


def _free_path(project: Project, stem: str) -> str:
    paths = (f"{stem}-{number}.md" if number > 1 else f"{stem}.md" for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(project.layout.at(path)))


def _author(project: Project, actor: Actor, by: str | None) -> str:
    return handle(by) if by else "@agent" if actor.in_agent else History(project).user


def _value(field: str, text: str, present: object) -> object:
    text = text.strip()
    if field in _GROUPS or isinstance(present, dict):
        inner = next(iter(_GROUPS.get(field) or (present if isinstance(present, dict) else ())), "key")
        raise WrongUsage(f"`{field}` holds several fields.", f"Set one of them, such as `{field}.{inner}`.")
    if field == "tags" or isinstance(present, list):
        return _list_of(text)
    if not text:
        raise WrongUsage(f"`{field}` needs a value.", "`--unset` removes a field.")
    if field in _CHOICES:
        return _choice(field, keyword(text), _CHOICES[field])
    if field == "last_reviewed.round":
        if not re.fullmatch(r"[1-9]\d{0,3}", text):
            raise WrongUsage(f"`{text}` is not a round.", "Give a whole number, from 1.")
        return int(text)
    if field in ("first_authored.at", "last_reviewed.at") and not timestamps.is_proper(text):
        if proper := timestamps.repaired(text):
            return proper
        raise WrongUsage(f"`{text}` is not a time that can be read one way.", "Write it as 2026-01-31T09:30:00+01:00.")
    if text in ("true", "false") and not isinstance(present, str):
        return text == "true"
    return int(text) if isinstance(present, int) and re.fullmatch(r"0|[1-9]\d{0,9}", text) else text


def _choice(field: str, word: str, known: tuple[str, ...]) -> str:
    if word not in known:
        raise WrongUsage(f"`{word}` is not a {field}.{did_you_mean(word, list(known))}", f"One of: {', '.join(known)}.")
    return word


def _list_of(text: str) -> list[str]:
    items = (item.strip().strip("\"'") for item in text.removeprefix("[").removesuffix("]").split(","))
    return list(dict.fromkeys(filter(None, items)))


def _note(project: Project, actor: Actor, paths: list[str], summary: str | None = None) -> None:
    if actor.session:
        Touched(project.layout, actor.session).note("changed", paths)
    if summary:
        events.record(project.layout, actor, "document", summary)
