"""How an unattended agent is told to finish. The rest of its brief is every agent's."""

from __future__ import annotations

from stepwell.model.task import Task
from stepwell.model.text import clip
from stepwell.status.task_brief import KEEP_LESSONS, Occasion, task_brief
from stepwell.store.layout import Layout
from stepwell.store.project import Project


def compose_brief(project: Project, task: Task, *, checkout: Layout, failure: str, halt_conditions: list[str]) -> str:
    checks = clip(", ".join(f"`{check.command}`" for check in project.config.checks), 400) or "none are configured"
    conditions = ", ".join(halt_conditions)
    finish = [
        "You are working unattended, in a worktree of your own. The task is already started. Do this task only, and "
        "leave other tasks, the checks and git's branches as they are. Uncommitted changes in the worktree are earlier "
        "work on this task: carry on from them.",
        f'{KEEP_LESSONS} When the task is complete, run `stepwell done -m "what changed"`. '
        f"That runs the checks ({checks}) and commits. They run again before the work is accepted.",
        'If only the person can decide something, run `stepwell ask "question"` and stop: a later run has the answer.',
        'If you cannot finish, run `stepwell block --reason "why"` and stop.'
        + (f" Do so too, naming it in the reason, when one of these holds: {conditions}." if conditions else ""),
    ]
    occasion = Occasion(
        heading="Task", finish="\n".join(finish), prefix="[stepwell] ", checkout=checkout, failure=failure
    )
    return task_brief(project, task, occasion) + "\n"
