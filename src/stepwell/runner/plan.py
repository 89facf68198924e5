"""What can be done next, and a forecast of a whole run."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from stepwell.core.parked_questions import answered_questions
from stepwell.core.queue import load_queue
from stepwell.model.phase import Phase
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.runner.settings import Options
from stepwell.store.project import Project
from stepwell.store.records import phase_files, task_files

HALTED = "marked [HALT]"
OVER_LIMIT = "the run reached its limit first"


class Forecast(Record):
    rounds: list[list[Task]]  # the tasks of a round run side by side, if all take equally long
    phases: list[Phase]  # that the run would try to close
    waiting: list[tuple[Task, str]]  # tasks that it would not do, and why

    @property
    def parallelism(self) -> float:
        """How many agents are busy on average."""
        return round(sum(map(len, self.rounds)) / len(self.rounds), 1) if self.rounds else 0


def closable_phase(project: Project, queue: Queue) -> Phase | None:
    """The current phase, once only commands stand between it and its closing."""
    phase = queue.current_phase
    steps = queue.steps_of(phase.number) if phase else []
    if not (phase and steps) or any(step.is_open for step in steps):
        return None
    if any(task.severity == "blocker" and task.is_open for task in queue.open_tasks()):
        return None
    criteria = phase_files.text_of(task_files.read_page(project.layout, phase.path)).criteria
    return phase if all(criterion.command for criterion in criteria) else None


def ready_in(queue: Queue) -> Iterator[Task]:
    """A suspended task has a person's work waiting for it."""
    return (task for task in queue.ready() if not queue.is_suspended(task))


def why_left(project: Project, queue: Queue, task: Task) -> str:
    return queue.why_waiting(task) or why_halted(project, task) or OVER_LIMIT


def why_halted(project: Project, task: Task) -> str | None:
    if not (task.halt or task.severity):
        return None
    from stepwell.planning import issues  # it brings all that closing needs, which a forecast does not

    halt = issues.halt_of(project, task)
    return halt and f"{HALTED}: {halt}"


def forecast(project: Project, options: Options) -> Forecast:
    queue = load_queue(project)
    room = options.max_tasks or project.config.run.max_tasks
    _as_done(queue, [task for task, branch in queue.done_elsewhere.items() if branch == options.branch])
    answered = answered_questions(project)
    queue.parked = {task: reason for task, reason in queue.parked.items() if task not in answered}
    rounds, phases = [], []
    within_reach = _within_reach(project, queue)
    while True:
        ready = (task for task in map(queue.by_id.__getitem__, within_reach) if queue.is_ready(task))
        if phase := closable_phase(project, queue):
            phases.append(phase)
            queue = _with_closed(queue, phase)
            within_reach = _within_reach(project, queue)
        elif batch := list(islice(ready, min(options.jobs, room))):
            rounds.append(batch)
            room -= len(batch)
            _as_done(queue, [task.id for task in batch])
        else:
            waiting = [(task, why_left(project, queue, task)) for task in queue.open_tasks() if task.is_open]
            return Forecast(rounds=rounds, phases=phases, waiting=waiting)


def _within_reach(project: Project, queue: Queue) -> list[str]:
    """The tasks that a run could start before the current phase closes, in order."""
    tasks = (task for task in queue.by_id.open() if task.is_open and not queue.in_later_phase(task))
    return [task.id for task in tasks if not (queue.is_suspended(task) or why_halted(project, task))]


def _as_done(queue: Queue, task_ids: list[str]) -> None:
    """They keep their places among the open tasks: sorting all tasks again for each round would take seconds."""
    for task_id in task_ids:
        queue.by_id[task_id] = queue.by_id[task_id].replace(status="done")


def _with_closed(queue: Queue, closed: Phase) -> Queue:
    return Queue(
        queue.by_id,
        phases=[phase.replace(closed=True) if phase is closed else phase for phase in queue.phases],
        problems=queue.problems,
        claims=queue.claims,
        parked=queue.parked,
        done_elsewhere=queue.done_elsewhere,
        worktree=queue.worktree,
        suspended=queue.suspended,
    )
