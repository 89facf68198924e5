"""A slash prompt resolves to a skill. The one that matters is `/approve`, which only a person can send."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Answer, Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    if not event.skill.endswith("approve"):
        return None
    from stepwell.hooks.person import on_approve_skill

    return on_approve_skill(event, layout, actor)
