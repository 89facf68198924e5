"""Runs of checks in the database."""

from __future__ import annotations

from stepwell.model.evidence import Evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

_SELECT = "SELECT name, command, work, failure, tests, seconds, at, log FROM evidence"
_KEPT_ROWS = 20_000
_OUTCOME_BYTES = 32 * 1024 * 1024
_SMALLEST_OUTCOMES = 8 * 1024  # counted so, which bounds the rows too


def save(project: Project, evidence: Evidence, task_id: str | None) -> None:
    columns = {key: value for key, value in evidence.as_dict().items() if key not in ("reused", "paths")}
    project.database.put("evidence", **columns, worktree=project.root, task=task_id)
    project.database.run("DELETE FROM evidence WHERE id <= (SELECT max(id) FROM evidence) - ?", _KEPT_ROWS)


def latest_for(project: Project, command: str, work: str) -> Evidence | None:
    """The last run of a command on this content, in any worktree."""
    rows = project.database.rows(f"{_SELECT} WHERE command = ? AND work = ? ORDER BY id DESC LIMIT 1", command, work)
    return Evidence(**rows[0]) if rows else None


def latest_here(project: Project, command: str) -> Evidence | None:
    """The last run of a command in this worktree, on any content."""
    rows = project.database.rows(
        f"{_SELECT} WHERE worktree = ? AND command = ? ORDER BY id DESC LIMIT 1", project.root, command
    )
    return Evidence(**rows[0]) if rows else None


def all_for(project: Project, command: str, work: str, task_id: str | None = None) -> list[Evidence]:
    """Every run of a command on this content, oldest first. With `task_id`, only those during that task."""
    query = f"{_SELECT} WHERE command = ? AND work = ? AND task IS coalesce(?, task) ORDER BY id"
    return [Evidence(**row) for row in project.database.rows(query, command, work, task_id)]


def since(project: Project, stamp: str) -> list[Evidence]:
    """Every run that ended at this time or later, oldest first."""
    return [Evidence(**row) for row in project.database.rows(f"{_SELECT} WHERE at >= ? ORDER BY id", stamp)]


def was_checked_here(project: Project, work: str, task_id: str | None = None) -> bool:
    """With `task_id`, only a run during that task counts."""
    query = "SELECT 1 FROM evidence WHERE work = ? AND worktree = ? AND task IS coalesce(?, task) LIMIT 1"
    return bool(project.database.value(query, work, project.root, task_id))


def save_outcomes(project: Project, log: str, packed: bytes) -> None:
    """The oldest make room."""
    project.database.put("outcomes", log=log, size=max(len(packed), _SMALLEST_OUTCOMES), packed=packed)
    newer = "SELECT id, sum(size) OVER (ORDER BY id DESC) - size AS bytes FROM outcomes"
    project.database.run(f"DELETE FROM outcomes WHERE id IN (SELECT id FROM ({newer}) WHERE bytes > ?)", _OUTCOME_BYTES)


def outcomes_of(project: Project, log: str) -> bytes | None:
    packed: bytes | None = project.database.value("SELECT packed FROM outcomes WHERE log = ?", log)
    return packed
