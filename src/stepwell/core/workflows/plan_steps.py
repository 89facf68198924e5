"""Noticing that the task in progress is being cut into steps, which should then take its place."""

from __future__ import annotations

from collections.abc import Sequence

from stepwell.model.actor import Actor
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.state import flow_runs
from stepwell.system import clock


def added_during(queue: Queue, parent: Task, tasks: Sequence[Task]) -> list[Task]:
    """Those that are open, and were added since the parent started."""
    began = clock.stamp(queue.claims[parent.id].started_at, precise=True)
    return [each for each in tasks if each.is_open and each.id != parent.id and each.created > began]


def advice(project: Project, actor: Actor, queue: Queue, written: Sequence[Task]) -> str | None:
    """For whoever holds a task and has just written others. It is only advice, since those may be other work."""
    parent = queue.active
    if parent is None or parent.severity or queue.claims[parent.id].owner != actor.owner:
        return None
    new = added_during(queue, parent, written)
    phases = dict.fromkeys(each.phase for each in new if each.phase)
    flow = flow_runs.read_flow(project, parent.id)
    if phases:
        steps = " ".join(f"--phase {number}" for number in phases)
    elif new and flow and "plan" in flow.stage.needs:
        steps = "ID..."
    else:
        return None
    return (
        f"Task {parent.ref} is still in progress. If you are cutting it into steps, add them all, "
        f"then put them in its place: `stepwell flow replace {steps}`."
    )
