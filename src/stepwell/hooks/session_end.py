"""Session end: a snapshot, and a note for the next session. Nothing depends on it firing."""

from __future__ import annotations

from stepwell.core.projects import project_at
from stepwell.hosts.events import Event
from stepwell.model.actor import Actor
from stepwell.sessions import lifecycle, snapshots
from stepwell.store.layout import Layout
from stepwell.store.state import hook_state


def handle(event: Event, layout: Layout, actor: Actor) -> None:
    project = project_at(layout)
    if actor.session and not project.config_error:
        hook_state.write_turn(layout, actor.session, None)
        lifecycle.close_session(project, actor, event.source)
    snapshots.at_session_end(project, actor)
