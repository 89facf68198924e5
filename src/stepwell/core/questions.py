"""An agent's question to the person, which lets it stop with its claim kept, and the prompt that answers it."""

from __future__ import annotations

from stepwell.core import claiming, notes
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.note import QUESTION, Note
from stepwell.model.task import Task
from stepwell.model.text import clip
from stepwell.store.project import Project

_ANSWER_KEPT = 2000  # characters: a prompt may go on with a pasted log


def ask(project: Project, actor: Actor, text: str, *, take_over: bool = False) -> tuple[Task, Note]:
    with project.writing():
        queue = load_queue(project)
        task = claiming.named_or_active(queue, None)
        if actor.kind != "terminal":
            claiming.hold(project, actor, queue, task, take_over=take_over)
        return task, notes.add(project, actor, task.id, text, kind=QUESTION)


def answer_by_prompt(project: Project, actor: Actor, prompt: str) -> tuple[Note, Note] | None:
    """The open question and its answer. A prompt in another live conversation is about something else."""
    with project.writing():
        queue = load_queue(project)
        task, held = queue.active, queue.active_claim
        if not (task and held and held.passes_to(actor, project.root)):
            return None
        question = notes.open_question(task.id, project.layout)
        if question is None:
            return None
        return question, notes.add(project, notes.as_person(actor), task.id, clip(prompt, _ANSWER_KEPT), about="prompt")
