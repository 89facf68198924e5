"""The command that lays out a task's folder ahead of time."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, command, lines
from stepwell.cli.records import Written, commit_option, written
from stepwell.core import task_folders


@command("prepare", examples=("prepare 2.3", 'prepare k3x9qd --context "Start from src/export.py" --commit'))
@click.argument("ref", metavar="ID")
@click.option("--context", default="", metavar="TEXT", help="Add this to TASK-CONTEXT.md.")
@commit_option
def prepare(call: Call, ref: str, context: str) -> Written:
    """Create a task's TASK-CONTEXT.md and PLAN.md without starting it.

    The agent that later starts the task is given what you write in TASK-CONTEXT.md.
    """
    task, paths = task_folders.prepare(call.project, ref, context)
    text = lines(f"Prepared {task.id}: {task.title}", *(f"  {path}" for path in paths))
    return written(call.task_reply(task, text, files=paths), f"docs(tasks): prepare {task.title}", [task.path, *paths])
