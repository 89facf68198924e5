"""The versions of plans and work that a person sent back: to compare the next version with, and to keep them out."""

from __future__ import annotations

from stepwell.model.note import Note
from stepwell.model.record import Record
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.project import Project


class SentBack(Record):
    task: str
    about: str  # plan, notes or work
    content: str  # the text of a plan or of notes; the commit or tree of work
    base: str | None = None  # what that work was done on
    closed_at: str | None = None  # names the closing, if the work had one
    reason: str = ""
    note: dict[str, Any] | None = None  # the note with that reason, where only the run's branch has its file


def save(project: Project, version: SentBack) -> None:
    text = fastjson.dumps(version.as_dict())
    project.database.put("sent_back", task=version.task, closed_at=version.closed_at, version=text)


def of_task(project: Project, task_id: str) -> list[SentBack]:
    """Newest first."""
    rows = project.database.rows("SELECT version FROM sent_back WHERE task = ? ORDER BY id DESC", task_id)
    return [SentBack(**fastjson.loads(row["version"])) for row in rows]


def notes(project: Project, task_id: str) -> list[Note]:
    """Oldest first: the reasons that were committed on a run's branch, which this worktree may not have merged."""
    return [Note(**each.note) for each in reversed(of_task(project, task_id)) if each.note]


def closings(project: Project) -> dict[tuple[str, str], str]:
    """The reason for each closing that was sent back, by task and time."""
    rows = project.database.rows("SELECT task, closed_at, version FROM sent_back WHERE closed_at NOT NULL ORDER BY id")
    return {(row["task"], row["closed_at"]): fastjson.loads(row["version"])["reason"] for row in rows}
