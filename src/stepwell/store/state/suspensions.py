"""The tasks that are suspended. Their work is in git, so it outlasts this table."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project


def save(project: Project, task_id: str) -> None:
    project.database.put("suspensions", task=task_id, worktree=project.root)


def delete(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM suspensions WHERE task = ?", task_id)


def worktrees(project: Project) -> dict[str, str]:
    """For each task, where it was suspended."""
    return {row["task"]: row["worktree"] for row in project.database.rows("SELECT task, worktree FROM suspensions")}
