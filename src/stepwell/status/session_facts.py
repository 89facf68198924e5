"""The facts about git and the last session that a new or compacted session is given."""

from __future__ import annotations

from stepwell.audit.missing_phase import missing_phase
from stepwell.core import working_memory
from stepwell.model.finding import Fault
from stepwell.model.record import Record
from stepwell.sessions import last_session, left_behind
from stepwell.store.state import snapshots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.queue import Queue
    from stepwell.store.project import Project
    from stepwell.store.state.state_md import State
    from stepwell.system.git import Status


class SessionFacts(Record):
    branch: str
    commit: str
    subject: str
    is_dirty: bool
    tag: str
    precompact: str | None  # the path of the newest such snapshot
    last_sessions: list[str]  # what the last handoff left uncommitted, and what those did that left none
    faults: list[Fault]  # those of `validate` that cost nothing to find


def read_session_facts(
    project: Project, actor: Actor, queue: Queue, state: State | None, status: Status
) -> SessionFacts:
    subject, tag = working_memory.describe_head(project, status.head)
    precompacts = (each.path for each in snapshots.all_snapshots(project.layout) if each.kind == snapshots.PRECOMPACT)
    cursor = queue.active or queue.by_id.get((state and state.next_task) or "")
    return SessionFacts(
        branch=status.branch or "detached",
        commit=status.head or "none",
        subject=subject,
        is_dirty=bool(working_memory.dirty_files(status)),
        tag=tag,
        precompact=next(precompacts, None),
        last_sessions=[
            *left_behind.report(project, status),
            *last_session.reports_for(project, actor, state.handoff if state else ""),
        ],
        faults=[fault] if cursor and (fault := missing_phase(queue, cursor)) else [],
    )
