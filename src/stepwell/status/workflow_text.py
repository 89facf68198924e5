"""Workflows as text and JSON."""

from __future__ import annotations

from stepwell.core.subjects import path_of
from stepwell.model.workflow import stage_of, workflow_of
from stepwell.model.writable import TESTS
from stepwell.status.position_text import describe_staleness
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.core.workflows.answers import Answered
    from stepwell.model.flow import Flow
    from stepwell.model.gate import Gate
    from stepwell.model.workflow import Transition

_MODE_NOTES = {"automatic": "", "ask": " (ask the person first)", "approval": " (needs a person's approval)"}


def render_stage(flow: Flow) -> str:
    """What to do in the present stage, and the ways on."""
    return "\n".join(filter(None, (stage_line(flow), stage_instructions(flow), stage_rules(flow))))


def stage_line(flow: Flow) -> str:
    return f"Workflow {flow.workflow.name}: {flow.position}."


def stage_instructions(flow: Flow) -> str:
    instructions = flow.stage.instructions.strip().replace("{task}", flow.task)
    for subject in ("plan", "notes"):
        instructions = instructions.replace(f"{{{subject}}}", path_of(subject, flow.task))
    return instructions


def stage_rules(flow: Flow) -> str:
    """What may be written, and the ways on."""
    stage, lines = flow.stage, []
    if stage.writes is not None:
        places = [*("tests" if each == TESTS else each for each in stage.writes), "notes and documents"]
        lines.append(f"This stage is read-only, apart from {', '.join(places)}.")
    return "\n".join([*lines, *(_describe_way(flow, way) for way in stage.next)])


def render_answer(answered: Answered) -> str:
    gate = answered.gate
    if gate.verdict == "rejected":
        return f"Rejected: {gate.question}\nReason: {gate.reason}"
    if answered.flow:
        return f"Approved: {gate.question}\n{render_stage(answered.flow)}"
    if answered.held_up:
        return f"Approved: {gate.question}\nThe task has not moved on yet. {answered.held_up}"
    return f"Approved: {gate.question}\nTo go on, run the refused command again."


def flow_json(flow: Flow | None, gate: Gate | None, history: list[Flow]) -> dict[str, object]:
    position = flow.position if flow else None
    ways = flow.stage.next if flow else []
    return {
        **{key: position and getattr(position, key) for key in ("workflow", "stage", "task", "number", "total")},
        "gate": gate and gate.as_dict(),
        "stale": bool(position and describe_staleness(position)),
        "instructions": flow and render_stage(flow),
        "next": [
            {"workflow": workflow_of(way.to), "stage": stage_of(way.to), "mode": way.mode, "when": way.when}
            for way in ways
        ],
        "active": flow and _state_json(flow),
        "history": [_state_json(each) for each in history],
    }


def _describe_way(flow: Flow, way: Transition) -> str:
    name = "" if way == flow.chart.usual_way(flow.place) else f" {stage_of(way.to)}"
    where = stage_of(way.to) if workflow_of(way.to) == flow.workflow.name else way.to.replace(".", " at ")
    return f"- `stepwell flow advance{name}`: to {where}{way.when and f', when {way.when}'}{_MODE_NOTES[way.mode]}"


def _state_json(flow: Flow) -> dict[str, object]:
    """In the schema of x-workflows' `workflow-state.json`, which calls stages phases."""
    moves = zip(flow.trail, flow.trail[1:], strict=False)
    visited = {stage_of(visit.place): after for visit, after in moves if workflow_of(visit.place) == flow.workflow.name}
    phases: dict[str, dict[str, object]] = {}
    for stage in flow.workflow.stages:
        if stage.name == flow.stage.name:
            closed = flow.outcome == "completed"
            finished = {"status": "completed", "timestamp": clock.stamp(flow.ended_at)}
            phases[stage.name] = {**finished} if closed else {"status": "in_progress"}
        elif after := visited.get(stage.name):
            approved = {"approved": True} if after.approval else {}
            phases[stage.name] = {"status": "completed", "timestamp": clock.stamp(after.at), **approved}
        elif not stage.optional:
            phases[stage.name] = {"status": "pending"}
    ending = {"ended": clock.stamp(flow.ended_at), "outcome": flow.outcome} if flow.ended_at else {}
    started = clock.stamp(flow.started_at)
    return {"type": flow.workflow.name.upper(), "task": flow.task, "started": started, "phases": phases, **ending}
