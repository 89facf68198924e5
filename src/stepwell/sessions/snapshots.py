"""Taking, comparing and restoring snapshots of STATE.md."""

from __future__ import annotations

from stepwell.core import working_memory
from stepwell.core.queue import load_queue
from stepwell.model.errors import BadFile, Refused
from stepwell.sessions import last_session
from stepwell.store.layout import STATE
from stepwell.store.state import events, snapshots
from stepwell.store.state.state_md import read_state, write_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.store.project import Project
    from stepwell.store.state.snapshots import Snapshot


def take(project: Project, kind: str) -> Snapshot | None:
    """A snapshot of the up-to-date state, flagged when the tree is dirty."""
    try:
        working_memory.current_state(project, load_queue(project))
    except BadFile:
        pass  # it is copied as it is
    snapshot = snapshots.take(project.layout, kind, working_memory.dirty_files(project.git.status()))
    if not project.config_error:
        snapshots.prune(project.layout, project.config.snapshots)
    return snapshot


def at_session_end(project: Project, actor: Actor) -> None:
    layout = project.layout
    earlier = next((each for each in snapshots.all_snapshots(layout) if each.kind == snapshots.SESSION_END), None)
    dirty_before = snapshots.dirty_files(layout, earlier) if earlier else []
    snapshot = take(project, snapshots.SESSION_END)
    if snapshot and actor.session and not project.config_error:
        dirty = snapshots.dirty_files(layout, snapshot)
        # Shell commands name no files, so dirt that neither the last end nor the last record had is this session's.
        is_new = not set(dirty) <= set(dirty_before) and last_session.is_unrecorded(project, dirty)
        last_session.note_end(project, actor.session, dirty=dirty, dirt_is_new=is_new)


def find(project: Project, name: str | None) -> Snapshot:
    """By its name, its path or the start of its name; of several, the newest. With no name, the newest readable."""
    if name:
        start = name.rpartition("/")[2].removesuffix(".md")
        found = (each for each in snapshots.all_snapshots(project.layout) if start and each.name.startswith(start))
    else:
        found = (snapshot for snapshot, _ in working_memory.readable_snapshots(project))
    if snapshot := next(found, None):
        return snapshot
    if name:
        raise Refused("no-such-snapshot", f"There is no snapshot `{name}`.", "`stepwell snapshot list` shows them.")
    hint = "`stepwell drift --accept` rebuilds STATE.md from the newest handoff."
    raise Refused("no-such-snapshot", "There is no snapshot that can be read.", hint)


def compare(project: Project, snapshot: Snapshot) -> str:
    """A unified diff from the snapshot to STATE.md; empty when they say the same."""
    from difflib import unified_diff

    def lines_of(path: str) -> list[str]:
        try:
            with open(project.layout.at(path), encoding="utf-8-sig", errors="replace") as file:
                return file.read().splitlines()
        except FileNotFoundError:
            return []

    return "\n".join(unified_diff(lines_of(snapshot.path), lines_of(STATE), snapshot.path, STATE, lineterm=""))


def restore(project: Project, actor: Actor, snapshot: Snapshot) -> Snapshot | None:
    """Bring back the two typed sections, and return the copy of what they replace. The git facts stay as recorded."""
    layout = project.layout
    with project.writing(touches_tasks=False):
        saved = read_state(layout, snapshot.path)
        if saved is None:
            raise Refused("no-such-snapshot", f"{snapshot.path} is gone.", "`stepwell snapshot list` shows the rest.")
        try:
            present = read_state(layout)
        except BadFile:
            present = None
        copy = snapshots.take(layout, snapshots.RESTORE) if present else None
        base = present or working_memory.with_git_facts(
            project, working_memory.rebuilt_state(project), project.git.status()
        )
        # The digest stays, so the sections count as edited and no handoff that is already here replaces them.
        state = base.replace(next_action=saved.next_action, notes=saved.notes, next_task=saved.next_task, lost="")
        copy = write_state(layout, working_memory.with_cursor(state, load_queue(project))) or copy
    events.record(layout, actor, "snapshot", f"restored {snapshot.name}")
    return copy
