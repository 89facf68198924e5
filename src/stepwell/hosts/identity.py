"""Who is calling, as far as the environment tells."""

from __future__ import annotations

import os

from stepwell.hosts.table import HOSTS
from stepwell.model.actor import Actor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event
    from stepwell.store.layout import Layout

_OTHER_AGENTS = (*(host.shell_variable for host in HOSTS.values() if not host.hooks), "STEPWELL_TASK")


def find_actor(root: str, *, name: str | None = None, session: str | None = None) -> Actor:
    """The owner is `name`, else STEPWELL_OWNER, else the host's session id, else user and worktree."""
    shells = {} if session else _shells()
    session = session or _session_in(shells, root)
    name = (name or "").strip() or _variable("STEPWELL_OWNER")
    user = _variable("USER") or _variable("LOGNAME") or f"user{os.getuid()}"
    # An agent that Claude Code started inherits these variables, but nobody is at its screen.
    is_claude = _variable(HOSTS["claude"].session_variable) == session
    return Actor(
        owner=name or session or f"{user}@{root}",
        kind="named" if name else "session" if session else "terminal",
        session=session,
        in_agent=bool(session or shells) or any(map(_variable, _OTHER_AGENTS)),
        in_run=bool(_variable("STEPWELL_TASK")),
        attended=is_claude and _variable("CLAUDE_CODE_SESSION_ATTENDED") == "1",
        role=_variable("STEPWELL_ROLE").lower() or "executor",
    )


def note_caller(event: Event, layout: Layout) -> None:
    """Leave word of the session that is about to run `stepwell`, for a shell whose variables do not tell."""
    calls = event.kind == "before-tool" and event.tool is not None and "stepwell" in (event.tool.command or "")
    if not event.session or not (calls or event.kind in ("session-start", "session-end")):
        return
    if event.kind == "session-start" and _shells() == {event.host: event.session}:
        return
    from stepwell.store.state import hook_state

    path, caller = _caller_path(layout), {"host": event.host, "session": event.session}
    if event.kind != "session-end":
        hook_state.write_json(path, caller)
    elif hook_state.read_json(path) == caller:
        hook_state.write_json(path, None)


def _shells() -> dict[str, str]:
    """Each host whose shell this is, with its session or a blank. There are several when one agent started another."""
    return {
        host.name: _variable(host.session_variable)
        for host in HOSTS.values()
        if host.hooks and (_variable(host.shell_variable) or _variable(host.session_variable))
    }


def _session_in(shells: dict[str, str], root: str) -> str | None:
    if len(shells) > 1 or not all(shells.values()):
        from stepwell.store.layout import find_repository
        from stepwell.store.state import hook_state

        layout = find_repository(root)
        caller = (hook_state.read_json(_caller_path(layout)) if layout else None) or {}
        if caller.get("host") in shells:
            return shells[caller["host"]] or str(caller["session"])
    return next(filter(None, shells.values()), None)


def _caller_path(layout: Layout) -> str:
    return f"{layout.private}/caller.json"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
