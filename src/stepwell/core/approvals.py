"""Gates: questions that only a person answers, each bound to the content it is about."""

from __future__ import annotations

from stepwell.core import subjects
from stepwell.core.subjects import digest as digest
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.store.state import events, gates
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.config import Config
    from stepwell.store.project import Project

_OTHER_WAYS = {
    "removed-tests": " No approval is needed if you restore those tests and make them pass.",
    "proof": " No approval is needed if you clear the flags; `stepwell check --proof` shows what is left.",
}


def require(project: Project, actor: Actor, gate: Gate) -> Gate:
    """The approved gate. Otherwise it is left waiting and the caller is refused, so call this outside `writing()`."""
    with project.writing(touches_tasks=False):
        known = answered(project, gate)
        if known and known.verdict == "approved":
            return known
        if not known and (kept := _from_an_earlier_run(project, actor, gate)):
            forget(project, gate.target, only_waiting=True)
            gates.save(project, kept)
            return kept
        gate = ask(project, actor, gate)
    before = f"\nIt was rejected before: {known.reason}" if known else ""
    message = f"This needs a person's approval.\n{gate.as_asked()}{before}"
    raise Refused("needs-approval", message, how_to_approve(project, actor, gate), gate=gate.as_dict())


def _from_an_earlier_run(project: Project, actor: Actor, gate: Gate) -> Gate | None:
    if actor.owner != f"run-{gate.target}":
        return None
    from stepwell.core.kept_approvals import approval_for

    return approval_for(project, gate)


def ask(project: Project, actor: Actor, gate: Gate) -> Gate:
    """Leave the gate waiting. A target has one question at a time, so that an answer cannot go to another."""
    gate = gate.replace(seen=gate.seen or subjects.current(project, gate.covers, gate.target))
    with project.writing(touches_tasks=False):
        forget(project, gate.target, only_waiting=True)
        gates.save(project, gate)
    events.record(project.layout, actor, "approval", f"asked: {gate.question}", task=gate.target, gate=gate.kind)
    return gate


def answered(project: Project, gate: Gate) -> Gate | None:
    """A person's answer to this very question."""
    same = (each for each in gates_of(project, gate.target) if (each.kind, each.subject) == (gate.kind, gate.subject))
    return next((each for each in same if each.verdict != "waiting"), None)


def how_to_approve(project: Project, actor: Actor, gate: Gate) -> str:
    then = "" if gate.move else " Then run the command again."
    if not actor.in_agent:
        return f"Run `stepwell approve {gate.target}`, or `stepwell reject {gate.target} --reason TEXT`.{then}"
    skill = approve_skill(project.config)
    return (
        f"Stop and put this to the person: you cannot answer it. They type `{skill}` (Claude Code) or "
        f"run `stepwell approve {gate.target}` in their own terminal. If you have AskUserQuestion, you may instead ask "
        f"the Question word for word, with the options Approve and Reject.{then}{_OTHER_WAYS.get(gate.kind, '')}"
    )


def approve_skill(config: Config) -> str:
    return f"/{config.skills.prefix}approve"


def waiting(project: Project) -> list[Gate]:
    return gates.with_verdict(project, "waiting")


def rejected(project: Project) -> list[Gate]:
    return gates.with_verdict(project, "rejected")


def gates_of(project: Project, target: str) -> list[Gate]:
    return gates.of_target(project, target)


def answer(project: Project, actor: Actor, gate: Gate, *, route: str, rejection: str | None = None) -> Gate:
    """Store a person's answer. The caller has made sure that it came from a person."""
    verdict = "approved" if rejection is None else "rejected"
    gate = gate.replace(verdict=verdict, by=project.git.author(), route=route, reason=rejection, at=clock.stamp())
    with project.writing(touches_tasks=False):
        gates.save(project, gate)
    events.record(project.layout, actor, "approval", f"{verdict}: {gate.question}", task=gate.target, route=route)
    return gate


def forget(project: Project, target: str, *, only_waiting: bool = False) -> None:
    gates.delete_of_target(project, target, only_waiting=only_waiting)


def withdraw(project: Project, gate: Gate) -> None:
    gates.delete(project, gate)


def as_record(gate: Gate) -> dict[str, str | None]:
    """An approval as it is kept in a closed task or phase."""
    return {"gate": gate.kind, "subject": gate.subject, "by": gate.by, "route": gate.route, "at": gate.at}
