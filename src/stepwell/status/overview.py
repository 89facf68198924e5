"""Where the project stands: the facts behind both `status` and an agent's first message from Stepwell."""

from __future__ import annotations

from stepwell.audit import drift
from stepwell.core import working_memory
from stepwell.core.next import find_next, notes_on
from stepwell.core.queue import load_queue
from stepwell.core.workflows import flow_recovery
from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.records import task_notes
from stepwell.store.state import evidence, hook_state
from stepwell.system.spawn import meanwhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from stepwell.core.next import Next
    from stepwell.documents.waiting import Waiting
    from stepwell.model.actor import Actor
    from stepwell.model.config import Config
    from stepwell.model.errors import Problem
    from stepwell.model.evidence import Evidence
    from stepwell.model.finding import Finding
    from stepwell.model.flow import Position
    from stepwell.model.note import Note
    from stepwell.model.queue import Queue
    from stepwell.status.session_facts import SessionFacts
    from stepwell.store.project import Project
    from stepwell.store.records.journal import Handoff
    from stepwell.store.records.task_notes import Notes
    from stepwell.store.state.state_md import State
    from stepwell.system.git import Status


class Overview(Record):
    config: Config
    queue: Queue
    next: Next
    state: State | None  # None when STATE.md cannot be read
    other_handoffs: list[Handoff]
    git: Status
    findings: list[Finding]
    session_facts: Callable[[], SessionFacts]  # read on demand: only the brief has them
    problems: list[Problem]
    evidence: list[Evidence]  # each check's last run here
    paused: bool
    position: Position | None  # in its workflow, of the task in progress or the next
    actor: Actor
    notes: Notes | None  # from the folder of the task that `next` names
    written: list[Note]  # the notes on that task
    unprepared: list[str]  # for a planner: the first open tasks with no context
    waiting_documents: Callable[[], list[Waiting]]  # read on demand: the brief does without them

    @property
    def uncommitted_records(self) -> int:
        return sum(is_under(path, RECORDS) for path in self.git.changed)


def read_overview(project: Project, actor: Actor, queue: Queue | None = None, status: Status | None = None) -> Overview:
    git_status: Callable[[], Status] = (lambda: status) if status else meanwhile(project.git.status)
    queue = queue or load_queue(project)
    if queue.parked:
        from stepwell.core.parked_questions import mark_answered

        mark_answered(project, queue)
    return _overview(project, actor, queue, git_status())


def _overview(project: Project, actor: Actor, queue: Queue, status: Status) -> Overview:
    problems = [project.config_error.problem] if project.config_error else []
    try:
        state, other_handoffs = working_memory.current_state(project, queue)
    except BadFile as error:
        state, other_handoffs = None, []
        problems.append(error.problem)
    last_runs = (evidence.latest_here(project, check.command) for check in project.config.checks)
    step = find_next(project, actor, queue)
    to_plan = zip(range(50 if actor.role == "planner" else 0), queue.by_id.open(), strict=False)
    return Overview(
        config=project.config,
        queue=queue,
        next=step,
        state=state,
        other_handoffs=other_handoffs,
        git=status,
        findings=drift.find_drift(project, queue, state, status),
        session_facts=lambda: _session_facts(project, actor, queue, state, status),
        problems=[*problems, *queue.problems],
        evidence=[run for run in last_runs if run],
        paused=hook_state.read_pause(project.layout) is not None,
        position=flow_recovery.resumes_at(project, queue.active or step.task),
        actor=actor,
        notes=task_notes.read_notes(project.layout, step.task.id) if step.task else None,
        written=notes_on(project, step.task),
        unprepared=task_notes.without_context(project.layout, [task.id for _, task in to_plan])[:5],
        waiting_documents=lambda: _waiting_documents(project),
    )


def _session_facts(project: Project, actor: Actor, queue: Queue, state: State | None, status: Status) -> SessionFacts:
    from stepwell.status.session_facts import read_session_facts

    return read_session_facts(project, actor, queue, state, status)


def _waiting_documents(project: Project) -> list[Waiting]:
    from stepwell.documents.waiting import find_waiting

    return find_waiting(project)
