"""The host's settings have changed. During a task, a change that switches the hooks off is kept from applying."""

from __future__ import annotations

from stepwell.guards.weakening import switches_hooks_off
from stepwell.hosts.events import Answer, Event
from stepwell.model.actor import Actor
from stepwell.store.layout import Layout
from stepwell.store.state import hook_state
from stepwell.system import files
from stepwell.system.git import Git


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    guard = hook_state.read_guard(layout)
    if not guard or hook_state.read_pause(layout) or not event.changed_file.endswith(".json"):
        return None
    inside = layout.relative(event.changed_file, event.cwd)
    committed = Git(layout.root).show("HEAD", inside) if inside else None
    if not switches_hooks_off(committed or "", files.read_if_present(event.changed_file) or ""):
        return None
    message = (
        f"Stepwell kept {inside or event.changed_file} from applying: it switches the hooks off while task "
        f"{guard.ref} is in progress. Undo the change. A person can run `stepwell pause` instead."
    )
    return Answer(deny=message, notice=message)
