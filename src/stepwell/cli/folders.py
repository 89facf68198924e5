"""The command that lays out a task's folder ahead of time."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, commit_option, lines
from stepwell.cli.records import commit_if_asked
from stepwell.work import task_folders


@command("prepare", examples=("prepare 2.3", 'prepare k3x9qd --context "Start from src/export.py" --commit'))
@click.argument("ref", metavar="ID")
@click.option("--context", default="", metavar="TEXT", help="Add this to TASK-CONTEXT.md.")
@commit_option
def prepare(call: Call, ref: str, context: str, commit: bool) -> Reply:
    """Lay out a task's TASK-CONTEXT.md and PLAN.md without starting it.

    What a planner writes in TASK-CONTEXT.md reaches the executor's brief.
    """
    task, paths = task_folders.prepare(call.project, ref, context)
    committed = commit_if_asked(call, commit, f"docs(tasks): prepare {task.title}", [task.path, *paths])
    text = lines(f"Prepared {task.id}: {task.title}", *(f"  {path}" for path in paths), committed)
    return call.task_reply(task, text, files=paths)
