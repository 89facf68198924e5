"""What a worktree remembers about drift: the findings that were accepted, and the commits that were clean."""

from __future__ import annotations

from stepwell.model.finding import Finding
from stepwell.store.state import hook_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.project import Project


def set_aside(project: Project, findings: list[Finding]) -> None:
    """Stop showing these in this worktree."""
    marks = _read_marks(project)
    _write_marks(project, {**marks, "accepted": [*marks.get("accepted", []), *map(_mark_of, findings)]})


def not_accepted(project: Project, findings: list[Finding]) -> list[Finding]:
    accepted = _read_marks(project).get("accepted", []) if findings else []
    return [finding for finding in findings if _mark_of(finding) not in accepted]


def last_clean(project: Project, depth: str) -> str | None:
    """The last commit in which a search of this depth found nothing."""
    return _read_marks(project).get(depth)


def note_clean(project: Project, commits: dict[str, str]) -> None:
    _write_marks(project, {**_read_marks(project), **commits})


def _mark_of(finding: Finding) -> str:
    return f"{finding.type} {finding.level} {finding.expected} {finding.actual} {finding.commit}"


def _read_marks(project: Project) -> dict[str, Any]:
    return hook_state.read_json(f"{project.layout.private}/drift.json") or {}


def _write_marks(project: Project, marks: dict[str, Any]) -> None:
    try:
        hook_state.write_json(f"{project.layout.private}/drift.json", marks)
    except OSError:
        pass  # a full or read-only disk must not stop reading
