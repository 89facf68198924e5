"""Commands that take a task through a workflow."""

from __future__ import annotations

import click

from stepwell.cli import flow_methods
from stepwell.cli.base import Call, Reply, add_to_group, command, lines, owner_option, take_over_option
from stepwell.cli.flow_reply import flow_reply
from stepwell.core import guard_state
from stepwell.core.next import find_next
from stepwell.core.queue import load_queue
from stepwell.core.workflows import advancing, flow_control, flow_recovery
from stepwell.core.workflows.diagram import mermaid
from stepwell.status.position_text import describe_staleness
from stepwell.store.records.workflow_files import load_workflow, load_workflows
from stepwell.store.state import flow_runs


@click.group("flow")
def flow_group() -> None:
    """Take a task through a workflow's stages and gates."""


@command(
    "start",
    group=flow_group,
    examples=('flow start apex --title "Export to CSV"', "flow start debug k3x9qd", "flow start apex --stage plan"),
)
@click.argument("name")
@click.argument("ref", metavar="[ID]", required=False)
@click.option("--title", metavar="TEXT", help="The title, if a task is created.")
@click.option("--stage", metavar="STAGE", help="Begin at another of the workflow's entries.")
@owner_option
@take_over_option
def start(call: Call, name: str, ref: str | None, title: str | None, stage: str | None, take_over: bool) -> Reply:
    """Begin a workflow on a task: the one named, else the one in progress, else a new one.

    A task that is already in a workflow starts afresh, and the old run is archived.
    """
    task, flow = flow_control.start_flow(
        call.project, call.actor, name, ref, title=title, stage=stage, take_over=take_over
    )
    unused = title and title.strip() != task.title and "That task was in progress, so `--title` made no new one."
    return flow_reply(call, flow, lines(f"Task {task.ref}: {task.title}", unused or None))


@command("status", group=flow_group, examples=("flow status", "flow status --json"))
@owner_option
def status(call: Call) -> Reply:
    """Show the stage, its instructions, the stages that can follow, and any approval that is needed."""
    project, queue = call.project, load_queue(call.project)
    task = queue.active
    guard_state.refresh(project, call.actor)
    if task and (flow := flow_runs.read_flow(project, task.id)):
        return flow_reply(call, flow, lines(f"Task {task.ref}: {task.title}", describe_staleness(flow.position)))
    text = "No workflow is under way in this worktree."
    if not task and (left := flow_recovery.resumes_at(project, find_next(project, call.actor, queue).task)):
        text += f" `stepwell start {left.task}` resumes {left.workflow} at {left}."
    return flow_reply(call, None, text)


@command("advance", group=flow_group, examples=("flow advance", "flow advance refactor"))
@click.argument("stage", required=False)
@click.option("--waive", multiple=True, metavar="CHECK", help="At a gate, ask the person although this is red.")
@owner_option
@take_over_option
def advance(call: Call, stage: str | None, waive: tuple[str, ...], take_over: bool) -> Reply:
    """Check the stage's conditions, move on, and print the next stage's instructions.

    Going back to an earlier stage is free. A gate, or skipping a stage, waits for a person's approval.
    """
    flow_control.take_part(call.project, call.actor, take_over=take_over)
    return flow_reply(call, advancing.advance(call.project, call.actor, stage, call.progress, waive=waive))


@command("abandon", group=flow_group, examples=("flow abandon",))
@owner_option
@take_over_option
def abandon(call: Call, take_over: bool) -> Reply:
    """Archive the workflow and keep the task, without one. An agent needs a person's approval."""
    flow_control.take_part(call.project, call.actor, take_over=take_over)
    task, flow = flow_control.abandon(call.project, call.actor)
    text = f"Abandoned workflow {flow.workflow.name} at {flow.stage.name}. Task {task.ref} is still in progress."
    return flow_reply(call, None, text)


@command("list", group=flow_group, examples=("flow list",))
def list_workflows(call: Call) -> Reply:
    """List the workflows, and check the project's own."""
    workflows, problems = load_workflows(call.project.layout)
    rows = [
        f"{each.name}: {each.description}\n  "
        + ", ".join(f"[{stage.name}]" if stage.optional else stage.name for stage in each.stages)
        for each in workflows.values()
    ]
    return Reply(
        data={
            "workflows": [each.as_dict() for each in workflows.values()],
            "problems": [each.as_dict() for each in problems],
        },
        text=lines(*rows, *(f"Unreadable: {problem}" for problem in problems)),
        exit_code=int(bool(problems)),
    )


@command("draw", group=flow_group, examples=("flow draw apex",))
@click.argument("name")
def draw(call: Call, name: str) -> Reply:
    """Print a workflow as a Mermaid diagram."""
    diagram = mermaid(load_workflow(call.project.layout, name.lower())[name.lower()])
    return Reply(data={"mermaid": diagram}, text=diagram)


for each in flow_methods.COMMANDS:
    add_to_group(flow_group, each)
