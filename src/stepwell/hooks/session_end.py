"""Session end: a snapshot, and a note for the next session. Nothing depends on it firing."""

from __future__ import annotations

from stepwell.store.state import events, hook_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout


def handle(event: Event, layout: Layout, actor: Actor) -> None:
    if actor.session:
        # A host that is quitting may kill this hook within milliseconds. From this line, the next session can tell.
        events.record(layout, actor, "session", f"ended ({event.source})")
        hook_state.write_turn(layout, actor.session, None)
    from stepwell.core.projects import project_at
    from stepwell.sessions import lifecycle, snapshots

    project = project_at(layout)
    if actor.session and not project.config_error:
        lifecycle.close_session(project, actor, host=event.host, reason=event.source)
    snapshots.at_session_end(project, actor)
