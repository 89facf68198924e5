"""Entering a task's workflow when it starts: at its first stage, where it was left, or where a handoff left it."""

from __future__ import annotations

from stepwell.model.errors import Refused
from stepwell.store.layout import JOURNAL
from stepwell.store.records import journal
from stepwell.store.state import flow_runs
from stepwell.system import clock, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.flow import Flow, Position
    from stepwell.model.task import Task
    from stepwell.store.project import Project

_HANDOFFS_CONSIDERED = 20


def enter(project: Project, actor: Actor, task: Task, *, resumed: bool) -> None:
    """Call it inside `writing()`."""
    flow = flow_runs.read_flow(project, task.id)
    if not (flow or task.workflow):
        return
    from stepwell.core.content import read_content
    from stepwell.core.workflows import flows

    if (handed := _handed_off(project, task, flow)) is not None:
        flows.end(project, task.id, "restarted")
        flow_runs.save_flow(project, handed.replace(work=read_content(project).work))
    elif flow and not resumed:
        # Other tasks may have changed the files while this one was set aside.
        flow_runs.save_flow(project, flow.replace(work=read_content(project).work))
    elif task.workflow and not flow:
        flows.begin(project, actor, task, task.workflow, read_content(project).work)
    flows.settle(project, actor, task)


def resumes_at(project: Project, task: Task | None) -> Position | None:
    """Where the task stands, or will once it is started."""
    if task is None:
        return None
    flow = flow_runs.read_flow(project, task.id)
    flow = flow or _handed_off(project, task, None)
    return flow.position if flow else None


def in_flight(project: Project, task: Task) -> dict[str, str]:
    """The task's entry in a handoff."""
    flow = flow_runs.read_flow(project, task.id)
    if flow is None:
        return {"id": task.id}
    trail = " ".join(visit.place for visit in flow.trail)
    return {"id": task.id, "workflow": flow.workflow.name, "stage": flow.stage.name, "trail": trail}


def _handed_off(project: Project, task: Task, flow: Flow | None) -> Flow | None:
    """The flow as a handoff has it, if that is later than what this clone knows. It carries no approvals."""
    if not task.workflow:
        return None
    known_until = max(flow.trail[-1].at if flow else 0, flow_runs.last_ended(project, task.id))
    names = journal.handoff_names(project.layout, after=clock.as_name(clock.stamp(known_until, precise=True)))
    for _, name in zip(range(_HANDOFFS_CONSIDERED), names, strict=False):
        try:
            if task.id not in files.read_text(project.layout.at(f"{JOURNAL}/{name}/HANDOFF.md")):
                continue
            handoff = journal.read_handoff(project.layout, name)
            if entry := next((each for each in handoff.in_flight if str(each.get("id")) == task.id), None):
                handed = _flow_of(project, task.id, task.workflow, entry, clock.seconds_of(handoff.at))
                return None if handed and flow and handed.place == flow.place else handed
        except (Refused, ValueError):
            continue  # an unreadable handoff or workflow is reported where it is needed
    return None


def _flow_of(project: Project, task_id: str, name: str, entry: dict[str, str], at: float) -> Flow | None:
    from stepwell.model.flow import Flow, Visit
    from stepwell.model.workflow import Chart, place_of
    from stepwell.store.records.workflow_files import load_workflow

    workflows = load_workflow(project.layout, name)
    chart = Chart(workflows)
    place = place_of(str(entry.get("stage")).lower(), str(entry.get("workflow") or name).lower())
    places = str(entry.get("trail") or "").split()
    follows = places[-1:] == [place] and places[0].startswith(f"{name}.") and chart.may_begin_at(places[0])
    if not (follows and all(each in chart.stages for each in places)):
        places = chart.paths_from(f"{name}.{workflows[name].beginnings[0]}").get(place, [])
    trail = [Visit(place=each, at=at) for each in places]
    return Flow(task=task_id, workflows=workflows, trail=trail, work="", started_at=at) if trail else None
