"""Where a task stands in its workflow, and which approvals it rests on. Session start reads this, so it is light."""

from __future__ import annotations

import time

from stepwell.core import approvals, subjects
from stepwell.model.errors import Refused
from stepwell.model.flow import Flow, Visit
from stepwell.model.gate import Gate
from stepwell.model.workflow import stage_of
from stepwell.store.layout import RECORDS
from stepwell.store.state import events, flow_runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.flow import Position
    from stepwell.model.task import Task
    from stepwell.store.project import Project

_RECOMMENDATIONS = {
    "plan": "Read {name} first, and approve if it is what you want built: rejecting costs only a revision.",
    "notes": "Read {name} first, and approve if you accept its conclusion and the larger scope.",
    "work": "Look at the changes first (`git status`, `git diff`), and approve if they are what you asked for.",
}


def position(project: Project, task_id: str) -> Position | None:
    flow = flow_runs.read_flow(project, task_id)
    return flow.position if flow else None


def begin(project: Project, actor: Actor, task: Task, name: str, work: str, stage: str | None = None) -> Flow:
    """Call it inside `writing()`."""
    from stepwell.store.records.workflow_files import load_workflow

    workflows = load_workflow(project.layout, name)
    now = time.time()
    trail = [Visit(place=f"{name}.{stage or workflows[name].beginnings[0]}", at=now)]
    flow = Flow(task=task.id, workflows=workflows, trail=trail, work=work, started_at=now)
    flow_runs.save_flow(project, flow)
    events.record(project.layout, actor, "transition", f"workflow {name}: {flow.stage.name}", task=task.id)
    return flow


def end(project: Project, task_id: str, outcome: str) -> None:
    """Archive the task's flow, if it has one."""
    if flow := flow_runs.read_flow(project, task_id):
        flow_runs.archive(project, flow, outcome)
        drop_gates(project, flow)


def drop_gates(project: Project, flow: Flow) -> None:
    """Its approvals are kept in the trail; a question about a place that it has left must not be answered."""
    passed = {kind for kind, _ in _gated_visits(flow)}
    for gate in approvals.gates_of(project, flow.task):
        if gate.move or gate.kind in passed or gate.verdict == "waiting":
            approvals.withdraw(project, gate)


def writable(project: Project, flow: Flow, *, frozen: bool = False) -> list[str] | None:
    """What may be written now; None is anything. Records and documents are no part of the work, so they always may."""
    writes = [] if frozen else flow.stage.writes
    return None if writes is None else [RECORDS, project.config.documents.folder, *writes]


def gate_on(project: Project, flow: Flow, ref: str, origin: str, target: str) -> Gate | None:
    """The question that a move puts, about the content as it is now."""
    kind, way = flow.chart.gate_between(origin, target), flow.chart.declared(origin, target)
    if kind is None:
        return None
    covers = way.subject if way else "work"
    subject, name = subjects.current(project, covers, flow.task), subjects.name_of(covers, flow.task)
    here, there = stage_of(origin), stage_of(target)
    if way is None:
        context = f"Workflow {flow.workflow.name} has no transition from {here} to {there}: this skips stages."
        question = f"Let task {ref} skip from {here} to {there}?"
        recommendation = "Reject unless you know that the skipped stages have nothing to add."
    else:
        context = f"Task {ref} asks to move from {here} to {there}{way.when and f', as {way.when}'}."
        question = way.question.replace("{task}", ref) or f"Let task {ref} move from {here} to {there}?"
        recommendation = _RECOMMENDATIONS[covers].format(name=name)
    return Gate(
        kind=kind,
        target=flow.task,
        subject=subject,
        question=question,
        context=context,
        recommendation=recommendation,
        covers=covers,
        seen=subject,
        move=target,
    )


def owed_gate(project: Project, flow: Flow, ref: str, *, with_work: bool = True) -> Gate | None:
    """A gate already passed whose approval has lapsed, or was given in another clone. Hashing the work is slow."""
    for _, index in _gated_visits(flow):
        origin, visit = flow.trail[index - 1].place, flow.trail[index]
        covers = flow.subject_of(index)
        # A plan binds for the rest of the way; the work, only in the stage that it was approved for.
        binds = covers == "plan" or (covers == "work" and with_work and visit is flow.trail[-1])
        if visit.approval is None:
            reason = f"Task {ref} was resumed from a handoff, which does not carry approvals, so they are needed again."
        elif binds and visit.approval["subject"] != subjects.current(project, covers, flow.task):
            reason = f"{subjects.name_of(covers, flow.task)} has changed since it was approved."
        else:
            continue
        gate = gate_on(project, flow, ref, origin, visit.place)
        return gate and gate.replace(context=reason, move="")
    return None


def settle(project: Project, actor: Actor, task: Task, *, with_work: bool = True) -> Gate | None:
    """Take in approvals that were given again, and ask for the next that is owed, which is returned."""
    with project.writing(touches_tasks=False):
        while flow := flow_runs.read_flow(project, task.id):
            owed = owed_gate(project, flow, task.ref, with_work=with_work)
            known = {gate.kind: gate for gate in approvals.gates_of(project, task.id) if not gate.move}
            answer = approvals.answered(project, owed) if owed else None
            if answer and answer.verdict == "approved":
                _renew(project, flow, answer)
                continue
            for kind, _ in _gated_visits(flow):
                stands = (owed and owed.kind == kind) or (
                    kind in known and known[kind].covers == "work" and not with_work
                )
                if kind in known and not stands:
                    approvals.withdraw(project, known[kind])
            if owed and not answer and (owed.kind not in known or known[owed.kind].verdict != "waiting"):
                approvals.ask(project, actor, owed)
            return owed
    return None


def require_last_stage(project: Project, task: Task) -> None:
    flow = flow_runs.read_flow(project, task.id)
    if flow and not flow.stage.end:
        message = f"Task {task.ref} has stages to go: workflow {flow.workflow.name} is at {flow.position}."
        raise Refused("stages-to-go", message, "Finish this stage, then run `stepwell flow advance`.")
    if task.workflow and not flow and not task.result:
        reopen = f"`stepwell reopen {task.id}`, then " if task.status == "done" else ""
        message = f"Task {task.ref} has stages to go: it has not entered workflow {task.workflow}."
        raise Refused("stages-to-go", message, f"Run {reopen}`stepwell start {task.id}`.")


def with_stages(project: Project, task_id: str, closing: dict[str, object]) -> dict[str, object]:
    """A task's `closed`, with its workflow, the stages passed and their approvals."""
    flow = flow_runs.read_flow(project, task_id)
    if flow is None:
        return closing
    others = closing["approvals"] if isinstance(closing["approvals"], list) else []
    own = [visit.approval for visit in flow.trail if visit.approval]
    return {**closing, "approvals": [*own, *others], **flow.as_record()}


def _gated_visits(flow: Flow) -> list[tuple[str, int]]:
    """Each gate on the trail, with the index of the visit that it led to."""
    places = [visit.place for visit in flow.trail]
    kinds = map(flow.chart.gate_between, places, places[1:])
    return [(kind, index) for index, kind in enumerate(kinds, 1) if kind]


def _renew(project: Project, flow: Flow, gate: Gate) -> None:
    renewed = {index for kind, index in _gated_visits(flow) if kind == gate.kind}
    record = approvals.as_record(gate)
    trail = [visit.replace(approval=record) if index in renewed else visit for index, visit in enumerate(flow.trail)]
    flow_runs.save_flow(project, flow.replace(trail=trail))
    approvals.withdraw(project, gate)
