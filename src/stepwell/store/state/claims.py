"""Claims and baselines in the database."""

from __future__ import annotations

import os
import time

from stepwell.model.claim import Baseline, Claim
from stepwell.model.config import Check
from stepwell.store.state import hook_state
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.project import Project


def all_claims(project: Project) -> dict[str, Claim]:
    rows = project.database.rows(
        "SELECT claims.*, sessions.ended_at FROM claims"
        " LEFT JOIN sessions ON claims.kind = 'session' AND sessions.id = claims.owner"
    )
    oldest_live = time.time() - project.config.claims.lease_minutes * 60
    seen = {owner: hook_state.last_seen(project.layout, owner) for owner in {row["owner"] for row in rows}}
    gone = {worktree for worktree in {row["worktree"] for row in rows} if not os.path.isdir(worktree)}
    claims = {}
    for row in rows:
        ended = row.pop("ended_at") is not None
        expired = max(row["claimed_at"], seen[row["owner"]]) < oldest_live or row["worktree"] in gone
        claims[row["task"]] = Claim(**row, expired=expired, session_ended=ended)
    return claims


def save_claim(project: Project, claim: Claim) -> None:
    columns = {key: value for key, value in claim.as_dict().items() if key not in ("expired", "session_ended")}
    project.database.put("claims", **columns)
    hook_state.begin_lease(project.layout, claim.owner)


def delete_claim(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM claims WHERE task = ?", task_id)


def read_baseline(project: Project, task_id: str, *, worktree: str | None = None) -> Baseline | None:
    text = project.database.value(
        "SELECT baseline FROM baselines WHERE task = ? AND worktree = ?", task_id, worktree or project.root
    )
    return None if text is None else _baseline_of(text)


def baseline_elsewhere(project: Project, task_id: str) -> Baseline | None:
    """That of another worktree, where the task was started and put down."""
    text = project.database.value("SELECT baseline FROM baselines WHERE task = ? ORDER BY rowid LIMIT 1", task_id)
    return None if text is None else _baseline_of(text)


def _baseline_of(text: str) -> Baseline:
    values = fastjson.loads(text)
    return Baseline(**{**values, "checks": [Check(**check) for check in values["checks"]]})


def save_baseline(project: Project, task_id: str, baseline: Baseline) -> None:
    text = fastjson.dumps(baseline.as_dict())
    project.database.put("baselines", task=task_id, worktree=project.root, baseline=text)
    hook_state.write_json(_last_started(project), {"task": task_id})


def last_started(project: Project) -> str | None:
    """The task that was last in progress in this worktree."""
    return (hook_state.read_json(_last_started(project)) or {}).get("task")


def _last_started(project: Project) -> str:
    return f"{project.layout.private}/last-started.json"


def delete_baselines(project: Project, task_id: str) -> None:
    project.database.run("DELETE FROM baselines WHERE task = ?", task_id)


def started_at(project: Project, task_id: str) -> float | None:
    at: float | None = project.database.value("SELECT started_at FROM claims WHERE task = ?", task_id)
    return at


def delete_in_worktree(project: Project, worktree: str) -> None:
    """Its claims, its baselines and the acceptance commands that it has seen."""
    project.database.run("DELETE FROM claims WHERE worktree = ?", worktree)
    project.database.run("DELETE FROM baselines WHERE worktree = ?", worktree)
    project.database.run("DELETE FROM owed_commands WHERE worktree = ?", worktree)
