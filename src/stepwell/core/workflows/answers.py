"""A person's answer to a gate, whichever route it came by. The caller has made sure that it was a person."""

from __future__ import annotations

from contextlib import suppress

from stepwell.core import approvals, guard_state, notes, subjects
from stepwell.core.queue import load_queue
from stepwell.core.workflows import advancing, flows
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Refused, WrongUsage
from stepwell.model.flow import Flow
from stepwell.model.gate import Gate
from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.model.workflow import SUBJECTS
from stepwell.store.project import Project
from stepwell.store.state import events, flow_runs, hook_state
from stepwell.system import clock, files

NO_REASON = "No reason was given."


class Answered(Record):
    gate: Gate
    flow: Flow | None = None  # as it stands afterwards, if the gate was one of its own
    held_up: str = ""  # why an approved transition could not be taken yet


def find_gate(project: Project, actor: Actor, ref: str | None) -> Gate:
    """The gate that an answer is for. A person may also answer the present stage's gate before it is asked."""
    queue = load_queue(project)
    targets = [ref, *(task.id for task in queue.matching(ref or ""))]

    def among(gates: list[Gate]) -> list[Gate]:
        return [gate for gate in gates if ref is None or gate.target in targets]

    task = queue.active if queue.active and (ref is None or queue.active.id in targets) else None
    guard_state.refresh(project, actor)
    found = among(approvals.waiting(project))
    flow = flow_runs.read_flow(project, task.id) if task and not found else None
    way = flow.chart.usual_way(flow.place) if flow else None
    if task and way and way.mode == "approval" and not _was_rejected_otherwise(project, task.id, way.to):
        _ask_to_move(project, actor, way.to)
    # A person may change their mind, but a bare answer must not reach some other task's old question.
    reconsidered = [gate for gate in among(approvals.rejected(project)) if ref or (task and gate.target == task.id)]
    found = among(approvals.waiting(project)) or reconsidered
    if len(found) > 1:
        listed = "".join(f"\n  {gate.target}: {gate.question}" for gate in found)
        raise Refused(
            "several-gates",
            f"Several gates are waiting:{listed}",
            "Run the command again with the id of the one that you mean.",
        )
    if not found:
        raise Refused("no-gate", "No gate is waiting for approval.", "`stepwell review` lists what waits for you.")
    return found[0]


def require_current(project: Project, actor: Actor, gate: Gate) -> None:
    """Refuses if the gate's content is no longer what it was when the question was put."""
    if gate.seen == subjects.current(project, gate.covers, gate.target):
        return
    with project.writing():
        approvals.withdraw(project, gate)
        task = load_queue(project).by_id.get(gate.target)
        flow = flow_runs.read_flow(project, gate.target)
        again = flows.gate_on(project, flow, task.ref, flow.place, gate.move) if task and flow and gate.move else None
        if again:
            approvals.ask(project, actor, again)
        elif task:
            flows.settle(project, actor, task)
    asked = any(each.target == gate.target for each in approvals.waiting(project))
    message = f"{subjects.name_of(gate.covers, gate.target)} has changed since this was asked, so nothing was approved."
    hint = (
        "Look at it as it is now, then approve again."
        if asked
        else "To be asked again, rerun the command that was refused."
    )
    raise Refused("subject-changed", message, hint)


def approve(project: Project, actor: Actor, gate: Gate, *, route: str) -> Answered:
    """Approving a gate takes its transition."""
    require_current(project, actor, gate)
    gate = _record(project, actor, gate, route, None)
    task = load_queue(project).active
    if not (task and task.id == gate.target):
        return Answered(gate=gate)
    try:
        if gate.move:
            return Answered(gate=gate, flow=advancing.advance(project, actor, gate.move, progress=None))
        flows.settle(project, actor, task)
    except Refused as refusal:
        return Answered(gate=gate, held_up=str(refusal))
    return Answered(gate=gate)


def reject(project: Project, actor: Actor, gate: Gate, reason: str, *, route: str) -> Answered:
    """An agent may reject too, so the reason is kept as the actor's."""
    if not reason.strip():
        raise WrongUsage("The reason is empty.", "Say what should change.")
    gate = _record(project, actor, gate, route, one_line(reason))
    _keep_version(project, gate, reason)
    if reason != NO_REASON and gate.target in load_queue(project).by_id:
        # The gate is this clone's, and is soon withdrawn. The note reaches every later conversation.
        is_content = bool(gate.move) and gate.covers in SUBJECTS
        text = reason if is_content else f"{reason}\n(The question was: {gate.question})"
        about = {"notes": "conclusion"}.get(gate.covers, gate.covers) if is_content else "request"
        notes.send_back(project, actor, gate.target, text, about=about)
    return Answered(gate=gate)


def approve_plan(project: Project, actor: Actor, text: str, *, route: str) -> Answered | None:
    """The person accepted this text as the plan, so it becomes PLAN.md. None if no gate waits on a plan."""
    task = load_queue(project).active
    flow = flow_runs.read_flow(project, task.id) if task else None
    if not (task and flow and text.strip()):
        return None
    places = _way_to_plan_gate(flow)
    if not (places or flow.rests_on_plan):
        return None
    _save_plan(project, task.id, text)
    if places:
        for place in places[:-1]:
            advancing.advance(project, actor, place, progress=None)
        _ask_to_move(project, actor, places[-1])
    elif owed := flows.settle(project, actor, task):
        approvals.ask(project, actor, owed)
    gate = next((gate for gate in approvals.waiting(project) if (gate.target, gate.covers) == (task.id, "plan")), None)
    if gate is None and places:
        advancing.require_settled(project, actor, task)
    return approve(project, actor, gate, route=route) if gate else None


def pause(project: Project, actor: Actor, *, route: str) -> None:
    hook_state.write_pause(project.layout, {"by": project.git.author(), "at": clock.stamp(), "route": route})
    events.record(project.layout, actor, "approval", "paused", route=route)


def unpause(project: Project, actor: Actor) -> bool:
    """Whether it was paused. Anyone may do this: it only tightens."""
    was_paused = hook_state.read_pause(project.layout) is not None
    hook_state.write_pause(project.layout, None)
    if was_paused:
        events.record(project.layout, actor, "approval", "unpaused")
    return was_paused


def _record(project: Project, actor: Actor, gate: Gate, route: str, rejection: str | None) -> Gate:
    with project.writing():
        # A person takes time to answer, and the agent may have asked something else meanwhile.
        if gate not in approvals.gates_of(project, gate.target):
            raise Refused(
                "gate-gone",
                "That request was answered or withdrawn in the meantime.",
                "`stepwell next` says what waits now.",
            )
        return approvals.answer(project, actor, gate, route=route, rejection=rejection)


def _keep_version(project: Project, gate: Gate, reason: str) -> None:
    """So that `review` can show what has changed since."""
    from stepwell.core import task_versions
    from stepwell.store.state import sent_back

    with suppress(BadFile):  # a plan that cannot be read may still be rejected
        if version := task_versions.at_gate(project, gate):
            with project.writing(touches_tasks=False):
                sent_back.save(project, version.replace(reason=reason))


def _was_rejected_otherwise(project: Project, task_id: str, place: str) -> bool:
    return any(gate.target == task_id and gate.move != place for gate in approvals.rejected(project))


def _ask_to_move(project: Project, actor: Actor, place: str) -> None:
    try:
        advancing.advance(project, actor, place, progress=None)
    except Refused as refusal:
        if refusal.code != "needs-approval":
            raise


def _way_to_plan_gate(flow: Flow) -> list[str]:
    """The places from here through a plan's gate, if only automatic transitions lie before it."""
    places, place = [], flow.place
    while (way := flow.chart.usual_way(place)) and way.to not in places:
        places.append(place := way.to)
        if way.mode == "approval":
            return places if way.subject == "plan" else []
    return []


def _save_plan(project: Project, task_id: str, text: str) -> None:
    present = subjects.read(project, "plan", task_id)
    if subjects.comparable(present) != subjects.comparable(text):
        if present:
            files.write(project.layout.local(f"plans/{task_id}-{clock.name_stamp()}.md"), present)
        files.write(project.layout.at(subjects.path_of("plan", task_id)), text)
