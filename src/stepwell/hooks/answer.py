"""The person's prompt after `stepwell ask`."""

from __future__ import annotations

from stepwell.core import questions
from stepwell.core.projects import project_at
from stepwell.hosts.events import Answer
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.text import clip, one_line, printable
from stepwell.store.layout import Layout


def take_answer(prompt: str, layout: Layout, actor: Actor) -> Answer | None:
    try:
        answered = questions.answer_by_prompt(project_at(layout), actor, prompt)
    except Refused as refusal:
        return Answer(notice=printable(f"Stepwell could not keep your answer. {refusal.message}"))
    if answered is None:
        return None
    question, answer = answered
    asked = clip(one_line(question.text), 500)
    return Answer(
        context=f"[stepwell] This prompt is recorded as the answer to your question: {asked}\n"
        "If it does not answer that, run `stepwell ask` again.",
        notice=f"Stepwell kept this as your answer, in a note that is committed with the task. "
        f"`stepwell note --remove {answer.short_id}` takes it back.",
    )
