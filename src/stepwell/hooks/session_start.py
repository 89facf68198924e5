"""Session start, also after a clear or a compaction, and subagent start.

The two slow jobs, git's status and the scan of the task files, begin here and run while the rest is imported.
"""

from __future__ import annotations

import gc
import os

from stepwell.store.layout import TASKS, WORK
from stepwell.system import scan
from stepwell.system.git import Git
from stepwell.system.spawn import meanwhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Answer, Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout

# The brief says nothing of uncommitted tasks, and git would look at each of these files a second time.
_ALL_BUT_TASKS = (f":(exclude){TASKS}", f":(exclude){WORK}")
_LARGE_FOLDER_BYTES = 20_000  # a folder's own size grows with its entries: this is some 500, where a fork starts to pay


def handle(event: Event, layout: Layout, actor: Actor) -> Answer:
    gc.set_threshold(100_000)  # the process is too short to need collecting
    tasks = layout.at(TASKS)
    is_large = os.path.isdir(tasks) and os.path.getsize(tasks) > _LARGE_FOLDER_BYTES
    scanned = scan.digest_meanwhile(tasks) if is_large else None
    git_status = meanwhile(lambda: Git(layout.root).status(*_ALL_BUT_TASKS))
    from stepwell.hooks.session_brief import answer

    return answer(event, layout, actor, git_status, scanned)
