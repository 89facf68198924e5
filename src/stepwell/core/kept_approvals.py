"""Approvals that a person gave to a parked task. They go with the task into its next worktree."""

from __future__ import annotations

from stepwell.core import task_patch
from stepwell.core.content import read_content
from stepwell.model.claim import Baseline
from stepwell.model.gate import Gate
from stepwell.store.project import Project
from stepwell.store.state import claims, run_results


def approval_for(project: Project, gate: Gate) -> Gate | None:
    """The gate as approved, if a person has approved the same thing. The work is the same while the task's patch is."""
    result = run_results.read(project, gate.target)
    if result is None:
        return None
    for given in reversed(result.approved):
        if (given.kind, given.question) != (gate.kind, gate.question):
            continue
        if given.subject == gate.subject or (gate.covers == "work" and result.patch == _patch(project, gate.target)):
            return gate.replace(verdict="approved", by=given.by, route=given.route, at=given.at)
    return None


def _patch(project: Project, task_id: str) -> str:
    content = read_content(project)
    # A landing has no baseline: all that differs from HEAD is the task's.
    at_head = Baseline(head=content.head, branch=None, work="", dirty={}, checks=[])
    return task_patch.in_worktree(project, claims.read_baseline(project, task_id) or at_head, content)
