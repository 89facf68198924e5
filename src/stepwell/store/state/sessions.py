"""Agents' sessions in the database."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.project import Project


def save_start(project: Project, session: str | None, host: str, process: str | None) -> None:
    """A session that is resumed keeps its first start."""
    project.database.run(
        "INSERT INTO sessions (id, host, worktree, process, started_at) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET ended_at = NULL, end_reason = NULL, process = excluded.process",
        *(session, host, project.root, process, time.time()),
    )


def save_end(project: Project, session: str | None, reason: str) -> None:
    project.database.run("UPDATE sessions SET ended_at = ?, end_reason = ? WHERE id = ?", time.time(), reason, session)


def save_handoff(project: Project, session: str | None) -> None:
    project.database.run("UPDATE sessions SET handed_off_at = ? WHERE id = ?", time.time(), session)


def handed_off_at(project: Project, session: str) -> float | None:
    at: float | None = project.database.value("SELECT handed_off_at FROM sessions WHERE id = ?", session)
    return at


def read(project: Project, session: str) -> dict[str, Any] | None:
    """Its `host`, `started_at` and `ended_at`."""
    rows = project.database.rows("SELECT host, started_at, ended_at FROM sessions WHERE id = ?", session)
    return rows[0] if rows else None


def any_here(project: Project) -> bool:
    return bool(project.database.value("SELECT 1 FROM sessions WHERE worktree = ?", project.root))


def newest_open(project: Project) -> str | None:
    session: str | None = project.database.value(
        "SELECT id FROM sessions WHERE worktree = ? AND ended_at IS NULL ORDER BY started_at DESC", project.root
    )
    return session


def newest(project: Project, count: int, *, other_than: str | None) -> list[dict[str, Any]]:
    """The `id`, `process`, `started_at` and `ended_at` of this worktree's newest."""
    return project.database.rows(
        "SELECT id, process, started_at, ended_at FROM sessions"
        " WHERE worktree = ? AND id != ? ORDER BY started_at DESC LIMIT ?",
        *(project.root, other_than, count),
    )


def cleared_into(project: Project, session: str | None, process: str | None) -> str | None:
    """The session that this one replaces. That one began in this worktree, or has moved here and taken a task."""
    cleared: str | None = project.database.value(
        "SELECT id FROM sessions WHERE (worktree = ? OR id IN (SELECT owner FROM claims WHERE worktree = ?))"
        " AND id != ? AND (process = ? OR (? IS NULL AND end_reason = 'clear'))"
        " ORDER BY coalesce(ended_at, started_at) DESC LIMIT 1",
        *(project.root, project.root, session, process, process),
    )
    return cleared
