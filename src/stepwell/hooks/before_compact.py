"""Before compaction: a snapshot. It prints nothing, since output would steer or cancel the compaction."""

from __future__ import annotations

from stepwell.core.projects import project_at
from stepwell.hosts.events import Event
from stepwell.model.actor import Actor
from stepwell.sessions import snapshots
from stepwell.store.layout import Layout
from stepwell.store.state.snapshots import PRECOMPACT


def handle(event: Event, layout: Layout, actor: Actor) -> None:
    snapshots.take(project_at(layout), PRECOMPACT)
