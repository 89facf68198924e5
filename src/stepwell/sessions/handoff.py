"""The handoff: a committed summary that one agent session leaves for the next."""

from __future__ import annotations

from stepwell.core import task_folders, working_memory
from stepwell.core.queue import load_queue
from stepwell.core.workflows import flow_recovery
from stepwell.model.actor import Actor
from stepwell.model.errors import WrongUsage
from stepwell.model.queue import Queue
from stepwell.model.text import some_of
from stepwell.sessions import run_notes
from stepwell.sessions.left_behind import note_made_here, printable_path
from stepwell.store.project import Project
from stepwell.store.records import journal
from stepwell.store.records.journal import MAX_UNCOMMITTED, Handoff
from stepwell.store.state import closings, events, sessions
from stepwell.store.state.state_md import write_state
from stepwell.system import clock, files

MAX_TEXT = 100_000


def hand_off(
    project: Project, actor: Actor, *, summary: str | None, next_action: str | None, notes: str | None
) -> Handoff:
    """Text that is not given is carried over from STATE.md."""
    if any(len(text or "") > MAX_TEXT for text in (summary, next_action, notes)):
        raise WrongUsage(f"A handoff's texts may have {MAX_TEXT:,} characters each.", "Put the rest in a file.")
    with project.writing(touches_tasks=False):
        queue = load_queue(project)
        state, _ = working_memory.current_state(project, queue)
        status = project.git.status()
        handoff = Handoff(
            name=journal.new_entry_name(),
            author=project.git.author(),
            at=clock.stamp(),
            branch=status.branch,
            commit=status.head and status.head[:12],
            summary=_tidy(summary) or _default_summary(project, queue, state.handoff),
            next_action=state.next_action if next_action is None else _tidy(next_action),
            notes=state.notes if notes is None else _tidy(notes),
            next_task=state.next_task if next_action is None else working_memory.cursor_id(queue),
            in_flight=[flow_recovery.in_flight(project, queue.active)] if queue.active else [],
            uncommitted=[printable_path(path) for path in working_memory.dirty_files(status)[:MAX_UNCOMMITTED]],
        )
        run_notes.keep(project, actor, handoff.name)
        journal.write_handoff(project.layout, handoff)
        note_made_here(project, handoff.name)
        write_state(project.layout, working_memory.with_git_facts(project, working_memory.state_from(handoff), status))
        sessions.save_handoff(project, actor.session)
    events.record(project.layout, actor, "handoff", handoff.path, task=queue.active.id if queue.active else None)
    if queue.active:
        task_folders.lay_out(project, queue.active)
    return handoff


def _tidy(text: str | None) -> str:
    return files.normalised(text or "").strip()


def _default_summary(project: Project, queue: Queue, last_handoff: str) -> str:
    recent = (task_id for task_id, at in closings.times(project) if clock.as_name(at) > last_handoff)
    titles = [queue.by_id[each].title for each in recent if each in queue.by_id and not queue.by_id[each].is_open]
    parts = [
        f"Done: {some_of(titles, 10)}." if titles else "",
        f"In progress: {queue.active.title}." if queue.active else "",
    ]
    return " ".join(filter(None, parts)) or "No task was closed."
