"""Telling the next session what an earlier one did, when that one ended or died with no handoff."""

from __future__ import annotations

import os
import time

from stepwell.core.working_memory import dirty_files
from stepwell.model.errors import BadFile
from stepwell.model.text import counted, some_of
from stepwell.store.layout import LOCAL, is_under
from stepwell.store.state import events, hook_state, paths, sessions
from stepwell.store.state.state_md import read_state
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from stepwell.model.actor import Actor
    from stepwell.store.project import Project
    from stepwell.store.state.events import LoggedEvent
    from stepwell.system.git import Status

    Entry = dict[str, Any]  # `text` (empty: nothing to report), `at`, and `told`, the session that got the report

_SESSIONS_CONSIDERED = 10
_ENTRIES_KEPT = 30  # more than those, so that none is forgotten and reported again


def note_end(project: Project, session: str, *, dirty: list[str], dirt_is_new: bool) -> None:
    """Write down what a session did since its last handoff. `dirty` are the uncommitted files that it leaves."""
    with project.writing(touches_tasks=False):
        entries = _read(project)
        entries.pop(session, None)
        entries[session] = _entry(project, session, "ended", dirty, dirt_is_new)
        _write(project, entries)


def is_unrecorded(project: Project, dirty: list[str]) -> bool:
    """Whether STATE.md knows nothing of these uncommitted files."""
    try:
        state = read_state(project.layout)
    except BadFile:
        state = None
    return not state or state.uncommitted != counted(len(dirty), "file")


def take_reports(project: Project, actor: Actor, git_status: Callable[[], Status]) -> None:
    """At a session's start: make the reports that nobody has had this session's. Each is given once."""
    known = _read(project)
    dead = _unreported(project, actor, known)
    if not (dead or actor.session in known or any(entry["text"] and not entry["told"] for entry in known.values())):
        return
    with project.writing(touches_tasks=False):
        entries = _read(project)
        entries.pop(actor.session or "", None)  # it is resumed, so it remembers
        for session, ending in dead.items():
            dirty = _unnamed_changes(project, session, git_status) if session == next(reversed(dead)) else []
            entries.setdefault(session, _entry(project, session, ending, dirty, is_unrecorded(project, dirty)))
        _write(project, {key: {**entry, "told": entry["told"] or actor.session} for key, entry in entries.items()})


def reports_for(project: Project, actor: Actor, last_handoff: str) -> list[str]:
    """Newest first. A handoff made since, by anyone here, settles a report."""
    return [
        entry["text"]
        for session, entry in reversed(_read(project).items())
        if entry["text"] and entry["told"] in (None, actor.session) and session != actor.session
        if entry["at"] > last_handoff
    ]


def _unreported(project: Project, actor: Actor, known: dict[str, Entry]) -> dict[str, str]:
    """How each session ended whose hook wrote no report: it was killed first, or never fired."""
    idle_since = time.time() - project.config.claims.lease_minutes * 60
    endings = {}
    for row in reversed(sessions.newest(project, _SESSIONS_CONSIDERED, other_than=actor.session)):
        if row["id"] in known:
            continue
        has_process = (row["process"] or "").isdecimal()
        if has_process and not row["ended_at"] and _is_running(int(row["process"])):
            continue
        last = next(iter(events.query(project, session=row["id"], limit=1)), None)
        if row["ended_at"] or (last and last.kind == "session" and last.summary.startswith("ended")):
            endings[row["id"]] = "ended"
        elif has_process or max(row["started_at"], last.at if last else 0) < idle_since:
            endings[row["id"]] = "was cut off"
    return endings


def _unnamed_changes(project: Project, session: str, git_status: Callable[[], Status]) -> list[str]:
    """Shell commands name no files, so the uncommitted ones are put down to the last session, if it used a tool."""
    actions = [event for event in _since(project, session) if event.kind == "tool"]
    dirty = dirty_files(git_status()) if actions else []
    named = {path for event in actions for path in event.details.get("paths") or ()}
    return [] if named.issuperset(dirty) else dirty


def _is_running(pid: int) -> bool:
    try:
        os.getpgid(pid)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def _last_heard(project: Project, session: str) -> float:
    return max((event.at for event in events.query(project, session=session, limit=1)), default=0)


def _entry(project: Project, session: str, ending: str, dirty: list[str], dirt_is_new: bool) -> Entry:
    at = _last_heard(project, session)
    deeds = _deeds(_since(project, session))
    if dirty and (deeds or dirt_is_new):
        deeds.append(f"left {counted(len(dirty), 'file')} uncommitted ({some_of(dirty, 3)})")
    text = f"The last session {ending} with no handoff. It {'; '.join(deeds)}." if deeds else ""
    return {"text": text, "at": clock.as_name(clock.stamp(at or None, precise=True)), "told": None}


def _since(project: Project, session: str) -> list[LoggedEvent]:
    """What it logged after its last handoff. A session that began before `init` has that only in the log."""
    since = sessions.handed_off_at(project, session)
    if since is None:
        since = next((event.at for event in events.query(project, session=session, kind="handoff", limit=1)), None)
    return events.query(project, session=session, since=since)


def _deeds(logged: list[LoggedEvent]) -> list[str]:
    """What changed the project. A session that only read, asked or added tasks has nothing to hand off."""
    last_moves: dict[str, str] = {}
    edited: dict[str, None] = {}
    for event in logged:
        verb = event.summary.partition(" ")[0].rstrip(":")
        if event.kind == "transition" and event.task and verb in ("started", "done", "blocked", "dropped"):
            last_moves[event.task] = "closed" if verb == "done" else verb
        elif event.kind == "tool" and not event.details.get("failed"):
            edited |= dict.fromkeys(path for path in event.details.get("paths") or () if not is_under(path, LOCAL))
    deeds = []
    for verb in ("closed", "blocked", "dropped", "started"):
        if tasks := [task for task, move in last_moves.items() if move == verb]:
            deeds.append(f"{verb} {some_of(tasks, 3)}")
    if edited:
        deeds.append(f"edited {some_of(list(edited), 3)}")
    if commits := sum(event.kind == "commit" for event in logged):
        deeds.append(f"made {counted(commits, 'commit')}")
    checks = [event.summary for event in logged if event.kind == "check"]
    return [*deeds, f"last ran {checks[-1]}"] if deeds and checks else deeds


def _read(project: Project) -> dict[str, Entry]:
    return hook_state.read_json(paths.last_sessions(project.layout)) or {}


def _write(project: Project, entries: dict[str, Entry]) -> None:
    hook_state.write_json(paths.last_sessions(project.layout), dict(list(entries.items())[-_ENTRIES_KEPT:]))
