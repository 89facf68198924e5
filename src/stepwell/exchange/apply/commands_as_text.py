"""An imported file is somebody else's text, so no command in it may come to be run as a task's check."""

from __future__ import annotations

import textwrap

from stepwell.exchange.incoming import IncomingTask
from stepwell.store.records.acceptance_fields import AUTHORS, COMMANDS


def disarm(task: IncomingTask, task_id: str) -> bool:
    """Move a task's acceptance commands into its body. Returns whether it had any."""
    task.fields.pop(AUTHORS, None)
    given = [task.fields.pop(COMMANDS, None), task.unknown.pop(COMMANDS, None)]
    commands = [str(each) for value in given if value for each in (value if isinstance(value, list) else [value])]
    if commands:
        task.body = (
            f"{task.body}\n\n## Acceptance commands in the source\n\n"
            f"These were imported as text, and are not run. `stepwell edit {task_id} --check CMD` adds one.\n\n"
            + textwrap.indent("\n".join(commands), "    ")
        ).strip()
    return bool(commands)
