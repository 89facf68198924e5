"""The import itself: every record is worked out and checked, and then all are written, or none."""

from __future__ import annotations

import os

from stepwell.core import working_memory
from stepwell.core.queue import load_queue
from stepwell.exchange.apply import place_records
from stepwell.exchange.apply.draft import Draft, Report
from stepwell.exchange.apply.place_phases import place_phases
from stepwell.exchange.apply.place_tasks import TaskPlacer
from stepwell.exchange.incoming import IncomingNotes, SourceData
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Refused
from stepwell.model.queue import Queue
from stepwell.model.text import counted, some_of
from stepwell.store.project import Project
from stepwell.store.records import batch
from stepwell.store.records.workflow_files import load_workflows
from stepwell.store.state import events, imported_events
from stepwell.store.state.events import LoggedEvent
from stepwell.store.state.state_md import read_state

MAX_TASKS = 50_000


def import_records(project: Project, actor: Actor, sources_data: list[SourceData], *, dry_run: bool = False) -> Report:
    if (number := sum(len(source_data.tasks) for source_data in sources_data)) > MAX_TASKS:
        message = f"The source has {number:,} tasks, and one import takes at most {MAX_TASKS:,}."
        raise Refused("too-large", message, "Split it, or leave out what is finished.")
    events.fold(project)
    with project.writing():
        queue = load_queue(project)
        for problem in queue.problems:
            raise BadFile(problem.path, problem.line, problem.message, "Fix it first: it may be one of these tasks.")
        draft = Draft(project)
        history = _work_out(draft, actor, queue, sources_data)
        unlogged = imported_events.not_yet_logged(project, history)
        report = draft.report
        report.added["event"], report.present["event"] = len(unlogged), len(history) - len(unlogged)
        if dry_run:
            return report
        imported_events.insert(project, unlogged)
        batch.write_all(project.layout, draft.texts)
    if draft.texts:
        summary = (
            f"imported {counted(len(report.tasks), 'task')} from {some_of([each.path for each in sources_data], 3)}"
        )
        events.record(project.layout, actor, "transition", summary)
    if report.added["handoff"]:
        working_memory.record_position(project)
    return report


def _work_out(draft: Draft, actor: Actor, queue: Queue, sources_data: list[SourceData]) -> list[LoggedEvent]:
    """Fills the draft, and returns the sources' events."""
    report, placer = draft.report, TaskPlacer(draft, queue)
    phases = {phase.number: phase for phase in queue.phases}
    history, noted = [], []
    for source_data in sources_data:
        source = _name_of(draft.project, source_data.path)
        source += f" ({source_data.edition})" if source_data.edition else ""
        report.sources.append({"path": source_data.path, "format": source_data.format})
        report.left_out += source_data.left_out
        report.remarks += source_data.remarks
        place_records.place_settings(draft, source_data, actor, during_task=queue.active is not None)
        place_phases(draft, source_data, phases)
        names = placer.place(source_data, source)
        place_records.place_decisions(draft, source_data)
        place_records.place_spec(draft, source_data)
        place_records.place_prose(draft, source_data, source)
        history += [
            event.replace(task=names.get((event.task or "").lower(), event.task)) for event in source_data.events
        ]
        noted += [(source_data.notes, names)] if source_data.notes else []
    tasks = [each.task for each in placer.known]
    after = Queue(
        tasks, phases=list(phases.values()), problems=[], claims={}, parked={}, done_elsewhere={}, worktree=""
    )
    _remark_on_queue(draft, after)
    if noted:
        state = read_state(draft.project.layout)
        before = IncomingNotes(next_action=state.next_action, notes=state.notes) if state else IncomingNotes()
        for notes, names in noted:
            place_records.place_notes(draft, notes, names, before, working_memory.cursor_id(after))
        if state and state.is_edited and report.added["handoff"]:
            report.remarks.append("STATE.md has notes of your own, which stay. The source's are in the journal.")
    return history


def _remark_on_queue(draft: Draft, queue: Queue) -> None:
    report = draft.report
    added = [task for task in map(queue.by_id.__getitem__, report.tasks) if task.is_open]
    circle = queue.cycle_from([task.id for task in added])
    if circle and all(queue.by_id[each].is_open for each in circle):
        report.remarks.append(
            f"These wait for each other: {some_of(circle[1:])}. `stepwell validate` says how to fix that."
        )
    if stuck := [task.ref for task in added if any(queue.by_id[each].status == "dropped" for each in task.after or ())]:
        report.remarks.append(
            f"These wait for a dropped task: {some_of(stuck)}. `stepwell validate` says how to fix that."
        )
    steps = (queue.by_id[each] for each in report.tasks)
    if hidden := [task.id for task in steps if task.step != task.id and task.step in queue.by_id]:
        report.remarks.append(
            f"Call these steps by their ids, since their numbers are other tasks' ids: {some_of(hidden)}."
        )
    named = {task.workflow for task in added if task.workflow}
    if named and (lacking := sorted(named - set(load_workflows(draft.project.layout)[0]))):
        report.remarks.append(f"Tasks follow workflows that this project lacks: {some_of(lacking)}.")


def _name_of(project: Project, path: str) -> str:
    """From the root. Of a path outside, only the end: records are committed, and hold no machine's paths."""
    outside = ".../" + "/".join(os.path.abspath(path).split("/")[-2:])
    return project.layout.relative(path, os.getcwd()) or outside
