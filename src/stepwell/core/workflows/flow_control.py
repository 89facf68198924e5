"""Starting a workflow by name, and abandoning one."""

from __future__ import annotations

from stepwell.core import approvals, claiming, tasks
from stepwell.core.content import read_content
from stepwell.core.queue import load_queue
from stepwell.core.workflows import flows
from stepwell.core.workflows.advancing import active_flow
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.flow import Flow
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.records.workflow_files import load_workflow
from stepwell.store.state import events, flow_runs


def start_flow(
    project: Project,
    actor: Actor,
    name: str,
    ref: str | None = None,
    *,
    title: str | None = None,
    stage: str | None = None,
    take_over: bool = False,
) -> tuple[Task, Flow]:
    """Put a task at a workflow's beginning: the one named, else the one in progress, else a new one."""
    name = name.lower()
    beginnings = load_workflow(project.layout, name)[name].beginnings
    stage = (stage or beginnings[0]).lower()
    if stage not in beginnings:
        message = f"Workflow {name} does not begin at stage `{stage}`."
        raise Refused("no-such-stage", message, f"It begins at {' or '.join(beginnings)}.")
    queue = load_queue(project)
    if ref or queue.active_claim:
        if ref and title:
            raise WrongUsage("`--title` is for a new task.", f"`stepwell edit {ref} --title TEXT` renames this one.")
        task = claiming.named_or_active(queue, ref)
    else:
        task = tasks.add(project, actor, title or f"Work through {name}", {})
    earlier = flow_runs.read_flow(project, task.id)
    if earlier and title and title != task.title:
        message = f"Task {task.ref} is in progress, in workflow {earlier.workflow.name}: {task.title}"
        hint = (
            "First run `stepwell done` or `stepwell release`. Without `--title`, this command starts that task afresh."
        )
        raise Refused("busy", message, hint)
    bound_to = task.workflow or (earlier and earlier.workflow.name)
    if bound_to and (bound_to, stage) != (name, beginnings[0]):
        question = f"Let task {task.ref} start afresh in workflow {name}, at {stage}?"
        _require_release(project, actor, task, "restart", bound_to, question)
    task, _ = claiming.start(project, actor, task.id, take_over=take_over)
    with project.writing():
        if earlier:
            flows.end(project, task.id, "restarted")
        # Starting afresh must not hide what an agent changed in a read-only stage.
        present = flow_runs.read_flow(project, task.id) or earlier
        limited = actor.in_agent and present and present.stage.writes is not None
        approvals.forget(project, task.id, only_waiting=True)
        work = present.work if present and limited else read_content(project).work
        flow = flows.begin(project, actor, task, name, work, stage)
        if task.workflow != name:
            task = task_files.update(project.layout, task, {"workflow": name})
    return task, flow


def abandon(project: Project, actor: Actor) -> tuple[Task, Flow]:
    """The task stays in progress, without a workflow."""
    task, flow = active_flow(project)
    question = f"Let task {task.ref} leave workflow {flow.workflow.name} at {flow.stage.name}?"
    _require_release(project, actor, task, "abandon", flow.workflow.name, question)
    with project.writing():
        flows.end(project, task.id, "abandoned")
        if task.workflow:
            task = task_files.update(project.layout, task, {"workflow": None})
    events.record(project.layout, actor, "transition", f"abandoned workflow {flow.workflow.name}", task=task.id)
    return task, flow


def take_part(project: Project, actor: Actor, *, take_over: bool) -> None:
    """An agent moves only the flow of a task that it holds. A person steps in without taking the claim."""
    if actor.kind != "terminal":
        with project.writing():
            task, _ = active_flow(project)
            claiming.hold(project, actor, load_queue(project), task, take_over=take_over)


def _require_release(project: Project, actor: Actor, task: Task, kind: str, workflow: str, question: str) -> None:
    """Leaving a workflow leaves its gates behind, so an agent may not decide on it."""
    if actor.in_agent:
        gate = Gate(
            kind=kind,
            target=task.id,
            # The time makes an approval good for one use.
            subject=approvals.digest(question, str(flow_runs.last_ended(project, task.id))),
            context=f"Task {task.ref} follows workflow {workflow}. This would leave its stages and gates behind.",
            question=question,
            recommendation="Reject unless that workflow is wrong for the task.",
        )
        approvals.require(project, actor, gate)
