"""What `next` says besides its action: an open question, and proposals that wait to be built."""

from __future__ import annotations

import os

from stepwell.model.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.core.next import Next
    from stepwell.documents.document import Document
    from stepwell.store.project import Project

_SHOWN = 3


def ready_proposals(project: Project) -> list[Document]:
    if not os.path.isdir(project.layout.at(project.config.documents.folder)):
        return []
    from stepwell.documents.document_index import load_documents

    return [
        each for each in load_documents(project)[0] if each.status == "implementation_ready" and not each.is_retired
    ]


def proposal_lines(proposals: list[Document], step: Next) -> list[str]:
    """An agent in the middle of a task is not offered other work."""
    if not proposals or step.action in ("resume", "gate"):
        return []
    rows = [f"Ready to implement: {clip(each.title, 100)} ({each.path})" for each in proposals[:_SHOWN]]
    more = f"There are {len(proposals) - _SHOWN} more (`stepwell doc list`). " * (len(proposals) > _SHOWN)
    then = "`stepwell doc set PATH status implementation_wip`"
    return [*rows, f"{more}To take one up, `stepwell add` its tasks, then {then}."]
