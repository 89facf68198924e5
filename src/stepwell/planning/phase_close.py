"""`stepwell phase close`: close the phase unless an earlier attempt did, and tag that commit.

Only a committed closing counts, and each step can be repeated, so a retry finishes what a kill cut short.
"""

from __future__ import annotations

from stepwell.core import approvals, commits, working_memory
from stepwell.core.checks import Progress, silent
from stepwell.core.closing.operation import close
from stepwell.core.commits import Commit
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.evidence import Evidence
from stepwell.model.phase import Phase, tag_name
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.planning import phase_conditions, phase_tags, phases
from stepwell.planning.phase_closing import PhaseClosing, retry_mark
from stepwell.planning.phase_progress import is_on_record
from stepwell.store.project import Project
from stepwell.store.state import events
from stepwell.system import files


class ClosedPhase(Record):
    phase: Phase
    tag: str
    commit: Commit | None = None  # None: the closing was committed before
    evidence: list[Evidence] = []
    carried: list[Task] = []  # made from its deferred items
    nested: list[str] = []  # as Content.nested


def close_phase(project: Project, actor: Actor, number: str | None = None, progress: Progress = silent) -> ClosedPhase:
    with project.committing():
        commits.require_no_operation(project)
        queue = load_queue(project)
        interrupted = _interrupted(project, queue)
        phase = phases.find_phase(queue, number or interrupted)
        if is_on_record(project, phase):
            closed = ClosedPhase(phase=phase, tag=tag_name(project.config, phase))
        else:
            closed = _close(project, actor, phase, progress)
        phase_tags.put(project, closed.phase, closed.tag, closed.commit.hash if closed.commit else None)
        with project.writing():
            approvals.forget(project, phase.ref)
        working_memory.record_position(project)
    if closed.commit:
        summary = f"closed phase {phase.number}: {closed.tag}"
        events.record(project.layout, actor, "transition", summary, commit=closed.commit.hash)
    return closed


def _interrupted(project: Project, queue: Queue) -> str | None:
    number = files.read_if_present(retry_mark(project))
    return number if any(phase.number == number and phase.closed for phase in queue.phases) else None


def _close(project: Project, actor: Actor, phase: Phase, progress: Progress) -> ClosedPhase:
    with project.writing():
        approvals.forget(project, phase.ref, only_waiting=True)
    closing = PhaseClosing(project, actor, progress, phase)
    commit = close(closing, phase_conditions.BEFORE_CHECKS, phase_conditions.AFTER_CHECKS)
    return ClosedPhase(
        phase=closing.phase,
        tag=closing.tag,
        commit=commit,
        evidence=closing.results,
        carried=closing.carried,
        nested=closing.content.nested,
    )
