"""The beginning and end of an agent's conversation."""

from __future__ import annotations

import time

from stepwell.sessions import run_notes
from stepwell.store.state import claims, events, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.store.project import Project


def open_session(project: Project, actor: Actor, *, host: str, source: str, process: str | None) -> None:
    """`process` names the host's process, which stays the same when a conversation is cleared."""
    with project.writing(touches_tasks=False):
        sessions.save_start(project, actor.session, host, process)
        if source == "clear":
            _inherit(project, actor, process)
    events.record(project.layout, actor, "session", f"started ({source})", host=host)


def close_session(project: Project, actor: Actor, *, host: str, reason: str) -> None:
    with project.writing(touches_tasks=False):
        if actor.session and not sessions.read(project, actor.session):  # it began before `init`
            sessions.save_start(project, actor.session, host, None)
        sessions.save_end(project, actor.session, reason)
    events.fold(project)
    if actor.session:
        run_notes.update_facts(project, actor, actor.session)


def _inherit(project: Project, actor: Actor, process: str | None) -> None:
    """A cleared conversation gets a new id, and keeps the claims of the one that it replaces."""
    cleared = sessions.cleared_into(project, actor.session, process)
    for claim in claims.all_claims(project).values():
        if claim.kind == "session" and claim.owner == cleared:
            claims.save_claim(project, claim.replace(owner=actor.owner, kind=actor.kind, claimed_at=time.time()))
            events.record(project.layout, actor, "claim", f"inherited from {cleared}", task=claim.task)
