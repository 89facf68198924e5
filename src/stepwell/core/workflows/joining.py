"""How a skill that teaches a method fits into the work in progress. It starts nothing, and opens no gate."""

from __future__ import annotations

from stepwell.core.checks import Progress
from stepwell.core.queue import load_queue
from stepwell.core.workflows import advancing, flow_control
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.flow import Flow
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.workflow import stage_of, workflow_of
from stepwell.store.project import Project
from stepwell.store.state import flow_runs


class Joined(Record):
    task: Task | None
    flow: Flow | None
    is_at_stage: bool = False
    held_up: str = ""  # why the workflow could not take its own way to that stage


def join(project: Project, actor: Actor, stage: str, progress: Progress) -> Joined:
    task = load_queue(project).active
    flow = flow_runs.read_flow(project, task.id) if task else None
    if flow is None or flow.stage.name == stage:
        return Joined(task=task, flow=flow, is_at_stage=flow is not None)
    for way in flow.stage.next:
        if (way.mode, workflow_of(way.to), stage_of(way.to)) == ("automatic", flow.workflow.name, stage):
            try:
                flow_control.take_part(project, actor, take_over=False)
                return Joined(task=task, flow=advancing.advance(project, actor, way.to, progress), is_at_stage=True)
            except Refused as refusal:
                return Joined(task=task, flow=flow, held_up=str(refusal))
    return Joined(task=task, flow=flow)
