"""How the worktree stood when each issue was opened."""

from __future__ import annotations

from stepwell.model.record import Record
from stepwell.store.project import Project
from stepwell.system import fastjson


class Opening(Record):
    severity: str
    head: str | None
    work: str
    dirty: dict[str, str]


def save(project: Project, task_id: str, opening: Opening) -> None:
    columns = {**opening.as_dict(), "dirty": fastjson.dumps(opening.dirty)}
    project.database.put("issue_openings", task=task_id, **columns)


def read(project: Project, task_id: str) -> Opening | None:
    rows = project.database.rows("SELECT severity, head, work, dirty FROM issue_openings WHERE task = ?", task_id)
    return Opening(**{**rows[0], "dirty": fastjson.loads(rows[0]["dirty"])}) if rows else None


def with_severity(project: Project, severity: str) -> set[str]:
    return {
        row["task"] for row in project.database.rows("SELECT task FROM issue_openings WHERE severity = ?", severity)
    }


def delete(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM issue_openings WHERE task = ?", task_id)
