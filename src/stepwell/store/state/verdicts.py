"""Reviewers' verdicts in the database. They belong to a task, in whichever worktree it is."""

from __future__ import annotations

from stepwell.model.verdict import Verdict
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project


def save(project: Project, verdict: Verdict) -> None:
    project.database.put("verdicts", task=verdict.task, verdict=fastjson.dumps(verdict.as_dict()))


def of_task(project: Project, task_id: str) -> list[Verdict]:
    """Oldest first."""
    rows = project.database.rows("SELECT verdict FROM verdicts WHERE task = ? ORDER BY id", task_id)
    return [Verdict(**fastjson.loads(row["verdict"])) for row in rows]
