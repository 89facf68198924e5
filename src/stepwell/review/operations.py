"""What a person can do about an item. The commands and the board both call these.

`shown` is the digest of the detail that the person saw. `route` says how they answered: `terminal` or `board`. Only
`approve` leaves it to the caller to make sure that a person is calling.
"""

from __future__ import annotations

from stepwell.core.workflows import answers
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.review.detail import detail_of
from stepwell.review.item import Outcome
from stepwell.review.waiting_gates import PlacedGate, in_worktree, waiting_gates
from stepwell.store.project import Project


def approve(project: Project, actor: Actor, ref: str, *, route: str, shown: str | None = None) -> Outcome:
    placed = _gate(project, ref, shown)
    with in_worktree(project, placed.worktree) as there:
        answered = answers.approve(there, actor, placed.gate, route=route)
    return Outcome(text=f"Approved: {placed.gate.question}", data={"gate": answered.gate.as_dict()})


def reject(project: Project, actor: Actor, ref: str, reason: str, *, route: str, shown: str | None = None) -> Outcome:
    placed = _gate(project, ref, shown)
    with in_worktree(project, placed.worktree) as there:
        answered = answers.reject(there, actor, placed.gate, reason, route=route)
    return Outcome(text=f"Rejected: {placed.gate.question}", data={"gate": answered.gate.as_dict()})


def _gate(project: Project, ref: str, shown: str | None) -> PlacedGate:
    if shown not in (None, detail_of(project, ref).digest):
        raise Refused("subject-changed", "That has changed since it was shown.", "Look at it again.")
    return next(each for each in waiting_gates(project) if each.gate.target == ref)
