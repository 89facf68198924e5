"""After a tool: log the action, and note changed documents."""

from __future__ import annotations

from stepwell.store.state import events, hook_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Answer, Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    if event.tool is None:
        return None
    guard = hook_state.read_guard(layout)
    paths = [inside for path in event.tool.paths if (inside := layout.relative(path, event.cwd))]
    task = guard.task if guard else None
    events.record(layout, actor, "tool", event.tool.name, task=task, paths=paths, failed=event.tool.failed)
    if event.tool.answers or event.tool.approved_plan is not None:
        from stepwell.hooks.person import on_dialog

        return on_dialog(event.tool, layout, actor)
    if ".md" in (event.tool.command or " ".join(paths)).lower():
        from stepwell.hooks.documents import after_edit

        return after_edit(event, layout, actor, paths)
    return None
