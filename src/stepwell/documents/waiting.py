"""The documents that wait for a review or other action, judged by their frontmatter alone."""

from __future__ import annotations

from stepwell.documents.document import advise
from stepwell.documents.document_index import load_documents
from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

_MOST_URGENT_FIRST = ("ESCALATE", "UNREADABLE", "REVISE", "REVIEW", "STATUS")


class Waiting(Record):
    path: str
    action: str
    reason: str


def find_waiting(project: Project) -> list[Waiting]:
    """Within an action the newest comes first."""
    documents, problems = load_documents(project)
    waiting = [
        Waiting(path=each.path, action="UNREADABLE", reason=f"line {each.line}: {each.message}") for each in problems
    ]
    for document in documents:
        if document.is_in_work and (advice := advise(document)).action != "NONE":
            waiting.append(Waiting(path=document.path, action=advice.action, reason=advice.reason))
    waiting.sort(key=lambda each: each.path.rpartition("/")[2], reverse=True)
    return sorted(waiting, key=lambda each: _MOST_URGENT_FIRST.index(each.action))
