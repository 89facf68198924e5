"""Who is calling, as far as the environment tells."""

from __future__ import annotations

import os

from stepwell.model.actor import Actor

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID",)
_AGENT_VARIABLES = ("CLAUDECODE", "AI_AGENT", "STEPWELL_TASK")


def find_actor(root: str, *, name: str | None = None, session: str | None = None) -> Actor:
    """The owner is `name`, else STEPWELL_OWNER, else the host's session id, else user and worktree."""
    session = session or next(filter(None, map(_variable, _SESSION_VARIABLES)), None)
    name = (name or "").strip() or _variable("STEPWELL_OWNER")
    user = _variable("USER") or _variable("LOGNAME") or f"user{os.getuid()}"
    return Actor(
        owner=name or session or f"{user}@{root}",
        kind="named" if name else "session" if session else "terminal",
        session=session,
        in_agent=bool(session) or any(map(_variable, _AGENT_VARIABLES)),
        attended=_variable("CLAUDE_CODE_SESSION_ATTENDED") == "1",
        role=_variable("STEPWELL_ROLE").lower() or "executor",
    )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
