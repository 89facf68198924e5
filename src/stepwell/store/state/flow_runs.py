"""Flows in the database: one under way per task, and the last few that ended."""

from __future__ import annotations

import time

from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.flow import Flow
    from stepwell.store.project import Project

_KEPT = 50


def read_flow(project: Project, task_id: str) -> Flow | None:
    text = project.database.value("SELECT flow FROM flows WHERE task = ? AND ended_at IS NULL", task_id)
    return _flow_of(text) if text else None


def save_flow(project: Project, flow: Flow) -> None:
    project.database.run("DELETE FROM flows WHERE task = ? AND ended_at IS NULL", flow.task)
    project.database.put("flows", task=flow.task, ended_at=flow.ended_at, flow=fastjson.dumps(flow.as_dict()))


def archive(project: Project, flow: Flow, outcome: str) -> None:
    save_flow(project, flow.replace(ended_at=time.time(), outcome=outcome))
    project.database.run(
        "DELETE FROM flows WHERE id IN"
        " (SELECT id FROM flows WHERE ended_at IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)",
        _KEPT,
    )


def history(project: Project, limit: int) -> list[Flow]:
    """The newest last."""
    rows = project.database.rows("SELECT flow FROM flows WHERE ended_at IS NOT NULL ORDER BY id DESC LIMIT ?", limit)
    return [_flow_of(row["flow"]) for row in reversed(rows)]


def last_ended(project: Project, task_id: str) -> float:
    return project.database.value("SELECT max(ended_at) FROM flows WHERE task = ?", task_id) or 0


def _flow_of(text: str) -> Flow:
    from stepwell.model.flow import Flow, Visit
    from stepwell.model.workflow import workflow_from

    values = fastjson.loads(text)
    workflows = {name: workflow_from(each) for name, each in values["workflows"].items()}
    return Flow(**{**values, "workflows": workflows, "trail": [Visit(**visit) for visit in values["trail"]]})
