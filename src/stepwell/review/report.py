"""What was finished and what waits, read from commits alone, so that every clone gives the same report."""

from __future__ import annotations

from typing import Any

from stepwell.audit.commit_reader import Blobs, files_at
from stepwell.model.errors import BadFile, Refused, WrongUsage
from stepwell.model.note import Note, open_questions
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.review.committed import TaskPages, changed_tasks, tasks_in
from stepwell.review.landed import run_branches
from stepwell.store.layout import NOTES, TASKS
from stepwell.store.project import Project
from stepwell.store.records import note_files
from stepwell.system import clock, trees
from stepwell.system.git import Git

_UNITS = {"h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}
_OPEN = r"^status:[[:space:]]*[\"']?(pending|blocked)"
_HELD_UP = r"^(status:[[:space:]]*[\"']?blocked|halt:)"


class Closed(Record):
    task: Task
    closing: dict[str, Any]


class Report(Record):
    since: str | None  # None for a whole range
    finished: list[Closed]  # oldest first
    landed: list[Closed]  # on a run's branch, and not accepted
    waiting: list[tuple[Task, str]]  # open tasks, and what each waits for
    reopened: list[Task]
    open_tasks: int | None  # None for a range, which is not about the whole project


def start_of(period: str, now: float) -> float:
    """`7d`, `12h`, `2w`, or a date."""
    text = period.strip()
    number, unit = text[:-1].strip(), text[-1:].lower()
    try:
        if unit in _UNITS and number.isdecimal():
            return max(0, now - int(number) * _UNITS[unit])
        return max(0, clock.seconds_of(text))
    except (ValueError, OverflowError):
        hint = "Give a period such as 12h, 7d or 2w, or a date such as 2026-03-01."
        raise WrongUsage(f"`--since {period}` is neither a period nor a date.", hint) from None


def build(project: Project, revisions: str | None, since: float | None) -> Report:
    git = project.git
    old, new = _ends(git, revisions) if revisions else (None, git.head())
    if new is None:
        return Report(since=None, finished=[], landed=[], waiting=[], reopened=[], open_tasks=0)
    if old is None and since:
        old = git.run("rev-list", "-1", "--first-parent", f"--min-age={int(since)}", new, "--")
    before, after = changed_tasks(git, old or trees.empty_tree(git), new)
    finished = [
        Closed(task=task, closing=page.closing)
        for task, page in after.values()
        if task.status == "done" and task.result != "imported" and _is_after(page.closing, since)
        if task.id not in before or before[task.id][0].status != "done" or before[task.id][1].closing != page.closing
    ]
    branches = [] if revisions else run_branches(project)
    waiting = _waiting(git, new)
    return Report(
        since=None if since is None else clock.stamp(since),
        finished=sorted(finished, key=lambda each: str(each.closing.get("at"))),
        landed=[Closed(task=each.task, closing=each.closing) for branch in branches for each in branch.waiting],
        waiting=[(task, why) for task, why in waiting if not revisions or task.id in after],
        reopened=[task for key, (task, _) in after.items() if task.is_open and key in before and before[key][0].result],
        open_tasks=None if revisions else len(_matching(git, new, _OPEN, TASKS)),
    )


def _ends(git: Git, revisions: str) -> tuple[str, str]:
    """As in a pull request, it counts from where the two sides parted. One name alone is the base."""
    base, _, tip = revisions.replace("...", "..").partition("..")
    old, new = (git.resolve(f"{each or 'HEAD'}^{{commit}}") for each in (base, tip))
    if not (old and new):
        message = f"`{revisions}` names no commits in this clone."
        raise Refused("no-such-range", message, "Give a range such as origin/main..HEAD.")
    return git.ask("merge-base", old, new) or trees.empty_tree(git), new


def _is_after(closing: dict[str, Any], since: float | None) -> bool:
    try:
        return since is None or clock.seconds_of(str(closing.get("at"))) >= since
    except (ValueError, OverflowError):
        return True  # the commits say that it was closed in the period


def _waiting(git: Git, commit: str) -> list[tuple[Task, str]]:
    blobs, questions = Blobs(git), _questions(git, commit)
    held_up, named = _matching(git, commit, _HELD_UP, TASKS), tuple(f"{TASKS}/{task_id}" for task_id in questions)
    present = files_at(git, commit, TASKS) if held_up or named else {}
    pages: TaskPages = tasks_in(blobs, {p: blob for p, blob in present.items() if p in held_up or p.startswith(named)})
    found = []
    for task in (task for task, _ in pages.values() if task.is_open):
        if task.id in questions:
            found.append((task, f"asks: {questions[task.id]}"))
        elif task.status == "blocked":
            found.append((task, f"blocked: {task.reason or 'no reason given'}"))
        elif task.halt:
            found.append((task, f"needs a person before it starts: {task.halt}"))
    return found


def _questions(git: Git, commit: str) -> dict[str, str]:
    folders = {path.rpartition("/")[0] for path in _matching(git, commit, "^kind: question", NOTES)}
    present = files_at(git, commit, NOTES) if folders else {}
    wanted = {path: blob for path, blob in sorted(present.items()) if path.rpartition("/")[0] in folders}
    blobs = Blobs(git)
    blobs.fetch(wanted.values())
    by_task: dict[str, list[Note]] = {}
    for path, blob in wanted.items():
        try:
            note = note_files.parse_note(blobs.text(blob), path)
        except BadFile:
            continue  # `validate` names it
        by_task.setdefault(str(note.task), []).append(note)
    return {task_id: asked[-1].text for task_id, notes in by_task.items() if (asked := open_questions(notes))}


def _matching(git: Git, commit: str, pattern: str, folder: str) -> set[str]:
    """So that ten thousand tasks need not be parsed to find three."""
    found = git.ask("grep", "-z", "-l", "-i", "-E", "--no-color", "-e", pattern, commit, "--", folder) or ""
    return {name.partition(":")[2] for name in found.split("\0") if name}
