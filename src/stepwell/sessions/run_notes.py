"""A session's folder of notes: created at its start, kept current, and copied into its handoff."""

from __future__ import annotations

import os

from stepwell.model.note import LEARNING
from stepwell.model.text import clip
from stepwell.store.layout import JOURNAL, RECORDS, is_under
from stepwell.store.state import events, hook_state, run_folders, sessions
from stepwell.system import clock, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.store.project import Project

_LISTED = 200


def open_folder(project: Project, actor: Actor, session: str, host: str) -> None:
    facts = _facts(project, actor, session, {"host": host, "started_at": None, "ended_at": None})
    run_folders.lay_out(project.layout, session, facts)
    run_folders.prune(project.layout)


def update_facts(project: Project, actor: Actor, session: str) -> None:
    stored = sessions.read(project, session)
    if not (stored and os.path.isdir(project.layout.at(run_folders.folder_of(session)))):
        return
    logged = events.query(project, session=session)
    commits, committed = _commits_since(project, stored["started_at"])
    edited = (path for each in logged if not each.details.get("failed") for path in each.details.get("paths", ()))
    facts = _facts(project, actor, session, stored)
    worked_on = [each.task for each in logged if each.kind in ("claim", "tool") and each.task]
    facts["task"] = facts["task"] or (worked_on[-1] if worked_on else None)
    facts["files_changed"] = sorted(path for path in {*edited, *committed} if not is_under(path, RECORDS))[:_LISTED]
    facts["commits"] = commits
    run_folders.write_facts(project.layout, session, facts)


def keep(project: Project, actor: Actor, entry: str) -> None:
    """Copy what this session wrote into a journal entry. Call it before the handoff's own file is written."""
    session = actor.session or (_newest_session(project) if actor.in_agent else None)
    if session is None:
        return
    update_facts(project, actor, session)
    for path in run_folders.written_files(project.layout, session):
        with open(path, "rb") as file:
            files.write(project.layout.at(f"{JOURNAL}/{entry}/{os.path.basename(path)}"), file.read())
    _keep_lessons(project, actor, session)


def _keep_lessons(project: Project, actor: Actor, session: str) -> None:
    """Each is kept once, so that one which a person removed does not come back with the next handoff."""
    from stepwell.core import notes, subjects

    kept = {each.details.get("lesson") for each in events.query(project, session=session, kind="note")}
    for text in dict.fromkeys(run_folders.learnings(project.layout, session)):
        if (digest := subjects.digest(text)) not in kept:
            notes.add(project, actor, None, clip(text, notes.MAX_CHARACTERS), kind=LEARNING)
            summary = f"took a lesson from {run_folders.METADATA}"
            events.record(project.layout, actor.replace(session=session), "note", summary, lesson=digest)


def _facts(project: Project, actor: Actor, session: str, row: dict[str, float | str | None]) -> dict[str, object]:
    guard = hook_state.read_guard(project.layout)
    started, ended = row["started_at"], row["ended_at"]
    return {
        "session": session,
        "host": row["host"],
        "role": actor.role,
        "task": guard.task if guard and guard.owner == actor.owner else None,
        "started": clock.stamp(float(started) if started else None),
        "updated": clock.stamp(),
        "ended": clock.stamp(float(ended)) if ended else None,
        "files_changed": [],
        "commits": [],
    }


def _commits_since(project: Project, started: float) -> tuple[list[str], list[str]]:
    """The commits that were made in this worktree since then and still stand, and their files."""
    git = project.git
    moves = git.ask("log", "--walk-reflogs", f"-{_LISTED}", "--format=%H %ct %gs") or ""
    entries = (line.split(" ", 2) for line in moves.splitlines())
    made = {commit for commit, at, action in entries if action.startswith("commit") and int(at) >= int(started)}
    if not made:
        return [], []
    standing = git.run("rev-list", "--reverse", f"--max-age={int(started)}", "HEAD", "--").split()
    commits = [commit for commit in standing if commit in made]
    options = ("--stdin", "-r", "-z", "--root", "--no-commit-id", "--name-only")
    return [commit[:12] for commit in commits], git.fields("diff-tree", *options, feed="\n".join(commits) + "\n")


def _newest_session(project: Project) -> str | None:
    """For hosts that tell their hooks the session's id, but not their shell."""
    return sessions.newest_open(project)
