"""Session start, also after a clear or a compaction, and subagent start.

The two slow jobs, git's status and the scan of the task files, begin here and run while the rest is imported.
"""

from __future__ import annotations

import gc

from stepwell.store.layout import TASKS, WORK
from stepwell.system import scan
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Answer, Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout

# The brief says nothing of uncommitted tasks, and git would look at each of these files a second time.
_ALL_BUT_TASKS = (f":(exclude){TASKS}", f":(exclude){WORK}")


def handle(event: Event, layout: Layout, actor: Actor) -> Answer:
    gc.set_threshold(100_000)  # the process is too short to need collecting
    git_status = Git(layout.root).begin_status(*_ALL_BUT_TASKS)
    scan.look_ahead(layout.at(TASKS))
    from stepwell.hooks.session_brief import answer

    return answer(event, layout, actor, git_status)
