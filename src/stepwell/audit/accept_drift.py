"""`drift --accept`: update Stepwell's records to match the repository as it is now."""

from __future__ import annotations

from stepwell.audit.drift import find_drift
from stepwell.core import claiming, commits, working_memory
from stepwell.core.content import read_content, work_of
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.commit_message import TASK_TRAILER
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
    """Let the task in progress go on from this branch. Its checks, and the files that were dirty before it, stay."""
    task = queue.active
    baseline = claims.read_baseline(project, task.id) if task else None
    if not (task and baseline) or baseline.branch == status.branch:
        return
    if actor.in_agent:  # a person may move the task of the agent that works beside them
        claiming.hold(project, actor, queue, task, take_over=take_over)
    moved = baseline.replace(branch=status.branch)
    if baseline.head and not project.git.is_ancestor(baseline.head):
        moved = _started_here(project, moved, task.id, status.head)
    claims.save_baseline(project, task.id, moved)


def _started_here(project: Project, baseline: Baseline, task_id: str, head: str | None) -> Baseline:
    """As if it had started below its first commit on this branch, so that work carried over still counts."""
    git = project.git
    if head is None:
        return baseline.replace(head=None, work=read_content(project).work, has_commits=False)
    trailers = f"--format=%H %(trailers:key={TASK_TRAILER},valueonly,separator=%x20)"
    log = git.ask("log", "--topo-order", trailers, f"{baseline.head}..{head}", "--") or ""
    own = [words[0] for words in map(str.split, log.split("\n")) if task_id in words[1:]]
    start = (git.resolve(f"{own[-1]}^") if own else None) or head
    return baseline.replace(head=start, work=work_of(project, start), has_commits=False)


def _can_be_accepted(finding: Finding) -> bool:
    """Notices, and alarms about what a commit did. An alarm about a closing stays until the record is repaired."""
    return finding.level == NOTICE or finding.fix == ACCEPT or finding.type == "reverted-but-done"
