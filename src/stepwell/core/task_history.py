"""A task's timeline and change log. They are computed from its file, git and the journal, which every clone has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from stepwell.core.content import read_content, split_changes
from stepwell.core.queue import load_queue
from stepwell.model.commit_message import TASK_TRAILER
from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import clip, one_line
from stepwell.store.layout import JOURNAL, RECORDS, is_under
from stepwell.store.project import Project
from stepwell.store.records import journal
from stepwell.store.records.task_files import read_page
from stepwell.store.state import claims, events, hook_state, run_results
from stepwell.system import clock, files

_DAY = 24 * 3600
_QUOTING = {"asks": "it asks a question", "sent back twice by the reviewer": "the reviewer sent it back twice"}


class Moment(Record):
    at: str
    kind: str
    summary: str
    by: str | None = None


class FileChange(Record):
    path: str
    added: int | None = None  # lines; None for a binary or uncommitted file
    removed: int | None = None


class Change(Record):
    commit: str | None  # None: not committed yet
    at: str | None = None
    author: str | None = None
    subject: str
    files: list[FileChange]


def start_time(project: Project, task: Task) -> dict[str, str]:
    """For `closed`: the one moment of a task that neither git nor its file would otherwise hold."""
    started = claims.started_at(project, task.id)
    return {"started": clock.stamp(started, precise=True)} if started else {}


def commits_of(project: Project, task: Task, *, whole_history: bool = True) -> list[Change]:
    """Oldest first: those with the task's trailer, and the one that closed it, whose trailer a squash may have lost."""
    git = project.git
    if not git.head():
        return []
    since = [] if whole_history or not task.created else [f"--max-age={int(clock.seconds_of(task.created)) - _DAY}"]
    hashes = git.run("rev-list", *_own_commits(task), *since, "HEAD", "--").split()
    if closed_at := _closing(project, task).get("at"):
        hashes = _closing_commits(project, task, str(closed_at), hashes, since) + hashes
    return _described(project, list(dict.fromkeys(hashes)))


def _closing_commits(project: Project, task: Task, closed_at: str, own: list[str], since: list[str]) -> list[str]:
    """Git reads the whole list of tasks for each commit that it searches, so the likeliest are searched first."""
    log = ("log", "--no-walk", "--stdin", "--format=%H", f"-S{closed_at}")
    paths = (f":(glob){RECORDS}/tasks/{task.id}*", f":(literal){task.path}")

    def among(commits: list[str]) -> list[str]:
        return project.git.run(*log, "--", *paths, feed="\n".join(commits) + "\n").split() if commits else []

    if found := among(own):
        return found
    dated = map(str.split, project.git.run("rev-list", "--timestamp", "--no-merges", *since, "HEAD", "--").splitlines())
    moment = _moment(closed_at, "", "", None)
    closed = clock.seconds_of(moment.at) if moment else 0
    nearest = [commit for _, commit in sorted(dated, key=lambda each: abs(int(each[0]) - closed))]
    searched = 0
    while not found and searched < len(nearest):
        found, searched = among(nearest[searched : searched * 4 + 32]), searched * 4 + 32
    return found


def uncommitted_work(project: Project, task: Task) -> list[Change]:
    guard, baseline = hook_state.read_guard(project.layout), claims.read_baseline(project, task.id)
    if baseline is None:
        return []
    in_progress = guard and guard.task == task.id
    own = split_changes(read_content(project), baseline, [])[0] if in_progress else baseline.own_files
    return [Change(commit=None, subject="Not committed", files=[FileChange(path=path) for path in own])] if own else []


def work_of_a_run(project: Project, task: Task) -> list[Change]:
    """What a run has landed or parked, which this branch does not have yet."""
    result = run_results.read(project, task.id) if task.is_open else None
    if not (result and result.state in ("landed", "parked") and result.commit):
        return _done_elsewhere(project, task)
    where = f"landed on {result.run_branch}" if result.state == "landed" else f"parked on {result.branch}"
    found = _described(project, [result.commit], "--ignore-missing")
    return [change.replace(subject=f"{change.subject} ({where})") for change in found]


def _done_elsewhere(project: Project, task: Task) -> list[Change]:
    """As by a worker on another machine, of which this clone has only the commits."""
    if not (branch := load_queue(project).done_elsewhere.get(task.id)):
        return []
    hashes = project.git.run("rev-list", *_own_commits(task), f"HEAD..{branch}", "--").split()
    return [change.replace(subject=f"{change.subject} (on {branch})") for change in _described(project, hashes)]


def _own_commits(task: Task) -> tuple[str, str]:
    return "--extended-regexp", f"--grep=^[[:space:]]*{TASK_TRAILER}: {task.id.replace('.', '[.]')}[[:space:]]*$"


def end_of_a_run(project: Project, task: Task) -> list[Moment]:
    """Without it, a task that was parked after its attempt had closed would seem to be done."""
    result = run_results.read(project, task.id)
    if not (result and result.state in ("landed", "parked")):
        return []
    why = one_line(without_agents_words(result.reason))
    summary = f"landed on {result.run_branch}" if result.state == "landed" else f"parked: {why}"
    return [Moment(at=result.at, kind="transition", summary=summary)]


def without_agents_words(reason: str) -> str:
    """Why a task is parked, less any question or review that it quotes. The board gives this out with no secret."""
    reason = reason.partition("\nBefore that: ")[0]
    return _QUOTING.get(reason.partition(": ")[0], reason)


def happenings(project: Project, task_id: str | None = None) -> list[events.LoggedEvent]:
    """The logged events that belong in a timeline: one task's, or everyone's."""
    return events.query(project, task=task_id, other_than=("tool", "commit", "handoff"))


def recorded_moments(task: Task, closed: dict[str, Any], logged: list[events.LoggedEvent]) -> list[Moment]:
    """The event log has the detail, while it lasts. The task's file fills in what the log does not hold."""
    moments = [
        Moment(at=clock.stamp(event.at, precise=True), kind=event.kind, summary=event.summary, by=event.owner)
        for event in logged
    ]
    seen = {_gist(moment) for moment in moments}
    moments += [moment for moment in _from_file(task, closed) if _gist(moment) not in seen]
    return sorted(moments, key=lambda moment: moment.at)


def timeline(project: Project, task: Task, commits: list[Change]) -> list[Moment]:
    moments = [
        *recorded_moments(task, _closing(project, task), happenings(project, task.id)),
        *_handoffs(project, task),
        *end_of_a_run(project, task),
        *(
            Moment(at=each.at, kind="commit", summary=f"committed {each.commit[:7]} {each.subject}", by=each.author)
            for each in commits
            if each.commit and each.at
        ),
    ]
    # Git's times are whole seconds, so a commit goes after whatever else happened in its second.
    return sorted(moments, key=lambda moment: moment.at)


def timeline_text(moments: list[Moment]) -> str:
    rows = []
    for moment in moments:
        summary = f"refused: {moment.summary}" if moment.kind == "refusal" else moment.summary
        rows.append(f"- {moment.at[:19].replace('T', ' ')} UTC  {clip(one_line(summary), 200)}")
    return "\n".join(rows) or "Nothing has happened yet."


def changes_text(changes: list[Change]) -> str:
    rows = []
    for change in changes:
        rows.append(f"- {change.commit[:7]} {change.subject}" if change.commit else f"- {change.subject}")
        for file in change.files:
            rows.append(
                f"  - {one_line(file.path)}" + ("" if file.added is None else f" (+{file.added} -{file.removed})")
            )
    return "\n".join(rows) or "Nothing has changed yet."


def _described(project: Project, hashes: list[str], *more: str) -> list[Change]:
    if not hashes:
        return []
    options = (*more, "--no-walk=sorted", "--no-renames", "--root", "--numstat", "-z", "--stdin")
    log = project.git.run("log", *options, "--format=%x00%x00%H %at %an%n%s", feed="\n".join(hashes) + "\n")
    changes: list[Change] = []
    starts_commit = False
    for field in log.split("\0"):
        if not field.strip("\n"):
            starts_commit = True
        elif starts_commit:
            head, _, subject = field.partition("\n")
            commit, seconds, author = head.split(" ", 2)
            changes.append(
                Change(commit=commit, at=clock.stamp(int(seconds)), author=author, subject=subject, files=[])
            )
            starts_commit = False
        else:
            added, removed, path = field.lstrip("\n").split("\t", 2)
            if not is_under(path, RECORDS):
                lines = {} if added == "-" else {"added": int(added), "removed": int(removed)}
                changes[-1].files.append(FileChange(path=path, **lines))
    return changes[::-1]


def _closing(project: Project, task: Task) -> dict[str, Any]:
    return read_page(project.layout, task.path).closing if task.result else {}


def _from_file(task: Task, closed: dict[str, Any]) -> Iterator[Moment]:
    by = str(closed["by"]) if closed.get("by") else None
    facts = [
        (task.created, "transition", f"added: {task.title}", None),
        (closed.get("started"), "transition", "started", by),
    ]
    for approval in _entries(closed, "approvals"):
        facts.append((approval.get("at"), "approval", f"approved: {approval.get('gate')}", approval.get("by")))
    for check in _entries(closed, "checks"):
        facts.append((closed.get("at"), "check", f"{check.get('name')}: {check.get('result')}", by))
    facts.append((closed.get("at"), "transition", f"done ({task.result})", by))
    for at, kind, summary, who in facts:
        if moment := _moment(at, kind, summary, who):
            yield moment


def _handoffs(project: Project, task: Task) -> Iterator[Moment]:
    for name in journal.handoff_names(project.layout, after=clock.as_name(task.created)):
        try:
            if task.id not in files.read_text(project.layout.at(f"{JOURNAL}/{name}/HANDOFF.md")):
                continue
            handoff = journal.read_handoff(project.layout, name)
        except BadFile:
            continue  # `validate` reports it
        if any(str(each.get("id")) == task.id for each in handoff.in_flight) and (
            moment := _moment(handoff.at, "handoff", f"handed off: {handoff.summary}", handoff.author)
        ):
            yield moment


def _entries(closed: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = closed.get(key)
    return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []


def _moment(at: object, kind: str, summary: str, by: str | None) -> Moment | None:
    try:
        return Moment(
            at=clock.stamp(clock.seconds_of(str(at)), precise="." in str(at)), kind=kind, summary=summary, by=by
        )
    except (ValueError, OverflowError):
        return None


def _gist(moment: Moment) -> tuple[str, str]:
    """What the log and the file both call one happening."""
    return moment.kind, moment.summary if moment.kind == "check" else moment.summary.partition(":")[0]
