"""A review's verdict on the task in progress, and the change that it is about."""

from __future__ import annotations

from stepwell.core import acceptance, baselines, check_paths, checks, claiming, notes, task_patch, verdicts
from stepwell.core.content import read_content
from stepwell.core.queue import load_queue
from stepwell.core.workflows import advancing
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.flow import Flow
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.verdict import Verdict
from stepwell.store.project import Project
from stepwell.store.state import flow_runs


class Reviewed(Record):
    task: Task
    verdict: Verdict
    flow: Flow | None  # as it stands afterwards


def give_verdict(project: Project, actor: Actor, word: str, text: str) -> Reviewed:
    """The reviewer need not hold the task: it is better that they do not."""
    (task, baseline), content = _in_progress(project, actor), read_content(project)
    if word == "approve" and actor.in_agent:
        _require_not_red(project, task, baseline, content.work)
    patch = task_patch.in_worktree(project, baseline, content)
    verdict = verdicts.record(
        project, actor, task.id, word, text, patch=patch, base=baseline.origin or "", work=content.work
    )
    flow = flow_runs.read_flow(project, task.id)
    if not verdict.approves:
        notes.send_back(project, actor, task.id, text)
        if flow and (place := flow.place_of_rework):
            try:
                flow = advancing.advance(project, actor, place)
            except Refused as refusal:
                if refusal.code != "needs-approval":
                    raise
    return Reviewed(task=task, verdict=verdict, flow=flow)


def _require_not_red(project: Project, task: Task, baseline: Baseline, work: str) -> None:
    """It runs nothing. A project's check that was red before the task is not the change's fault."""

    def failure(check: Check, on: str) -> Evidence | None:
        last = check_paths.latest(project, check, on)
        return last if last and not last.green else None

    owed = [each for each in project.config.checks if not failure(each, baseline.work)]
    red = [found for each in (*owed, *acceptance.checks_of(project, task)) if (found := failure(each, work))]
    hint = (
        "Nothing was recorded. Give the verdict `changes`, or get `stepwell check` green first. "
        "If the check cannot pass, a person may record the approval."
    )
    checks.require_green(red, hint)


def change_under_review(project: Project, actor: Actor) -> tuple[Task, str]:
    task, baseline = _in_progress(project, actor)
    return task, task_patch.as_text(project, baseline, read_content(project))


def _in_progress(project: Project, actor: Actor) -> tuple[Task, Baseline]:
    task = claiming.named_or_active(load_queue(project), None)
    baseline = baselines.current(project, actor, task)
    if baseline is None:
        message = f"The commit at which task {task.ref} started is not known, so it has no diff."
        raise Refused("no-baseline", message, f"Run `stepwell start {task.id}`.")
    return task, baseline
