"""Recording a review's verdict, and finding the one that holds for a task's change as it is now."""

from __future__ import annotations

from stepwell.core import task_patch
from stepwell.core.content import Content
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.errors import WrongUsage
from stepwell.model.note import AGENT, PERSON
from stepwell.model.text import clip, one_line
from stepwell.model.verdict import Verdict
from stepwell.store.project import Project
from stepwell.store.state import claims, events, flow_runs, verdicts
from stepwell.system import clock


def record(
    project: Project, actor: Actor, task_id: str, verdict: str, text: str, *, patch: str, base: str = "", work: str = ""
) -> Verdict:
    """`actor` is the reviewer."""
    from stepwell.core import notes  # `done` only reads verdicts

    if not text.strip():
        raise WrongUsage("The notes are empty.", "Say what was looked at and what was found.")
    with project.writing(touches_tasks=False):
        held = claims.all_claims(project).get(task_id)
        made = Verdict(
            task=task_id,
            verdict=verdict,
            notes=clip(text.strip(), notes.MAX_CHARACTERS),
            patch=patch,
            base=base,
            work=work,
            writer=AGENT if actor.in_agent else PERSON,
            by=actor.owner,
            session=actor.session,
            by_author=bool(held and held.owner in (actor.owner, actor.session)),
            at=clock.stamp(precise=True),
        )
        verdicts.save(project, made)
    events.record(project.layout, actor, "verdict", f"review: {verdict}", task=task_id)
    return made


def latest(project: Project, task_id: str) -> Verdict | None:
    """Whatever it was about."""
    return next(reversed(verdicts.of_task(project, task_id)), None)


def for_patch(project: Project, task_id: str, patch: str) -> Verdict | None:
    """The last word on this very change."""
    return next((each for each in reversed(verdicts.of_task(project, task_id)) if each.patch == patch), None)


def for_worktree(project: Project, task_id: str, baseline: Baseline, content: Content) -> Verdict | None:
    """The last word on the change in this worktree: given on this content, or on the same patch before a rebase."""
    patch = None
    for each in reversed(verdicts.of_task(project, task_id)):
        if each.work == content.work:
            return each
        # On one base the content decides, since a patch's id does not tell where in a file its lines are.
        if not (each.work and each.base == baseline.origin):
            patch = patch or task_patch.in_worktree(project, baseline, content)
            if each.patch == patch:
                return each
    return None


def standing(project: Project, task_id: str, baseline: Baseline, content: Content) -> tuple[Verdict | None, str]:
    """The verdict on the change in this worktree, and why that change counts as unreviewed, if it does."""
    if verdict := for_worktree(project, task_id, baseline, content):
        return (
            verdict,
            "" if verdict.approves else f"The review asked for changes: {clip(one_line(verdict.notes), 200)}",
        )
    flow = flow_runs.read_flow(project, task_id)
    if not (flow and flow.owes_review):
        return None, ""
    if latest(project, task_id):
        return None, "The files have changed since the last verdict."
    return None, f"Workflow {flow.workflow.name} has a review stage, and no verdict was recorded."
