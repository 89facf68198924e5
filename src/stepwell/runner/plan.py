"""What can be done next, and a forecast of a whole run."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from stepwell.core.queue import load_queue
from stepwell.model.phase import Phase
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.runner.answers import answered_questions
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
    if any(task.severity == "blocker" for task in queue.open_tasks()):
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
    queue = _after(queue, [task for task, branch in queue.done_elsewhere.items() if branch == options.branch])
    answered = answered_questions(project)
    queue.parked = {task: reason for task, reason in queue.parked.items() if task not in answered}
    rounds, phases = [], []
    while True:
        ready = (task for task in ready_in(queue) if not why_halted(project, task))
        if phase := closable_phase(project, queue):
            phases.append(phase)
            queue = _after(queue, [], phase)
        elif batch := list(islice(ready, min(options.jobs, room))):
            rounds.append(batch)
            room -= len(batch)
            queue = _after(queue, [task.id for task in batch])
        else:
            waiting = [(task, why_left(project, queue, task)) for task in queue.open_tasks()]
            return Forecast(rounds=rounds, phases=phases, waiting=waiting)


def _after(queue: Queue, done: list[str], closed: Phase | None = None) -> Queue:
    return Queue(
        [task.replace(status="done") if task.id in done else task for task in queue.tasks],
        phases=[phase.replace(closed=True) if phase is closed else phase for phase in queue.phases],
        problems=queue.problems,
        claims=queue.claims,
        parked=queue.parked,
        done_elsewhere=queue.done_elsewhere,
        worktree=queue.worktree,
        suspended=queue.suspended,
    )
