"""`stepwell triage`: apply the automatic fixes to documents, and say what each needs next."""

from __future__ import annotations

import contextlib
import functools
import os

from stepwell.documents import tags
from stepwell.documents.authorship import History
from stepwell.documents.document import Advice, Document, advise, may_be_document, type_by_folder
from stepwell.documents.document_files import DocumentFile, read_document, save_changes
from stepwell.documents.document_index import find_documents, load_documents
from stepwell.documents.fixes import Repairs, name_of
from stepwell.documents.sections import judge_completeness
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Problem, Refused
from stepwell.model.record import Record
from stepwell.store.layout import is_under
from stepwell.store.project import Project
from stepwell.store.state import events
from stepwell.store.state.changed_documents import Touched

_SEVERAL_TASKS = 3


class Triaged(Record):
    path: str
    document: Document | None = None  # None when the frontmatter cannot be read
    changes: list[str] = []
    problems: list[Problem] = []
    advice: Advice = Advice()
    signal: str = ""  # why a draft does or does not look complete
    review: str | None = None  # the review to revise by

    @property
    def has_work(self) -> bool:
        return bool(self.changes or self.problems or self.advice.contradictions or self.advice.action != "NONE")


class Report(Record):
    documents: list[Triaged]
    dry_run: bool
    long_session: bool = False  # a review or a revision is better done in a fresh conversation


def triage(project: Project, actor: Actor, paths: list[str], *, dry_run: bool = False) -> Report:
    project.require_config()
    with contextlib.nullcontext() if dry_run else project.writing(touches_tasks=False):
        survey = Survey(project, paths)
        documents = [survey.triage(path, dry_run) for path in survey.files]
    if actor.session and not dry_run and (touched := Touched(project.layout, actor.session)).exists():
        touched.note("triaged", paths)
    dispatches = any(each.advice.action in ("REVIEW", "REVISE") for each in documents)
    return Report(documents=documents, dry_run=dry_run, long_session=dispatches and _is_long(project, actor))


def documents_at(project: Project, given: list[str]) -> list[str]:
    """A folder stands for the documents in it. A README and the like, as a shell pattern brings along, are left out."""
    folder = project.config.documents.folder
    paths: set[str] = set()
    for path in given:
        if not os.path.lexists(project.layout.at(path)):
            raise Refused("no-document", f"There is no file {path}.", "`stepwell doc list` shows the documents.")
        if not is_under(path, folder) and not is_under(folder, path):
            hint = "The folder is `[documents] folder` in .stepwell/config.toml."
            raise Refused("no-document", f"{path} is not in {folder}/, where the documents are.", hint)
        if os.path.isdir(project.layout.at(path)):
            paths.update(find_documents(project, path if is_under(path, folder) else folder))
        elif may_be_document(path, folder):
            paths.add(path)
    return sorted(paths)


def changed_documents(project: Project, actor: Actor) -> list[str]:
    """Those that this turn changed; failing that, those with uncommitted changes."""
    touched = Touched(project.layout, actor.session).noted("changed") if actor.session else []
    folder = project.config.documents.folder
    return still_there(project, touched) or still_there(project, project.git.status(f":(literal){folder}").changed)


def still_there(project: Project, paths: list[str]) -> list[str]:
    folder = project.config.documents.folder
    return sorted(path for path in paths if may_be_document(path, folder) and os.path.exists(project.layout.at(path)))


def find_faults(project: Project, paths: list[str]) -> tuple[list[Problem], list[str]]:
    """The frontmatter that cannot be read, and what is invalid in the rest."""
    survey = Survey(project, paths)
    unreadable: list[Problem] = []
    faults: list[str] = []
    for path, file in survey.files.items():
        if isinstance(file, Problem):
            unreadable.append(file)
            continue
        repairs = Repairs(file, survey.history, survey.named)
        faults += map(str, repairs.problems)
        faults += [f"{path}: {each}" for each in advise(file.document).contradictions]
        if repairs.changes:
            faults.append(f"{path}: missing or malformed: {', '.join(repairs.changes)}. `stepwell triage` fixes that.")
    return unreadable, faults


class Survey:
    """The chosen documents, with what the whole folder tells about them."""

    def __init__(self, project: Project, paths: list[str]) -> None:
        self.project = project
        self.history = History(project)
        self.files: dict[str, DocumentFile | Problem] = {}
        self._paths = paths
        for path in paths:
            try:
                if file := read_document(project.layout, path):
                    self.files[path] = file
            except BadFile as error:
                self.files[path] = error.problem

    def triage(self, path: str, dry_run: bool) -> Triaged:
        file = self.files[path]
        if isinstance(file, Problem):
            return Triaged(path=path, problems=[file])
        repairs = Repairs(file, self.history, self.named)
        defaults = {key: value for key, value in repairs.changes.items() if key in Document.field_names}
        document = file.document.replace(**defaults)
        complete, signal = False, ""
        if document.is_draft and document.type != "review":
            kind = type_by_folder(path) if document.type == "analysis" else document.type
            complete, signal = judge_completeness(kind, file.outline)
        if document.is_in_work:
            repairs.keep_tags(file, self._vocabulary, is_ready=complete or document.status == "review_ready")
        failure = self._apply(file, repairs.changes, dry_run) if repairs.changes else None
        described, problems = (
            ([], [*repairs.problems, failure]) if failure else (repairs.descriptions, repairs.problems)
        )
        advice = advise(document, complete=complete)
        review = self._reviews.get(path) if advice.action in ("REVISE", "ESCALATE") else None
        return Triaged(
            path=path,
            document=document,
            changes=described,
            problems=problems,
            advice=advice,
            signal=signal,
            review=review,
        )

    def _apply(self, file: DocumentFile, changes: dict[str, object], dry_run: bool) -> Problem | None:
        """One file that cannot be edited must not cost the report on those that were."""
        try:
            if dry_run:
                file.page.edited(changes)
            else:
                save_changes(self.project.layout, file, changes)
        except BadFile as error:
            return error.problem
        except OSError as error:
            return Problem(path=file.page.path, line=1, message=f"cannot be written: {error.strerror}")
        return None

    def named(self, name: str) -> list[Document]:
        return self._by_name.get(name, [])

    @functools.cached_property
    def _documents(self) -> list[Document]:
        everything = set(find_documents(self.project, self.project.config.documents.folder))
        if not everything.issubset(self._paths):
            return load_documents(self.project)[0]
        return [file.document for file in self.files.values() if isinstance(file, DocumentFile)]

    @functools.cached_property
    def _vocabulary(self) -> tags.Vocabulary:
        return tags.Vocabulary(tag for document in self._documents for tag in document.tags)

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Document]]:
        by_name: dict[str, list[Document]] = {}
        for document in self._documents:
            by_name.setdefault(name_of(document.path), []).append(document)
        return by_name

    @functools.cached_property
    def _reviews(self) -> dict[str, str]:
        """Each document's newest review. Names begin with the date, and a later round's ends in `-r2`."""
        reviews = sorted((each for each in self._documents if each.review_of), key=lambda each: each.path[:-3])
        return {os.path.normpath(review.review_of): review.path for review in reviews}


def _is_long(project: Project, actor: Actor) -> bool:
    """Whether this conversation has already taken on several tasks or documents."""
    if not actor.session:
        return False
    logged = events.query(project, session=actor.session, kind=("document", "transition"))
    taken_on = {each.task or each.summary for each in logged if each.kind == "document" or each.summary == "started"}
    return len(taken_on) >= _SEVERAL_TASKS
