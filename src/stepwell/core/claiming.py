"""Claiming, starting and releasing tasks. Each chooses and writes in one locked step."""

from __future__ import annotations

import time

from stepwell.core import approvals, baselines, task_branch, task_folders, working_memory
from stepwell.core.content import read_content
from stepwell.core.next import why_stuck
from stepwell.core.queue import load_queue
from stepwell.core.workflows import flow_recovery
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline, Claim
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.store.layout import find_repository
from stepwell.store.project import Project
from stepwell.store.state import claims, events, hook_state, parked


def claim(project: Project, actor: Actor, ref: str | None = None, *, take_over: bool = False) -> Task:
    with project.writing():
        queue = load_queue(project)
        task = queue.find(ref) if ref else _first_ready(queue)
        _require_startable(queue, task)
        if queue.is_suspended(task):
            from stepwell.core.resuming import require_not_in_run

            require_not_in_run(actor, task)
        hold(project, actor, queue, task, take_over=take_over)
    return task


def start(
    project: Project,
    actor: Actor,
    ref: str | None = None,
    *,
    take_over: bool = False,
    on_own_branch: bool = False,
    with_conflicts: bool = False,
) -> tuple[Task, bool]:
    """The task now in progress here, and whether it was resumed: it was in progress already, or suspended."""
    from stepwell.core import resuming  # `done` needs this module, and not that

    _pass_halt(project, actor, ref)
    if on_own_branch:  # outside the write: git's hooks may be slow
        task = _startable(project, actor, load_queue(project), ref, take_over)
        task_branch.switch_to_own(project, task)
        ref = task.id
    with project.writing():
        queue = load_queue(project)
        task = _startable(project, actor, queue, ref, take_over)
        in_progress = task is queue.active
        held = hold(project, actor, queue, task, take_over=take_over)
        was_suspended = resuming.begin(project, actor, task, in_progress=in_progress, with_conflicts=with_conflicts)
        if not in_progress:
            claims.save_claim(project, held.replace(started_at=time.time()))
            parked.unpark(project, task.id)
        elif on_own_branch:
            baselines.move_here(project, task)
        flow_recovery.enter(project, actor, task, resumed=in_progress)
    if not in_progress:
        events.record(project.layout, actor, "transition", "started", task=task.id)
    if (on_own_branch or not in_progress) and not actor.in_run:  # no later session resumes in a run's worktree
        working_memory.record_position(project)
    task_folders.lay_out(project, task, is_new=not (in_progress or was_suspended))
    return task, in_progress or was_suspended


def release(project: Project, actor: Actor, ref: str | None = None, *, take_over: bool = False) -> str:
    """The id of the task that is free again. Its file need not exist on this branch."""
    with project.writing():
        queue = load_queue(project)
        if ref:
            task_id = ref if ref in queue.claims else queue.find(ref).id
        else:
            held = queue.active_claim or next((c for c in queue.claims.values() if c.owner == actor.owner), None)
            task_id = held.task if held else named_or_active(queue, None).id
        give_up(project, actor, queue, task_id, take_over=take_over)
    return task_id


def named_or_active(queue: Queue, ref: str | None) -> Task:
    if ref:
        return queue.find(ref)
    held = queue.active_claim
    if held is None:
        layout = find_repository(queue.worktree)
        lost = hook_state.read_lost(layout) if layout else None
        hint = lost.reason if lost else "`stepwell start` begins the next one."
        raise Refused("no-task", "No task is in progress in this worktree.", hint)
    if held.task not in queue.by_id and not queue.unreadable(held.task):
        message = f"Task {held.task} is in progress here, but this branch has no file for it."
        raise Refused("task-missing", message, f"Switch back, or run `stepwell release {held.task}`.")
    return queue.find(held.task)


def hold(project: Project, actor: Actor, queue: Queue, task: Task, *, take_over: bool = False) -> Claim:
    """Make the task's claim the actor's: new, renewed, adopted or taken over. Call it inside `writing()`."""
    before = queue.claims.get(task.id)
    require_right(project, actor, before, take_over)
    held = Claim(task=task.id, owner=actor.owner, kind=actor.kind, worktree=project.root, claimed_at=time.time())
    if before and before.worktree == project.root:
        held = held.replace(started_at=before.started_at)
    if before and before.owner == actor.owner:
        held = held.replace(taken_from=before.taken_from)
    elif before:
        held = held.replace(taken_from=before.owner)
    claims.save_claim(project, held)
    if not before or before.owner != actor.owner:
        summary = f"took over from {before.owner}" if before else "claimed"
        events.record(project.layout, actor, "claim", summary, task=task.id)
    return held


def give_up(
    project: Project,
    actor: Actor,
    queue: Queue,
    task_id: str,
    *,
    take_over: bool = False,
    put_down_as: Baseline | None = None,
) -> None:
    """End a task's claim, if it has one, noting which uncommitted files are its work. Call it inside `writing()`."""
    held = queue.claims.get(task_id)
    if held is None:
        return
    require_right(project, actor, held, take_over)
    baseline = claims.read_baseline(project, task_id)
    if baseline and held is queue.active_claim:
        shelved = put_down_as or baselines.put_down(project, task_id, baseline, read_content(project))
        claims.save_baseline(project, task_id, shelved)
        task_folders.tidy(project, task_id)
    claims.delete_claim(project, task_id)
    approvals.forget(project, task_id, only_waiting=True)
    events.record(project.layout, actor, "claim", "released", task=task_id)


def require_dependencies(queue: Queue, task: Task) -> None:
    if unmet := queue.unmet(task):
        first = queue.by_id.get(unmet[0])
        way = "Restore" if first is None else "Finish" if first.status == "pending" else "Reopen and finish"
        hint = f"{way} {unmet[0]} first, or change what it waits for: `stepwell edit {task.id} --no-after`."
        raise Refused("dependencies", f"Task {task.ref} {queue.waits_for(unmet)}.", hint, task=task.id)


def require_not_done_elsewhere(queue: Queue, task: Task) -> None:
    if branch := queue.done_elsewhere.get(task.id):
        hint = f"Merge that branch, or run `stepwell reopen {task.id}` to do the task again here."
        raise Refused("done-elsewhere", f"Task {task.ref} is done on branch {branch}.", hint, task=task.id)


def require_right(project: Project, actor: Actor, held: Claim | None, take_over: bool) -> None:
    if held is None or take_over or held.passes_to(actor, project.root):
        return
    place = "" if held.worktree == project.root else f" in {held.worktree}"
    if held.taken_from == actor.owner:
        message = f"You lost your claim on task {held.task}: {held.owner} holds it now{place}."
        raise Refused("claim-lost", message, "Leave it to them. `stepwell next` shows other work.", task=held.task)
    hint = "If they have stopped working on it, run the same command with `--take-over`."
    who = f"{held.owner} (an agent's session)" if held.kind == "session" else held.owner
    raise Refused("claimed", f"Task {held.task} is held by {who}{place}.", hint, task=held.task)


def _require_startable(queue: Queue, task: Task) -> None:
    reopen = f"`stepwell reopen {task.id}` makes it pending again."
    if task.status != "pending":
        reason = f": {task.reason}" if task.reason else "."
        raise Refused("not-pending", f"Task {task.ref} is {task.status}{reason}", reopen, task=task.id)
    require_not_done_elsewhere(queue, task)
    require_dependencies(queue, task)


def _startable(project: Project, actor: Actor, queue: Queue, ref: str | None, take_over: bool) -> Task:
    task = _choose(queue, actor, ref)
    if task is not queue.active:
        _require_startable(queue, task)
    require_right(project, actor, queue.claims.get(task.id), take_over)
    return task


def _first_ready(queue: Queue) -> Task:
    if task := next(queue.ready(), None):
        return task
    stuck = "; ".join(why_stuck(queue))
    if stuck:
        hint = "`stepwell list` says what each task waits for, and `stepwell add TITLE` adds another."
        raise Refused("nothing-ready", f"No task is ready: {stuck}.", hint)
    raise Refused("nothing-ready", "No pending tasks.", "`stepwell add TITLE` adds one.")


def _choose(queue: Queue, actor: Actor, ref: str | None) -> Task:
    if held := queue.active_claim:
        task = named_or_active(queue, ref)
        if task.id != held.task:
            hint = (
                "Finish it with `stepwell done`, put its work aside with `stepwell suspend`, "
                f"or give it up with `stepwell release {held.task}`."
            )
            raise Refused("busy", f"Task {held.task} is already in progress in this worktree.", hint)
        return task
    return queue.find(ref) if ref else queue.reserved_by(actor.owner) or _first_ready(queue)


def _pass_halt(project: Project, actor: Actor, ref: str | None) -> None:
    if not actor.in_agent:
        return
    queue = load_queue(project)
    task = _choose(queue, actor, ref)
    if task.halt and task is not queue.active:
        _require_startable(queue, task)
        gate = Gate(
            kind="halt",
            target=task.id,
            subject=approvals.digest(task.title, task.halt),
            context=f"Task {task.ref} is marked [HALT]: {task.halt}.",
            question=f"May the agent start task {task.ref}?",
            covers="halt",
        )
        approvals.require(project, actor, gate)
