"""The flagged closings that `status` still mentions. They come from the index, so no task's file is read."""

from __future__ import annotations

import time

from stepwell.model.text import clip, counted
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.model.task import Task

_DAYS = 3  # long enough for a weekend's unattended work
_NAMED = 3


def recently_flagged(queue: Queue) -> list[Task]:
    """Newest first."""
    since, found = clock.stamp(time.time() - _DAYS * 24 * 3600, precise=True), []
    for task in queue.by_id.flagged():
        if (task.closed_at or "") < since:
            break
        found.append(task)
    return found


def flagged_lines(queue: Queue) -> list[str]:
    tasks = recently_flagged(queue)
    lines = [
        f"Flagged {', '.join(task.flags)}: {clip(task.title, 50)} (`stepwell show {task.id}`)."
        for task in tasks[:_NAMED]
    ]
    more = len(tasks) - _NAMED
    return [*lines, f"And {counted(more, 'more flagged task')} (`stepwell report`)."] if more > 0 else lines
