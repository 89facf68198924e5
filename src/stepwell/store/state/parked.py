"""The tasks that a run has set aside for a person."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project


def park(project: Project, task_id: str, reason: str, branch: str | None) -> None:
    project.database.put("parked", task=task_id, reason=reason, branch=branch)


def unpark(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM parked WHERE task = ?", task_id)


def reasons(project: Project) -> dict[str, str]:
    return {row["task"]: row["reason"] for row in project.database.rows("SELECT task, reason FROM parked")}


def branch_of(project: Project, task_id: str) -> str | None:
    branch: str | None = project.database.value("SELECT branch FROM parked WHERE task = ?", task_id)
    return branch
