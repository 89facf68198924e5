"""A red check runs once more, with no other check beside it, before anything is concluded from it."""

from __future__ import annotations

from typing import Any

from stepwell.core import approvals, checks
from stepwell.core.checks import Progress
from stepwell.core.content import Content
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.evidence import Evidence
from stepwell.model.gate import Gate
from stepwell.model.proof import Flag, Proof, proof_of
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.system import clock


def verify(
    project: Project, actor: Actor, owed: list[Check], progress: Progress, *, fresh: bool, since: str | None = None
) -> tuple[list[Evidence], Content, list[str]]:
    """As `checks.verify`, and the names of the checks that were red at first."""
    results, content = checks.verify(project, actor, owed, fresh=fresh, since=since, progress=progress)
    if red := [result.name for result in results if not result.green]:
        results, content = checks.verify(project, actor, owed, progress=progress)
    return results, content, red


def flagged(closing: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The closing, with the flag `flaky` for each of these checks."""
    proof = proof_of(closing) or Proof()
    known = [flag.detail for flag in proof.flags if flag.kind == "flaky"]
    flags = [
        Flag(kind="flaky", detail=f"Check `{name}` failed on these same files, and passed when run again.")
        for name in names
        if not any(f"`{name}`" in detail for detail in known)
    ]
    return with_flags(closing, [*proof.flags, *flags]) if flags else closing


def allowed(project: Project, actor: Actor, task: Task, closing: dict[str, Any], work: str) -> dict[str, Any]:
    """The closing of a task whose merged checks were flaky. Under `[proof] require`, that needs a person."""
    if "flaky" not in project.config.proof.require:
        return closing
    gate = Gate(
        kind="flaky",
        target=task.id,
        subject=work,
        context="On top of the run's branch, a check was red, and green when it ran again.",
        question=f"Land task {task.ref} although it is flagged flaky?",
        covers="work",
        seen=work,
    )
    try:
        approval = approvals.as_record(approvals.require(project, actor, gate))
    finally:
        approvals.forget(project, task.id)  # this worktree will serve other tasks
    return {**closing, "approvals": [*closing.get("approvals", []), approval]}


def with_flags(closing: dict[str, Any], flags: list[Flag]) -> dict[str, Any]:
    return {**closing, "proof": {**(closing.get("proof") or {}), "flags": [flag.as_dict() for flag in flags]}}


def passed_only_alone(runs: list[Evidence]) -> dict[str, int]:
    """How often each check was red while another ran, and green the next time on the same content."""
    ends = [clock.seconds_of(run.at) for run in runs]
    counts: dict[str, int] = {}
    red: dict[tuple[str, str], int] = {}
    for place, run in enumerate(runs):
        before = red.pop((run.command, run.work), None)
        if not run.green:
            red[run.command, run.work] = place
        elif before is not None:
            # Times are kept in whole seconds.
            start, end = ends[before] - runs[before].seconds - 1, ends[before] + 1
            others = (each for each in range(len(runs)) if runs[each].work != run.work)
            if any(ends[each] >= start and ends[each] - runs[each].seconds <= end for each in others):
                counts[run.name] = counts.get(run.name, 0) + 1
    return counts
