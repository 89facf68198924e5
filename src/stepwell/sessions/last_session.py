"""Telling the next session what an earlier one did, when that one ended or died with no handoff."""

from __future__ import annotations

import os
import time

from stepwell.model.text import counted, some_of
from stepwell.store.layout import LOCAL, is_under
from stepwell.store.state import events, hook_state, paths, sessions
from stepwell.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.model.actor import Actor
    from stepwell.store.project import Project
    from stepwell.store.state.events import LoggedEvent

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


def take_reports(project: Project, actor: Actor) -> None:
    """At a session's start: make the reports that nobody has had this session's. Each is given once."""
    known = _read(project)
    dead = [session for session in _dead_sessions(project, actor) if session not in known]
    if not (dead or actor.session in known or any(entry["text"] and not entry["told"] for entry in known.values())):
        return
    with project.writing(touches_tasks=False):
        entries = _read(project)
        entries.pop(actor.session or "", None)  # it is resumed, so it remembers
        for session in dead:
            entries.setdefault(session, _entry(project, session, "was cut off", [], False))
        _write(project, {key: {**entry, "told": entry["told"] or actor.session} for key, entry in entries.items()})


def reports_for(project: Project, actor: Actor, last_handoff: str) -> list[str]:
    """Newest first. A handoff made since, by anyone here, settles a report."""
    return [
        entry["text"]
        for session, entry in reversed(_read(project).items())
        if entry["text"] and entry["told"] in (None, actor.session) and session != actor.session
        if entry["at"] > last_handoff
    ]


def _dead_sessions(project: Project, actor: Actor) -> list[str]:
    """Sessions whose end no hook saw: the host's process is gone or, where none is known, they have long been idle."""
    rows = sessions.open_among_newest(project, _SESSIONS_CONSIDERED, other_than=actor.session)
    idle_since = time.time() - project.config.claims.lease_minutes * 60
    dead = []
    for row in reversed(rows):
        if (row["process"] or "").isdecimal():
            gone = not _is_running(int(row["process"]))
        else:
            gone = row["started_at"] < idle_since and _last_heard(project, row["id"]) < idle_since
        dead += [row["id"]] if gone else []
    return dead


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
    handed_off = sessions.handed_off_at(project, session)
    deeds = _deeds(events.query(project, session=session, since=handed_off))
    if dirty and (deeds or dirt_is_new):
        deeds.append(f"left {counted(len(dirty), 'file')} uncommitted ({some_of(dirty, 3)})")
    text = f"The last session {ending} with no handoff. It {'; '.join(deeds)}." if deeds else ""
    return {"text": text, "at": clock.as_name(clock.stamp(at or None, precise=True)), "told": None}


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
