"""Finding the gate that an answer is for, and answering it where it waits."""

from __future__ import annotations

from stepwell.core import approvals, notes
from stepwell.core.workflows import answers
from stepwell.core.workflows.answers import Answered
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.text import one_line
from stepwell.review import permission, versions
from stepwell.review.item import REQUESTS
from stepwell.review.waiting_gates import PlacedGate, gates_named, in_worktree, waiting_gates
from stepwell.store.project import Project
from stepwell.store.state import run_results, sent_back

RUN_GOES_ON = "The next `stepwell run` goes on from that work."


def find(project: Project, actor: Actor, ref: str | None) -> PlacedGate:
    """This worktree's gate, else the one that waits elsewhere. An agent reaches another's only by naming it."""
    reaches_others = not permission.is_in_run(project, actor) and bool(ref or not actor.in_agent)
    named = gates_named(project, ref) if ref and reaches_others else []
    if not named or named[0].worktree == project.root:
        try:
            return PlacedGate(gate=answers.find_gate(project, actor, ref), worktree=project.root)
        except Refused as refusal:
            requests = [f"{verb}-{ref}" for verb in REQUESTS]
            waiting = waiting_gates(project) if reaches_others and refusal.code == "no-gate" else []
            named = [each for each in waiting if ref is None or each.gate.target in requests]
            if not named:
                raise
    if len(named) > 1:
        places = (f" (in {each.worktree})" if each.worktree else " (parked)" for each in named)
        listed = "".join(f"\n  {each.gate.target}: {each.gate.question}{next(places)}" for each in named)
        hint = "Name the one that you mean, or answer in its worktree."
        raise Refused("several-gates", f"Several gates are waiting:{listed}", hint)
    return named[0]


def require_current(project: Project, actor: Actor, placed: PlacedGate) -> None:
    if placed.worktree:
        with in_worktree(project, placed.worktree) as there:
            answers.require_current(there, actor, placed.gate)


def approve(project: Project, actor: Actor, placed: PlacedGate, *, route: str) -> Answered:
    if placed.worktree is None:
        return _answer_parked(project, actor, placed, route, None)
    with in_worktree(project, placed.worktree) as there:
        return answers.approve(there, actor, placed.gate, route=route)


def reject(project: Project, actor: Actor, placed: PlacedGate, reason: str, *, route: str) -> Answered:
    if placed.worktree:
        with in_worktree(project, placed.worktree) as there:
            return answers.reject(there, actor, placed.gate, reason, route=route)
    version = versions.at_gate(project, placed)
    with project.writing():
        answered = _answer_parked(project, actor, placed, route, one_line(reason))
        notes.send_back(project, actor, placed.gate.target, reason, about=version.about if version else "work")
        if version:
            sent_back.save(project, version.replace(reason=reason))
    return answered


def as_json(answered: Answered) -> dict[str, object]:
    flow = answered.flow
    return {
        "gate": answered.gate.as_dict(),
        "workflow": flow and flow.workflow.name,
        "stage": flow and flow.stage.name,
        "held_up": answered.held_up or None,
    }


def _answer_parked(project: Project, actor: Actor, placed: PlacedGate, route: str, rejection: str | None) -> Answered:
    with project.writing():
        if placed.gate not in run_results.waiting_gates(project):
            raise Refused(
                "gate-gone",
                "That request was answered or withdrawn in the meantime.",
                "`stepwell review` says what waits now.",
            )
        gate = approvals.answer(project, actor, placed.gate, route=route, rejection=rejection)
        approvals.withdraw(project, gate)  # it is the next run's, not this worktree's
        run_results.answer_gate(project, gate)
    return Answered(gate=gate)
