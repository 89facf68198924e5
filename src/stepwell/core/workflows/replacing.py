"""Replacing the task in progress by the steps that its plan was cut into."""

from __future__ import annotations

from collections.abc import Sequence

from stepwell.core import acceptance, approvals, baselines, claiming, notes, subjects, tasks
from stepwell.core.content import read_content, split_changes
from stepwell.core.proof.regression import require_droppable
from stepwell.core.queue import load_queue
from stepwell.core.workflows import advancing, flows, plan_steps
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.gate import Gate
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task, number_key, step_key
from stepwell.model.text import counted, some_of
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import flow_runs


class Replaced(Record):
    parent: Task
    steps: list[Task]
    dependants: list[str]  # ids of the tasks that now wait for the steps
    uncommitted: list[str]  # files that the parent changed


def replace(project: Project, actor: Actor, refs: Sequence[str], phases: Sequence[str], *, take_over: bool) -> Replaced:
    with project.writing():
        queue = load_queue(project)
        parent = claiming.named_or_active(queue, None)
        if actor.kind != "terminal":
            claiming.hold(project, actor, queue, parent, take_over=take_over)
    steps = _steps(queue, parent, refs, phases)
    _new_order(queue, parent, steps)  # a person is not asked about what would be refused
    _require_approved(project, actor, parent, steps)
    baseline = baselines.current(project, actor, parent)
    uncommitted = split_changes(read_content(project), baseline, [])[0] if baseline else []
    acceptance.remember(project, parent, with_history=True)
    with project.writing():
        queue = load_queue(project)
        parent, steps = claiming.named_or_active(queue, parent.id), [queue.find(step.id) for step in steps]
        order = _new_order(queue, parent, steps)
        require_droppable(project, actor, parent)
        # The parent goes last, so that the same command finishes what a crash cut short.
        acceptance.hand_over(project, parent, steps[-1])
        for task_id, after in order.items():
            task_files.update(project.layout, queue.by_id[task_id], {"after": after})
        _point_to_plan(project, actor, parent, steps)
        flows.end(project, parent.id, "replaced")
        reason = f"replaced by {', '.join(step.ref for step in steps)}"
        # Not `tasks.drop`, which would ask about acceptance commands: none is lost.
        parent = tasks.set_aside(project, actor, parent.id, "dropped", reason, take_over or actor.kind == "terminal")
    dependants = sorted(order.keys() - {step.id for step in steps})
    return Replaced(parent=parent, steps=steps, dependants=dependants, uncommitted=uncommitted)


def _steps(queue: Queue, parent: Task, refs: Sequence[str], phases: Sequence[str]) -> list[Task]:
    """Of the parent's own phase, only the steps that were added since it started are its parts."""
    steps = [queue.find(ref) for ref in refs]
    for phase in sorted({each.lower() for each in phases}, key=number_key):
        own = [each for each in queue.steps_of(phase) if each.is_open]
        own = plan_steps.added_during(queue, parent, own) if phase == parent.phase else own
        if not own:
            hint = f"Add them first: `stepwell add TITLE --phase {phase}`."
            raise Refused("no-steps", f"Phase {phase} has no open steps that could replace task {parent.ref}.", hint)
        steps += own
    if not steps:
        raise WrongUsage("No step is named.", "Give the steps' ids, or `--phase N` for all of a phase.")
    for step in steps:
        if step.id == parent.id or not step.is_open:
            why = "is the task in progress" if step.id == parent.id else f"is {step.status}"
            raise Refused(
                "not-a-step",
                f"Task {step.ref} {why}, so it cannot be one of the replacing steps.",
                "Name only the new steps.",
            )
    steps = list({step.id: step for step in steps}.values())
    return sorted(steps, key=lambda step: step_key(step.ref)) if all(step.step for step in steps) else steps


def _new_order(queue: Queue, parent: Task, steps: list[Task]) -> dict[str, list[str]]:
    """The `after` of each task that needs a new one, so that the steps stand where the parent stood."""
    ours = {step.id for step in steps}
    waits = {task.id: queue.dependencies(task) for task in queue.open_tasks()}
    waiting_for: dict[str, list[str]] = {}
    for task_id in waits.keys() - ours:
        for each in waits[task_id]:
            waiting_for.setdefault(each, []).append(task_id)
    behind, pending = {parent.id}, [parent.id]
    while pending:
        found = set(waiting_for.get(pending.pop(), ())) - behind
        behind |= found
        pending += found
    order = {}
    for step in steps:
        # A step added to the parent's phase waits for that phase's last step only because it was added at the end.
        by_position = set(waits[step.id]) - ours if step.after is None and step.phase == parent.phase else set()
        if freed := by_position | behind.intersection(waits[step.id]):
            kept = [each for each in waits[step.id] if each not in freed]
            order[step.id] = list(dict.fromkeys([*kept, *queue.dependencies(parent)]))
    awaited = {each for step in steps for each in waits[step.id]}
    last = [step.id for step in steps if step.id not in awaited]
    for task_id in waiting_for.get(parent.id, ()):
        order[task_id] = list(dict.fromkeys([*(each for each in waits[task_id] if each != parent.id), *last]))
        _require_in_time(queue.by_id[task_id], parent, steps)
    return order


def _require_in_time(dependant: Task, parent: Task, steps: list[Task]) -> None:
    phase = dependant.phase
    if late := [step.ref for step in steps if phase and step.phase and number_key(step.phase) > number_key(phase)]:
        message = (
            f"Step {dependant.ref} waits for task {parent.ref}, and cannot wait for {some_of(late)} in a later phase."
        )
        raise Refused("later-phase", message, f"Move those steps: `stepwell edit ID --phase {phase}`.")


def _require_approved(project: Project, actor: Actor, parent: Task, steps: list[Task]) -> None:
    """The steps leave the workflow's gates behind, unless its plan is approved or they follow it themselves."""
    flow = flow_runs.read_flow(project, parent.id)
    if not (flow and actor.in_agent):
        return
    advancing.require_settled(project, actor, parent)
    if flow.rests_on_plan or all(step.workflow == flow.workflow.name for step in steps):
        return
    titles = [f"{step.ref} {step.title}" for step in steps]
    gate = Gate(
        kind="replace",
        target=parent.id,
        subject=approvals.digest(subjects.current(project, "plan", parent.id), *titles),
        context=f"Task {parent.ref} would leave workflow {flow.workflow.name} for these: {some_of(titles, 12)}.",
        question=f"Replace task {parent.ref} by {counted(len(steps), 'step')}?",
        recommendation="Read the steps first (`stepwell list`), and approve if they are what you want built.",
        covers="plan",
    )
    approvals.require(project, actor, gate)


def _point_to_plan(project: Project, actor: Actor, parent: Task, steps: list[Task]) -> None:
    written = [
        subjects.path_of(each, parent.id) for each in ("plan", "notes") if subjects.read(project, each, parent.id)
    ]
    text = f"Part of task {parent.ref}: {parent.title}\nSee {', '.join([parent.path, *written])}."
    for step in steps:
        if not any(note.text.strip() == text for note in notes.of_task(step.id, project.layout)):
            notes.add(project, actor, step.id, text)
