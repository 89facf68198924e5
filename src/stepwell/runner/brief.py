"""What an unattended agent is told."""

from __future__ import annotations

from stepwell.model.task import Task
from stepwell.model.text import clip
from stepwell.runner.attempt import Attempt
from stepwell.status.workflow_text import stage_of_task
from stepwell.store.project import Project
from stepwell.store.records import task_files, task_notes

_BODY_LIMIT = 20_000
_FAILURE_LIMIT = 8_000


def compose_brief(project: Project, task: Task, attempt: Attempt, halt_conditions: list[str]) -> str:
    body = task_files.read_page(project.layout, task.path).body.strip()
    checks = ", ".join(f"`{check.command}`" for check in project.config.checks) or "none are configured"
    conditions = ", ".join(halt_conditions)
    parts = [
        f"[stepwell] Task {task.ref}: {task.title}\nFile: {task.path}",
        task.command and f"Begin with: `{task.command}`",
        clip(body, _BODY_LIMIT),
        *_notes(project, task),
        stage_of_task(project, task.id),
        "You are working unattended, in a worktree of your own; nobody can answer a question. The task is already "
        "started. Do this task only, and leave other tasks, the checks and git's branches as they are. "
        'When it is complete, run `stepwell done -m "what changed"`. '
        f"That runs the checks ({checks}) and commits. They run again before the work is accepted.",
        'If you cannot finish, run `stepwell block --reason "why"` and stop.'
        + (f" Do so too, naming it in the reason, when one of these holds: {conditions}." if conditions else ""),
        attempt.earlier_failure and _second_try(attempt),
        "If the worktree has uncommitted changes, they are earlier work on this task: carry on from them.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _notes(project: Project, task: Task) -> list[str]:
    names = (task_notes.CONTEXT, task_notes.PLAN)
    texts = {name: task_notes.read_written(project.layout, task.id, name) for name in names}
    folder = task_notes.folder_of(task.id)
    return [f"From {folder}/{name}:\n{clip(text.strip(), _BODY_LIMIT)}" for name, text in texts.items() if text]


def _second_try(attempt: Attempt) -> str:
    where = "Its changes are in the worktree." if attempt.carried else "You start afresh."
    failure = clip(attempt.earlier_failure, _FAILURE_LIMIT)
    return f"This is the second and last attempt. {where} The first failed:\n{failure}"
