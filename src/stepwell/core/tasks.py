"""Adding tasks and changing their records."""

from __future__ import annotations

import secrets
import string
from collections.abc import Mapping, Sequence
from typing import Any

from stepwell.core import acceptance, approvals, claiming
from stepwell.core.closing.request import require_type
from stepwell.core.queue import load_queue
from stepwell.core.remote_closings import remote_closings
from stepwell.core.workflows import flows
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.queue import Queue
from stepwell.model.task import Task, is_number, step_key
from stepwell.model.text import one_line
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.records.acceptance_fields import COMMANDS
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_fields import BINDING_KEYS
from stepwell.store.state import claims, closings, events, owed_commands, parked
from stepwell.system import clock, files

MAX_TITLE = 500
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"  # no vowels, so that an id is never a word


def add(project: Project, actor: Actor, title: str, fields: Mapping[str, Any], body: str = "") -> Task:
    """`fields` are frontmatter keys, and `phase` for the next step number in that phase."""
    with project.writing():
        queue = load_queue(project)
        values: dict[str, Any] = {"id": new_id(queue), "title": "", "status": "pending"}
        _require_workflow(project, fields)
        require_type(project.config, fields.get("type"))
        values |= _checked(queue, {**fields, "title": title})
        if commands := values.pop(COMMANDS, None):
            values |= acceptance.changed_fields(None, added=commands, author=acceptance.signature(project, actor))
        path, text = task_files.new_task_text({**values, "created": clock.stamp(precise=True)}, body)
        task = task_files.task_of(Page(text, path))
        files.write(project.layout.at(path), text)
        acceptance.settle(project, task)
    events.record(project.layout, actor, "transition", f"added: {task.title}", task=task.id)
    return task


def edit(
    project: Project,
    actor: Actor,
    ref: str,
    fields: Mapping[str, Any],
    *,
    body: str | None = None,
    removed_checks: Sequence[str] = (),
) -> Task:
    """A field that is None is removed. Acceptance commands are appended, and go only if they are named."""
    require_type(project.config, fields.get("type"))
    added, gone, remover = fields.get(COMMANDS, ()), [], ""
    if removed_checks:
        task = load_queue(project).find(ref)
        gone = acceptance.chosen(project, task, removed_checks)
        kept = [*(command for command in task.acceptance_commands if command not in gone), *added]
        remover = acceptance.require_removable(project, actor, task, gone, kept)
    with project.writing():
        queue = load_queue(project)
        task = queue.find(ref)
        keep_obligations(actor, task, fields)
        _require_workflow(project, fields)
        changes = _checked(queue, fields, task)
        if {"after", "step"} & changes.keys():
            draft = task.replace(after=changes.get("after", task.after), step=changes.get("step", task.step))
            if circle := queue.with_task(draft).cycle_from([task.id]):
                message = f"That would make the dependencies circular: {' -> '.join(circle)}."
                raise Refused("cycle", message, "Remove one of them first: `stepwell edit ID --no-after`.")
        if added or gone:
            page, author = task_files.read_page(project.layout, task.path), acceptance.signature(project, actor)
            changes.pop(COMMANDS, None)
            changes |= acceptance.changed_fields(page, added=added, author=author, gone=gone, by=remover)
        task = task_files.update(project.layout, task, changes, body)
        acceptance.settle(project, task, gone)
    edited = [*changes, *([] if body is None else ["body"])]
    events.record(project.layout, actor, "transition", f"edited: {', '.join(edited)}", task=task.id)
    return task


def block(project: Project, actor: Actor, ref: str | None, reason: str, *, take_over: bool = False) -> Task:
    if not reason.strip():
        raise WrongUsage("The reason is empty.", "Say what the task waits for.")
    return set_aside(project, actor, ref, "blocked", reason, take_over)


def drop(project: Project, actor: Actor, ref: str, reason: str = "", *, take_over: bool = False) -> Task:
    acceptance.require_droppable(project, actor, load_queue(project).find(ref))
    return set_aside(project, actor, ref, "dropped", reason, take_over)


def reopen(project: Project, actor: Actor, ref: str) -> Task:
    """Make a task pending again, whether it was done, dropped, blocked, parked or done on another branch."""
    with project.writing():
        task = load_queue(project).find(ref)
        closings.delete_of_task(project, task.id)
        for closing in remote_closings(project):
            if closing["task"] == task.id:
                closings.dismiss(project, task.id, closing["at"])
        parked.unpark(project, task.id)
        if task.status != "pending":
            task = task_files.update(project.layout, task, {"status": "pending", "reason": None, "closed": None})
    events.record(project.layout, actor, "transition", "reopened", task=task.id)
    return task


def checked_title(text: str) -> str:
    title = one_line(text)
    if not 0 < len(title) <= MAX_TITLE:
        hint = "Put details in the body." if title else "Say in a few words what is to be done."
        raise WrongUsage(f"A title must have 1 to {MAX_TITLE} characters.", hint)
    return title


def new_id(queue: Queue) -> str:
    while True:
        task_id = secrets.choice(_ID_LETTERS) + "".join(secrets.choice(_ID_LETTERS + string.digits) for _ in range(5))
        if task_id not in queue.by_id:
            return task_id


def next_step(queue: Queue, phase: str) -> str:
    steps = queue.steps_of(phase)
    return f"{phase}.{step_key(steps[-1].ref)[2] + 1 if steps else 1}"


def set_aside(project: Project, actor: Actor, ref: str | None, status: str, reason: str, take_over: bool) -> Task:
    with project.writing():
        queue = load_queue(project)
        task = claiming.named_or_active(queue, ref)
        if task.status == "done" or (task.status, status) == ("dropped", "blocked"):
            raise Refused(
                "not-open", f"Task {task.ref} is {task.status}.", f"`stepwell reopen {task.id}` makes it pending again."
            )
        if status == "dropped":
            from stepwell.core.proof.regression import require_droppable

            require_droppable(project, actor, task)
        claiming.give_up(project, actor, queue, task.id, take_over=take_over)
        approvals.forget(project, task.id, only_waiting=True)  # a halted task has a gate and no claim
        if status == "dropped":
            claims.delete_baselines(project, task.id)
            owed_commands.delete_of_task(project, task.id)
            flows.end(project, task.id, "abandoned")
        task = task_files.update(project.layout, task, {"status": status, "reason": one_line(reason) or None})
    events.record(project.layout, actor, "transition", f"{status}: {reason}" if reason else status, task=task.id)
    return task


def _require_workflow(project: Project, fields: Mapping[str, Any]) -> None:
    if name := fields.get("workflow"):
        from stepwell.store.records.workflow_files import load_workflow

        load_workflow(project.layout, name.lower())


def keep_obligations(actor: Actor, task: Task, fields: Mapping[str, Any]) -> None:
    for key in BINDING_KEYS:
        if actor.in_agent and getattr(task, key) and fields.get(key, getattr(task, key)) != getattr(task, key):
            hint = f"Ask the person to run `stepwell edit {task.id}` in their own terminal."
            raise Refused("human-only", f"An agent may not change the `{key}` that a task already has.", hint)


def _checked(queue: Queue, fields: Mapping[str, Any], task: Task | None = None) -> dict[str, Any]:
    values = dict(fields)
    if "title" in values:
        values["title"] = checked_title(values["title"])
    if values.get("after"):
        values["after"] = list(dict.fromkeys(queue.find(ref).id for ref in values["after"]))
    if "phase" in values:
        phase = (values.pop("phase") or "").lower()
        if not (task and task.phase == phase):
            values["step"] = next_step(queue, _open_phase(queue, phase)) if phase else None
    return values


def _open_phase(queue: Queue, number: str) -> str:
    if not is_number(number):
        raise WrongUsage(f"`{number}` is not a phase number.", "Phases are numbered like 2 or 4a.")
    phase = next((phase for phase in queue.phases if phase.number == number), None)
    if phase is None:
        raise Refused("no-such-phase", f"There is no phase {number}.", "`stepwell phase add TITLE` makes one.")
    if phase.closed:
        raise Refused("phase-closed", f"Phase {number} is closed.", "`stepwell phase list` shows the open ones.")
    return number
