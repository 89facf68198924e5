"""What to do next. It runs no check."""

from __future__ import annotations

import os

from stepwell.core import approvals
from stepwell.model.note import open_questions
from stepwell.model.phase import is_carried
from stepwell.model.record import Record
from stepwell.model.text import counted
from stepwell.store.layout import NOTES
from stepwell.store.state import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.evidence import Evidence
    from stepwell.model.note import Note
    from stepwell.model.queue import Queue
    from stepwell.model.task import Task
    from stepwell.store.project import Project


class Next(Record):
    action: str
    task: Task | None = None
    reason: str = ""
    command: str = ""  # the command that takes the action


def find_next(project: Project, actor: Actor, queue: Queue) -> Next:
    if not (queue.by_id or queue.phases or queue.problems or queue.active_claim):
        return Next(action="bootstrap", reason="Nothing is planned yet.", command="stepwell add TITLE")
    for gate in approvals.waiting(project):
        task = queue.by_id.get(gate.target)
        return Next(action="gate", task=task, reason=gate.question, command=f"stepwell approve {gate.target}")
    if held := queue.active_claim:
        if queue.active is None:
            reason = f"Task {held.task} is in progress, but its file is missing or unreadable. Restore it, or:"
            return Next(action="resume", reason=reason, command=f"stepwell release {held.task}")
        if held.passes_to(actor, project.root):
            return Next(action="resume", task=queue.active, command="stepwell start")
        return Next(
            action="resume", task=queue.active, reason=f"{held.owner} holds it.", command="stepwell start --take-over"
        )
    task = queue.reserved_by(actor.owner) or next(queue.ready(), None)
    if task and task.severity == "blocker":
        return Next(action="blocker", task=task, command=f"stepwell start {task.id}")
    if red := red_checks(project):
        reason = " ".join(f"Check `{each.name}` is red: {each.failure}." for each in red)
        return Next(action="fix-checks", reason=reason, command="stepwell check")
    if task:
        return Next(action="start", task=task, command=f"stepwell start {task.id}")
    phase = queue.current_phase
    if phase and not queue.problems and not any(step.is_open for step in queue.steps_of(phase.number)):
        reason = why_unplanned(queue) or f"Phase {phase.number} has no open steps."
        return Next(action="close-phase", reason=reason, command="stepwell phase close")
    if stuck := why_stuck(queue):
        reason = f"{'; '.join(stuck)}.{_way_past_a_claim(queue, actor)}"
        return Next(action="blocked", reason=reason, command="stepwell list")
    return Next(action="done", reason="Every task is done or dropped.")


def _way_past_a_claim(queue: Queue, actor: Actor) -> str:
    """Only for a person: an agent with nothing to do must not be led to take another's task."""
    held = next((task for task in queue.open_tasks() if queue.status_of(task) in ("claimed", "in_progress")), None)
    if actor.in_agent or held is None:
        return ""
    return f" If nobody works on {held.ref} any more, `stepwell start {held.id} --take-over` takes it."


def notes_on(project: Project, task: Task | None) -> list[Note]:
    """Most tasks have none, and are spared the imports."""
    if task is None or not os.path.isdir(project.layout.at(f"{NOTES}/{task.id}")):
        return []
    from stepwell.core import notes

    return notes.of_task(task.id, project.layout)


def question_on(project: Project, task: Task | None) -> str | None:
    """What the task's agent has asked, while no person has answered."""
    return "\n".join(note.text for note in open_questions(notes_on(project, task))) or None


def is_unplanned(queue: Queue, phase: str) -> bool:
    """Whether nothing was planned for a phase's goal. Deferred items are no plan."""
    return all(is_carried(step.id) for step in queue.steps_of(phase))


def why_unplanned(queue: Queue) -> str | None:
    """Why no loop may close the current phase."""
    phase = queue.current_phase
    if phase is None or not is_unplanned(queue, phase.number):
        return None
    lack = "has only items deferred into it" if queue.steps_of(phase.number) else "has no steps yet"
    return (
        f"Phase {phase.number} {lack}, and needs planning: `stepwell add TITLE --phase {phase.number}`. "
        "If its goal is met already, a person can close it."
    )


def why_stuck(queue: Queue, limit: int = 5) -> list[str]:
    """Why none of the unfinished tasks is ready."""
    tasks = queue.open_tasks()
    reasons = [f"unreadable {problem}" for problem in queue.problems[:limit]]
    if circle := queue.cycle_from([task.id for task in tasks]):
        reasons.append(f"dependencies run in a circle: {' -> '.join(circle)}")
    # Tasks that only wait for other tasks are the consequence; name the causes first.
    tasks.sort(key=lambda task: task.status == "pending" and bool(queue.unmet(task)))
    reasons += [f"{task.ref} {queue.why_waiting(task)}" for task in tasks[:limit]]
    return [*reasons, f"and {counted(len(tasks) - limit, 'more task')}"] if len(tasks) > limit else reasons


def red_checks(project: Project) -> list[Evidence]:
    """Red evidence for the present content. The content is hashed only when some last run was red."""
    checks = project.config.checks
    if all((last := evidence.latest_here(project, check.command)) is None or last.green for check in checks):
        return []
    from stepwell.core import check_paths
    from stepwell.core.content import read_content

    work = read_content(project).work
    found = (check_paths.latest(project, check, work) for check in checks)
    return [each for each in found if each and not each.green]
