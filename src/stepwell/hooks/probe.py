"""What a hook does when `stepwell doctor` calls it: shows that it works, and opens no session."""

from __future__ import annotations

import os

from stepwell.hosts.events import Event, Tool
from stepwell.model.actor import Actor
from stepwell.model.commit_message import REFUSED_EXIT_CODE
from stepwell.model.wiring import PROBE
from stepwell.store.layout import find_repository
from stepwell.store.state import hook_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def probe_host(host: str, kind: str, cwd: str, handler: ModuleType) -> str:
    """`handler` has been imported, which is most of what can fail. The guard is also tried on an edit."""
    layout = find_repository(cwd)
    if layout and kind == "before-tool" and not hook_state.read_pause(layout):
        session = f"{PROBE}-{os.getpid()}"
        edit = Event(kind=kind, host=host, session=session, cwd=cwd, tool=Tool(name="Write", paths=[PROBE]))
        hook_state.write_turn(layout, session, hook_state.Turn(mode="discuss"))
        try:
            answer = handler.handle(edit, layout, Actor(owner=session, session=session, in_agent=True))
        finally:
            hook_state.write_turn(layout, session, None)
        if not (answer and answer.deny):
            return "an edit in a read-only turn was let through\n"
    return f"{PROBE}: {host} {kind} works\n"


def probe_git() -> int:
    print(f"{PROBE}: git commit-msg works")
    return REFUSED_EXIT_CODE
