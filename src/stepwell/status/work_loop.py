"""`next --loop`: whether an agent that takes task after task in one session must stop."""

from __future__ import annotations

from stepwell.core.next import Next, question_on, why_unplanned
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.record import Record
from stepwell.model.text import counted
from stepwell.planning import issues
from stepwell.store.project import Project
from stepwell.store.state import events

_CAP_CONDITION = "iteration_budget_hit"
_FOR_A_PERSON = ("bootstrap", "gate", "blocked", "done")


class Round(Record):
    started: int  # tasks that this session has started
    cap: int
    halt: str | None
    halt_conditions: list[str]
    commits: bool


def next_round(project: Project, actor: Actor, step: Next) -> Round:
    limits = project.config.run
    moves = events.query(project, session=actor.session, kind="transition") if actor.session else []
    started = {event.task for event in moves if event.summary == "started"}
    halt = None
    if step.action in _FOR_A_PERSON:
        halt = step.reason
    elif step.action == "close-phase" and (unplanned := why_unplanned(load_queue(project))):
        halt = unplanned
    elif question := question_on(project, step.task):
        halt = f"The person has not answered: {question}"
    elif step.action == "blocker" and step.task and issues.halt_of(project, step.task) == issues.NO_HYPOTHESIS:
        halt = f"{issues.NO_HYPOTHESIS}: blocker {step.task.id} has no Hypothesis. Work one out with the person."
    elif step.action != "resume" and len(started) >= limits.max_tasks:
        halt = f"{_CAP_CONDITION}: this session has started {counted(len(started), 'task')}. Go on in a new session."
    return Round(
        started=len(started),
        cap=limits.max_tasks,
        halt=halt,
        halt_conditions=[condition for condition in limits.halt_conditions if condition != _CAP_CONDITION],
        commits=project.config.commit.auto,
    )
