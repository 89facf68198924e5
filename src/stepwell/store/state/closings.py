"""On which branches tasks were closed, so that other branches do not offer them again."""

from __future__ import annotations

from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.task import Task
    from stepwell.store.project import Project


def save(project: Project, task: Task, branch: str, at: str) -> None:
    project.database.put("closings", task=task.id, branch=branch, path=task.path, at=at)


def exists(project: Project, task_id: str, at: str) -> bool:
    return bool(project.database.value("SELECT 1 FROM closings WHERE task = ? AND at = ?", task_id, at))


def task_ids(project: Project) -> list[str]:
    joined: str = project.database.value("SELECT group_concat(task, ' ') FROM closings") or ""
    return joined.split()


def times(project: Project) -> list[tuple[str, str]]:
    """Each closing's task and time, oldest first."""
    return [(row["task"], row["at"]) for row in project.database.rows("SELECT task, at FROM closings ORDER BY at")]


def of_tasks(project: Project, ids: list[str]) -> list[dict[str, str]]:
    """Each closing's `task`, `branch`, `path` and `at`, oldest first."""
    return project.database.rows(
        "SELECT task, branch, path, at FROM closings WHERE task IN (SELECT value FROM json_each(?)) ORDER BY at",
        fastjson.dumps(ids),
    )


def delete_of_task(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM closings WHERE task = ?", task_id)


def dismiss(project: Project, task_id: str, at: str) -> None:
    """A closing on a remote branch no longer keeps the task from being offered."""
    project.database.put("dismissed_closings", task=task_id, at=at)


def dismissed_times(project: Project) -> set[tuple[str, str]]:
    return {(row["task"], row["at"]) for row in project.database.rows("SELECT task, at FROM dismissed_closings")}


def delete_on_branch(project: Project, branch: str) -> None:
    project.database.run("DELETE FROM closings WHERE branch = ?", branch)
