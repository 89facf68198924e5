"""Gates in the database. Each belongs to one worktree."""

from __future__ import annotations

from stepwell.model.gate import Gate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project

_SELECT = f"SELECT {', '.join(Gate.field_names)} FROM gates WHERE worktree = ?"


def save(project: Project, gate: Gate) -> None:
    project.database.put("gates", **gate.as_dict(), worktree=project.root)


def with_verdict(project: Project, verdict: str) -> list[Gate]:
    return [Gate(**row) for row in project.database.rows(f"{_SELECT} AND verdict = ?", project.root, verdict)]


def of_target(project: Project, target: str) -> list[Gate]:
    return [Gate(**row) for row in project.database.rows(f"{_SELECT} AND target = ?", project.root, target)]


def delete(project: Project, gate: Gate) -> None:
    project.database.run(
        "DELETE FROM gates WHERE worktree = ? AND target = ? AND kind = ?", project.root, gate.target, gate.kind
    )


def delete_of_target(project: Project, target: str, *, only_waiting: bool) -> None:
    condition = " AND verdict = 'waiting'" if only_waiting else ""
    project.database.run(f"DELETE FROM gates WHERE worktree = ? AND target = ?{condition}", project.root, target)


def delete_waiting_elsewhere(project: Project, target: str, *, but_in: str) -> None:
    """In every worktree except this one and `but_in`."""
    project.database.run(
        "DELETE FROM gates WHERE target = ? AND verdict = 'waiting' AND worktree NOT IN (?, ?)",
        *(target, project.root, but_in),
    )


def delete_in_worktree(project: Project, worktree: str) -> None:
    project.database.run("DELETE FROM gates WHERE worktree = ?", worktree)


def waiting_anywhere(project: Project) -> list[tuple[str, Gate]]:
    """Each waiting gate of the clone with its worktree, oldest first."""
    columns = ", ".join(Gate.field_names)
    rows = project.database.rows(f"SELECT worktree, {columns} FROM gates WHERE verdict = 'waiting' ORDER BY rowid")
    return [(row.pop("worktree"), Gate(**row)) for row in rows]
