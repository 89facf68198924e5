"""Who may accept work or take it back: a person, or an agent with that person's approval. Never a run."""

from __future__ import annotations

from stepwell.core import approvals
from stepwell.core.proof.scratch.worktree import variables_of
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.text import clip, one_line, some_of
from stepwell.review.finished import Finished
from stepwell.review.item import REQUESTS
from stepwell.store.project import Project
from stepwell.store.state import gates


def is_in_run(project: Project, actor: Actor) -> bool:
    return actor.in_run or bool(variables_of(project.root))


def require_outside_run(project: Project, actor: Actor, verb: str) -> None:
    if is_in_run(project, actor):
        hint = "A person does that from their own checkout. `stepwell ask TEXT` puts a question to them."
        raise Refused("human-only", f"`{verb}` is refused inside a run, which may not judge its own work.", hint)


def require_approval(
    project: Project, actor: Actor, verb: str, ref: str, tasks: list[Finished], *, place: str, reason: str = ""
) -> None:
    """The approval holds for these very closings, this branch and this reason. `ref` names the gate."""
    if not actor.in_agent:
        return
    gate = Gate(
        kind=verb,
        target=f"{verb}-{ref}",
        subject=approvals.digest(place, reason, *(each.digest for each in tasks)),
        context=f"This concerns {some_of([each.name for each in tasks], 20) or 'no task'}, and changes {place}."
        + (f" The reason: {clip(one_line(reason), 500)}" if reason else ""),
        question=f"May the agent {verb} {some_of([each.task.ref for each in tasks]) or 'the landed work'}?",
        recommendation="Approve only if you asked for this. `stepwell review ID` shows a task's work.",
    )
    approvals.require(project, actor, gate)


def settle(project: Project, tasks: list[Finished], *refs: str) -> None:
    """Once these tasks are accepted or taken back, by anyone, their approvals are used up and their questions void."""
    refs += tuple(ref for each in tasks for ref in {each.task.id, each.task.ref})
    with project.writing(touches_tasks=False):
        for target in (f"{verb}-{ref}" for verb in REQUESTS for ref in refs):
            approvals.forget(project, target)
            gates.delete_waiting_elsewhere(project, target, but_in=project.root)


def require_as_shown(shown: str | None, digest: str) -> None:
    if shown not in (None, digest):
        raise Refused(
            "subject-changed",
            "That has changed since it was shown to you, so nothing was done.",
            "Look at it again, on the board or with `stepwell review ID`.",
        )
