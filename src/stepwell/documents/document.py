"""A proposal, devlog, review or report, and the rules that say what it needs next."""

from __future__ import annotations

from stepwell.model.record import Record
from stepwell.model.text import did_you_mean
from stepwell.model.wiring import INSTRUCTION_FILES

TYPES = ("proposal", "devlog", "review", "report")
VERDICTS = ("accepted", "revision_requested", "rejected")
LAST_ROUND = 3
# Beside the usual words stand those that authors really use.
_LIVE = ("live", "active")
STATES = (*_LIVE, "deferred", "archived", "evolved", "superseded", "final", "done")
_IN_WORK = ("wip", "draft", "wip_blocked", "request_for_proposal", "revision_requested", "revised", "review_ready")
_PAST_REVIEW = (
    "done", "accepted", "complete", "completed", "final", "implementation_ready", "implementation_wip",
    "implementation_complete", "implementation_accepted", "implemented", "result_accepted",
)  # fmt: skip
_RETIRED = ("evolved", "superseded", "rejected", "archived", "deferred")
STATUSES = (*_IN_WORK, *_PAST_REVIEW, *_RETIRED)
_NOT_DOCUMENTS = ("readme.md", "index.md", *map(str.lower, INSTRUCTION_FILES))


class Document(Record):
    """What the frontmatter says. A missing field is empty."""

    path: str
    title: str = ""
    type: str = ""
    state: str = ""
    status: str = ""
    task_list: str = ""
    tags: list[str] = []
    review_of: str = ""
    verdict: str | None = None  # None: never reviewed
    round: int | None = 0  # None: not a whole number

    @property
    def is_retired(self) -> bool:
        return (self.state in STATES and self.state not in _LIVE) or self.status in _RETIRED

    @property
    def is_in_work(self) -> bool:
        return not self.is_retired and self.status in _IN_WORK

    @property
    def is_draft(self) -> bool:
        return self.is_in_work and self.status in ("wip", "draft", "revised", "revision_requested")


class Advice(Record):
    action: str = "NONE"  # REVIEW, REVISE, ESCALATE, STATUS or NONE
    reason: str = "no action needed"
    status: str = ""  # the status to move to
    contradictions: list[str] = []


def advise(document: Document, *, complete: bool = False) -> Advice:
    """The first rule that matches. `complete` says that a draft's text shows its type's signals."""
    if document.is_retired:
        return Advice()
    if found := contradictions(document):
        return Advice(reason="resolve the contradiction in its frontmatter first", contradictions=found)
    if document.type == "review" or not document.is_in_work or document.verdict == "rejected":
        return Advice()
    if document.verdict == "accepted":
        status = "implementation_ready" if document.type == "proposal" else "done"
        return Advice(action="STATUS", reason=f"accepted in round {document.round}", status=status)
    ready = "review_ready" if complete and document.is_draft else ""
    if document.verdict == "revision_requested":
        asked = f"revision_requested (round {document.round})"
        if (document.round or 0) >= LAST_ROUND:
            return Advice(action="ESCALATE", reason=asked)
        if document.status == "review_ready":
            return Advice(action="REVIEW", reason=f"review_ready again after round {document.round}")
        return Advice(action="REVISE", reason=asked, status=ready)
    if document.status == "review_ready":
        return Advice(action="REVIEW", reason="review_ready")
    return Advice(action="REVIEW", reason="looks complete", status=ready) if ready else Advice()


def contradictions(document: Document) -> list[str]:
    """What keeps the rules from telling where a document stands."""
    status, verdict = document.status, document.verdict
    found = [
        f"`{value}` is not a known {field}.{did_you_mean(value, list(known))}".removesuffix(".")
        for field, value, known in (("state", document.state, STATES), ("status", status, STATUSES))
        if value and value not in known
    ]
    if document.type not in ("proposal", "") and status in ("request_for_proposal", "implementation_ready"):
        found.append(f"status {status} is for proposals, and this is a {document.type}")
    if verdict is None:
        return found
    if document.type == "review":
        found.append("a review carries no last_reviewed: the verdict belongs on the document it reviews")
    elif verdict not in VERDICTS:
        found.append(f"last_reviewed.status must be one of {', '.join(VERDICTS)}")
    elif document.round is None:
        found.append("last_reviewed.round must be a whole number")
    elif (
        (status in _PAST_REVIEW and verdict != "accepted")
        or (status == "review_ready" and verdict == "rejected")
        or (status == "revision_requested" and verdict == "accepted")
    ):
        found.append(f"status is {status}, but the last review (round {document.round}) says {verdict}")
    return found


def keyword(text: str) -> str:
    """`Review-ready` is `review_ready`."""
    return "_".join(text.lower().replace("-", " ").split())


def verdict_of(text: str) -> str:
    return "accepted" if keyword(text) == "approved" else keyword(text)


def may_be_document(path: str, folder: str) -> bool:
    """By the path alone. Names that start with `_` or `.` are kept for media, chat records and the like."""
    inside = path.removeprefix(f"{folder}/")
    if inside == path or not inside.lower().endswith(".md"):
        return False
    names = inside.split("/")
    return names[-1].lower() not in _NOT_DOCUMENTS and not any(name[:1] in "._" for name in names)


def type_by_folder(path: str) -> str:
    folders = reversed(path.split("/")[:-1])
    return next((name[:-1] for name in folders if name[-1:] == "s" and name[:-1] in TYPES), "")
