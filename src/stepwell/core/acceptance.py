"""Acceptance commands: a task's own checks. Anybody may add one, and only a person lets one go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stepwell.core import approvals
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.closing import entries
from stepwell.model.config import Check
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.model.text import did_you_mean, one_line
from stepwell.store.layout import CONFIG
from stepwell.store.project import Project
from stepwell.store.records import history, task_files
from stepwell.store.records.acceptance_fields import (
    AUTHORS,
    COMMANDS,
    Entry,
    commands_in,
    entries_in,
    readable_commands,
    removed_in,
)
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import claims, owed_commands
from stepwell.system import clock

REMOVAL = "changed-acceptance"
_DAY = 24 * 3600


def named(commands: Sequence[str]) -> dict[str, str]:
    return {f"accept-{number}": command for number, command in enumerate(commands, 1)}


def checks_of(project: Project, task: Task) -> list[Check]:
    """Those in its file now, and any that `task` had when it was read and that no person has let go since."""
    page = _page(project, task)
    present, removed = commands_in(page), removed_in(page)
    commands = [*present, *(each for each in task.acceptance_commands if each not in present and each not in removed)]
    timeout = project.config.longest_timeout
    return [Check(name=name, command=command, timeout=timeout) for name, command in named(commands).items()]


def select(project: Project, name: str | None) -> list[Check]:
    """What `check` runs: the project's checks and those of the task in progress, or the one that has this name."""
    project.require_config()
    task, known = load_queue(project).active, list(project.config.checks)
    if task and name not in [check.name for check in known]:
        known += checks_of(project, task)
        remember(project, task)
    if name and name not in (names := [check.name for check in known]):
        hint = f"Checks are listed under [checks] in {CONFIG}."
        hint += "" if task else " A task's acceptance commands can be run once it is started."
        raise Refused("no-such-check", f"There is no check `{name}`.{did_you_mean(name, names)}", hint)
    return [check for check in known if name in (None, check.name)]


def proving(checks: list[Check], baseline: Baseline) -> list[Check]:
    """The acceptance commands among `checks` that were there before the start. A later one proves nothing."""
    return [check for check in checks if is_acceptance(check) and check.command in baseline.acceptance_commands]


def is_acceptance(check: Check) -> bool:
    return check.name.startswith("accept-") and check.name.removeprefix("accept-").isdigit()


def remember(project: Project, task: Task, *, with_history: bool = False) -> None:
    """From now on, this worktree notices when one of the task's commands goes from its file."""
    owe(project, task, ever_committed(project, task) if with_history else [])


def owe(project: Project, task: Task, earlier: list[str]) -> None:
    """As `remember`, for a caller that has read the history."""
    if commands := [*task.acceptance_commands, *earlier]:
        with project.writing(touches_tasks=False):
            owed_commands.add(project, task.id, commands)


def missing(project: Project, task: Task) -> list[str]:
    """The commands that the task had, that its file no longer has, and that no person has let go."""
    present = commands_in(_page(project, task))
    gone = [command for command in owed_commands.of_task(project, task.id) if command not in present]
    # A removal that was made in another clone arrives in a commit.
    baseline = claims.read_baseline(project, task.id) if gone else None
    committed = gone and history.page_at(project.git, (baseline and baseline.head) or "HEAD", task.path)
    return [command for command in gone if not (committed and command in removed_in(committed))]


def removal_gate(task: Task, gone: Sequence[str], kept: Sequence[str]) -> Gate:
    return Gate(
        kind=REMOVAL,
        target=task.id,
        subject=approvals.digest(*sorted(gone), "", *sorted(kept)),
        context=f"Task {task.ref} had to pass {_listed(gone)}. It would be held to {_listed(kept) or 'none'} instead.",
        question=f"Let task {task.ref} go without {_listed(gone)}?",
        recommendation="Approve if you made this change, or the command was wrong. Reject if it is merely red.",
    )


def require_removable(project: Project, actor: Actor, task: Task, gone: Sequence[str], kept: Sequence[str]) -> str:
    """The person who lets these commands go. Call it outside `writing()`."""
    if actor.in_agent and gone:
        return approvals.require(project, actor, removal_gate(task, gone, kept)).by or ""
    return project.git.author() if gone else ""


def drop_gate(project: Project, task: Task) -> Gate | None:
    """Dropping a task and adding it afresh must not be an agent's way round its commands."""
    remember(project, task, with_history=True)
    if not (commands := [*_commands_of(project, task), *missing(project, task)]):
        return None
    return Gate(
        kind="drop",
        target=task.id,
        subject=approvals.digest(*commands),
        context=f"Task {task.ref} ({task.title}) has to pass {_listed(commands)}.",
        question=f"May the agent drop task {task.ref}?",
        recommendation="Approve only if the task is no longer wanted.",
    )


def require_droppable(project: Project, actor: Actor, task: Task) -> None:
    """Call it outside `writing()`."""
    if actor.in_agent and task.is_open and (gate := drop_gate(project, task)):
        approvals.require(project, actor, gate)


def chosen(project: Project, task: Task, names: Sequence[str]) -> list[str]:
    """The commands that are given by name, by number or in full."""
    present, gone = named(_commands_of(project, task)), missing(project, task)
    known = {each: each for each in (*present.values(), *gone)} | present
    found = []
    for name in map(str.strip, names):
        if (command := known.get(name) or present.get(f"accept-{name}")) is None:
            has = ", ".join(f"{each} (`{command}`)" for each, command in present.items()) or "none"
            raise WrongUsage(f"Task {task.ref} has no acceptance command `{name}`.", f"It has {has}.")
        found.append(command)
    return found


def signature(project: Project, actor: Actor) -> Entry:
    return {"by": project.git.author(), **({"session": actor.session or actor.owner} if actor.in_agent else {})}


def changed_fields(
    page: Page | None, *, added: Sequence[str] = (), author: Entry | None = None, gone: Sequence[str] = (), by: str = ""
) -> dict[str, Any]:
    """The keys to set in a task's file. `author` wrote `added`, and the person `by` let `gone` go."""
    if not (added or gone):
        return {}
    if not all(map(str.strip, added)):
        raise WrongUsage("An acceptance command is empty.", "`stepwell edit ID --remove-check accept-1` removes one.")
    present, authors = (commands_in(page), entries_in(page)) if page else ([], {})
    commands = list(dict.fromkeys([*(each for each in present if each not in gone), *map(str.strip, added)]))
    authors |= {each: {"command": each, **authors.get(each, {}), "removed_by": by} for each in gone}
    authors |= {each: {"command": each, **(author or {})} for each in commands if each not in present or each in gone}
    return {**({COMMANDS: commands or None} if commands != present else {}), AUTHORS: list(authors.values()) or None}


def settle(project: Project, task: Task, gone: Sequence[str] = ()) -> None:
    """Call it once the fields of `changed_fields` are written, with the task as it now is."""
    with project.writing(touches_tasks=False):
        owed_commands.remove(project, task.id, gone)
        remember(project, task)


def hand_over(project: Project, task: Task, heir: Task) -> tuple[Task, Task]:
    """Move a task's commands, with their authors, to another task. It needs no approval, because none is lost."""
    page = _page(project, task)
    commands, authors = [*commands_in(page), *missing(project, task)], entries_in(page)
    if not commands:
        return task, heir
    own = _page(project, heir)
    entries = {each: authors[each] for each in commands if each in authors} | entries_in(own)
    inherited = {COMMANDS: list(dict.fromkeys([*commands_in(own), *commands])), AUTHORS: [*entries.values()] or None}
    heir = task_files.update(project.layout, heir, inherited)
    task = task_files.update(project.layout, task, changed_fields(page, gone=commands, by=f"moved to {heir.id}"))
    settle(project, task, commands)
    settle(project, heir)
    return task, heir


def as_records(project: Project, actor: Actor, task: Task, baseline: Baseline) -> list[dict[str, object]]:
    """Each command as the task's closing keeps it: who wrote it, and whether that was whoever did the work."""
    if not (commands := _commands_of(project, task)):
        return []
    authors, held = entries_in(_page(project, task)), claims.all_claims(project).get(task.id)
    workers = {actor.session, actor.owner, held and held.owner, held and held.taken_from} - {None}
    return [
        {
            "name": name,
            "command": command,
            "by": authors.get(command, {}).get("by"),
            "same_session": authors.get(command, {}).get("session") in workers,
            "before_start": command in baseline.acceptance_commands,
        }
        for name, command in named(commands).items()
    ]


def remarks(closing: dict[str, Any]) -> list[str]:
    """What a reviewer should know about the commands in a closing."""
    found = []
    for each in entries(closing, "acceptance"):
        doubts = [
            *(["written by the session that did the work"] if each.get("same_session") else []),
            *([] if each.get("before_start") else ["added after the start, so it proves nothing"]),
        ]
        if doubts:
            found.append(f"{each.get('name')} (`{one_line(str(each.get('command')))}`) was {' and '.join(doubts)}.")
    removals = (each for each in entries(closing, "approvals") if each.get("gate") == REMOVAL)
    return found + [f"An acceptance command was changed or removed, as {each.get('by')} approved." for each in removals]


def _commands_of(project: Project, task: Task) -> list[str]:
    return [check.command for check in checks_of(project, task)]


def ever_committed(project: Project, task: Task) -> list[str]:
    """So that an edit by hand is noticed although it came before the start, and was committed."""
    since = [f"--max-age={max(0, int(clock.seconds_of(task.created)) - _DAY)}"] if task.created else []
    commits = history.commits_of(project.git, task.path, *since)
    pages = (history.page_at(project.git, commit, task.path) for commit in commits)
    return [command for page in pages if page for command in readable_commands(page)]


def _page(project: Project, task: Task) -> Page:
    return task_files.read_page(project.layout, task.path)


def _listed(commands: Sequence[str]) -> str:
    return ", ".join(f"`{command}`" for command in commands)
