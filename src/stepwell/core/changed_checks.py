"""A task is held to the checks that it started with, unless a person approves the difference."""

from __future__ import annotations

from stepwell.core.subjects import describe_checks, digest
from stepwell.model.claim import Baseline
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.store.project import Project


def changed_checks_gate(project: Project, task: Task, baseline: Baseline) -> Gate | None:
    then, now = describe_checks(baseline.checks), describe_checks(project.config.checks)
    if then == now:
        return None
    return Gate(
        kind="changed-checks",
        target=task.id,
        subject=digest(then, now),
        context=f"The checks changed after the task started. They were: {then}. They are now: {now}.",
        question=f"Close task {task.ref} on the new checks?",
        covers="checks",
        recommendation="Reject unless the new checks are at least as strict, or you asked for the change.",
    )
