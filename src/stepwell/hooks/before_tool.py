"""Before a tool: deny, or say nothing. An explicit allow would skip the person's own permission prompts."""

from __future__ import annotations

from stepwell.hosts.events import Answer
from stepwell.store import live

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    if not (event.tool and actor.session) or live.read_pause(layout):
        return None
    turn = live.read_turn(layout, actor.session)
    if turn and turn.mode == "discuss" and any(layout.relative(path, event.cwd) for path in event.tool.paths):
        return Answer(deny="Stepwell: a `d:` turn is read-only. Describe the change; the next prompt lifts this.")
    return None
