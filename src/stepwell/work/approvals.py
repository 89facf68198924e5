"""Gates: questions that only a person answers, each bound to the content it is about."""

from __future__ import annotations

from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.store import events, live
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.store.project import Project

_SELECT = f"SELECT {', '.join(Gate.field_names)} FROM gates WHERE worktree = ?"


def digest(*parts: str) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def require(project: Project, actor: Actor, gate: Gate) -> Gate:
    """The approved gate. Otherwise it is left waiting and the caller is refused, so call this outside `writing()`."""
    with project.writing():
        known = next((each for each in gates_of(project, gate.target) if each.kind == gate.kind), None)
        same = known if known and known.subject == gate.subject else None
        if same and same.verdict == "approved":
            return same
        project.database.put("gates", **gate.as_dict(), worktree=project.root)
        guard = live.read_guard(project.layout)
        if guard and guard.task == gate.target:
            live.write_guard(project.layout, guard.replace(at_gate=True))
    events.record(project.layout, actor, "approval", f"asked: {gate.question}", task=gate.target, gate=gate.kind)
    rejected = f" It was rejected before: {same.reason}" if same and same.verdict == "rejected" else ""
    message = f"This needs a person's approval. {gate.context} {gate.question}{rejected}"
    raise Refused("needs-approval", message, how_to_approve(actor, gate), gate=gate.as_dict())


def how_to_approve(actor: Actor, gate: Gate) -> str:
    if actor.in_agent:
        return f"Stop, and ask the person to run `stepwell approve {gate.target}` in their own terminal."
    return f"Run `stepwell approve {gate.target}`, then try again."


def waiting(project: Project) -> list[Gate]:
    return [Gate(**row) for row in project.database.rows(f"{_SELECT} AND verdict = 'waiting'", project.root)]


def gates_of(project: Project, target: str) -> list[Gate]:
    return [Gate(**row) for row in project.database.rows(f"{_SELECT} AND target = ?", project.root, target)]


def answer(project: Project, actor: Actor, gate: Gate, *, route: str, rejection: str | None = None) -> Gate:
    """Store a person's answer. The caller has made sure that it came from a person."""
    verdict = "approved" if rejection is None else "rejected"
    gate = gate.replace(verdict=verdict, by=project.git.author(), route=route, reason=rejection, at=clock.stamp())
    with project.writing():
        project.database.put("gates", **gate.as_dict(), worktree=project.root)
    events.record(project.layout, actor, "approval", f"{verdict}: {gate.question}", task=gate.target, route=route)
    return gate


def forget(project: Project, target: str, *, only_waiting: bool = False) -> None:
    condition = " AND verdict = 'waiting'" if only_waiting else ""
    project.database.run(f"DELETE FROM gates WHERE worktree = ? AND target = ?{condition}", project.root, target)


def as_record(gate: Gate) -> dict[str, str | None]:
    """An approval as it is kept in a closed task or phase."""
    return {"gate": gate.kind, "subject": gate.subject, "by": gate.by, "route": gate.route, "at": gate.at}
