"""The acceptance commands that this worktree has seen each open task have."""

from __future__ import annotations

from collections.abc import Iterable

from stepwell.store.project import Project


def of_task(project: Project, task_id: str) -> list[str]:
    query = "SELECT command FROM owed_commands WHERE task = ? AND worktree = ? ORDER BY rowid"
    return [row["command"] for row in project.database.rows(query, task_id, project.root)]


def add(project: Project, task_id: str, commands: Iterable[str]) -> None:
    for command in commands:
        project.database.run("INSERT OR IGNORE INTO owed_commands VALUES (?, ?, ?)", task_id, project.root, command)


def remove(project: Project, task_id: str, commands: Iterable[str]) -> None:
    """In every worktree."""
    for command in commands:
        project.database.run("DELETE FROM owed_commands WHERE task = ? AND command = ?", task_id, command)


def delete_of_task(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM owed_commands WHERE task = ?", task_id)
