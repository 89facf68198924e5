"""What comes next, in words."""

from __future__ import annotations

from stepwell.model.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.core.next import Next


def describe_next(step: Next) -> str:
    task = f" {step.task.ref}: {step.task.title}." if step.task else "."
    return " ".join(filter(None, (step.action + task, step.reason, step.command and f"`{step.command}`")))


def describe_question(task_id: str | None, question: str) -> str:
    return f'Waiting for the person\'s answer (`stepwell note {task_id} "answer"`): {clip(one_line(question), 500)}'
