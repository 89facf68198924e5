"""`drift --accept`: update Stepwell's records to match the repository as it is now."""

from __future__ import annotations

from stepwell.audit.drift import find_drift
from stepwell.core import baselines, claiming, commits, task_branch, working_memory
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile
from stepwell.model.finding import ACCEPT, NOTICE, Finding
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.store.project import Project
from stepwell.store.state import claims, drift_marks, events
from stepwell.store.state.state_md import State, write_state
from stepwell.system.git import Status


class Accepted(Record):
    findings: list[Finding]
    copy: str | None  # where a STATE.md that could not be read is kept


def present_drift(project: Project) -> list[Finding]:
    queue = load_queue(project)
    return find_drift(project, queue, _state(project, queue), project.git.status(), limit=None)


def accept(project: Project, actor: Actor, *, take_over: bool = False) -> Accepted:
    commits.require_no_operation(project)
    before = present_drift(project)
    with project.writing():
        queue, status = load_queue(project), project.git.status()
        _move_task(project, actor, queue, status, take_over)
        state = _state(project, queue) or working_memory.with_cursor(working_memory.rebuilt_state(project), queue)
        copy = write_state(project.layout, working_memory.with_git_facts(project, state.replace(lost=""), status))
    drift_marks.set_aside(project, list(filter(_can_be_accepted, present_drift(project))))
    left = present_drift(project)
    accepted = [finding for finding in before if finding not in left]
    if accepted:
        summary = f"accepted: {', '.join(finding.type for finding in accepted)}"
        events.record(project.layout, actor, "drift", summary, task=queue.active.id if queue.active else None)
    return Accepted(findings=accepted, copy=copy.path if copy else None)


def _state(project: Project, queue: Queue) -> State | None:
    try:
        return working_memory.current_state(project, queue)[0]
    except BadFile:
        return None


def _move_task(project: Project, actor: Actor, queue: Queue, status: Status, take_over: bool) -> None:
    task = queue.active
    stored = claims.read_baseline(project, task.id) if task else None
    if not (task and stored) or task_branch.followed(project, task.id, stored, status.branch).branch == status.branch:
        return
    if actor.in_agent:  # a person may move the task of the agent that works beside them
        claiming.hold(project, actor, queue, task, take_over=take_over)
    baselines.move_here(project, task)


def _can_be_accepted(finding: Finding) -> bool:
    """Notices, and alarms about what a commit did. An alarm about a closing stays until the record is repaired."""
    return finding.level == NOTICE or finding.fix == ACCEPT or finding.type == "reverted-but-done"
