"""Checking that the records hold together: each can be read, what they name exists, and no number is used twice."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from stepwell.audit import closings, drift, drift_records
from stepwell.audit.missing_phase import missing_phase
from stepwell.core.queue import load_queue
from stepwell.model.errors import BadFile, Problem
from stepwell.model.finding import ALARM, ERROR, WARNING, Fault, Finding
from stepwell.model.note import Note
from stepwell.model.phase import Phase
from stepwell.model.queue import Queue
from stepwell.model.task import Task, number_key
from stepwell.model.text import did_you_mean
from stepwell.planning.decision_files import Decision, load_decisions
from stepwell.planning.spec_files import Amendment, load_amendments
from stepwell.store.layout import NOTES, PHASES, RECORDS, SPEC, WORK
from stepwell.store.project import Project
from stepwell.store.records import journal, markdown, note_files
from stepwell.store.records.task_files import read_page
from stepwell.store.records.workflow_files import load_workflows
from stepwell.store.state.state_md import read_state
from stepwell.system import files
from stepwell.system.shell import quote

FIX = "stepwell validate --fix"
_CYCLES_REPORTED = 20
_Record = TypeVar("_Record")


def validate(project: Project) -> list[Fault]:
    """Errors first."""
    queue, status = load_queue(project), project.git.status()
    decisions, _ = load_decisions(project.layout)
    workflows, workflow_problems = load_workflows(project.layout)
    amendments, amendment_problems = load_amendments(project.layout)
    problems = [*queue.problems, *workflow_problems, *amendment_problems, *_unreadable_handoffs(project)]
    notes, note_problems = note_files.read_notes(project.layout, note_files.all_paths(project.layout))
    problems += note_problems
    problems += [project.config_error.problem] if project.config_error else []
    findings = [
        *map(drift_records.unreadable, problems),
        *_state_findings(project),
        *drift_records.decision_findings(project, status),
        *drift_records.phase_findings(project, queue, status.head),
        *_closings(project, queue),
    ]
    records: list[Task | Phase | Decision | Amendment | Note]
    records = [*queue.tasks, *queue.phases, *decisions, *amendments, *notes]
    faults = [
        *(_as_fault(project, finding) for finding in findings),
        *_conflicts(project, [SPEC, *(each.path for each in records)]),
        *_references(project, queue, list(workflows)),
        *_cycles(project, queue),
        *_duplicates(project, queue, decisions),
        *_decisions(project, decisions),
        *_leftovers(project, queue),
    ]
    return sorted(faults, key=lambda fault: (fault.severity != ERROR, fault.path, fault.line))


def twins(records: Iterable[_Record], number: Callable[[_Record], Hashable]) -> Iterator[tuple[_Record, _Record]]:
    """Each record whose number an earlier one has, with that earlier one."""
    first: dict[Hashable, _Record] = {}
    for record in records:
        if first.setdefault(number(record), record) is not record:
            yield record, first[number(record)]


def steps_by_age(queue: Queue) -> list[Task]:
    return sorted((task for task in queue.tasks if task.step), key=lambda task: (task.created, task.path))


def _unreadable_handoffs(project: Project) -> Iterator[Problem]:
    for name in journal.handoff_names(project.layout):
        try:
            journal.read_handoff(project.layout, name)
        except BadFile as error:
            yield error.problem


def _state_findings(project: Project) -> list[Finding]:
    try:
        state = read_state(project.layout)
    except BadFile:
        return drift.unreadable_state(project)
    return drift.state_findings(state) if state else []


def _closings(project: Project, queue: Queue) -> Iterator[Finding]:
    done = [task for task in queue.tasks if task.status == "done"]
    yield from (drift_records.ticked(queue, task) for task in done if not task.result)
    closed: list[Task | Phase] = [*done, *queue.phases]
    for record in closed:
        if record.result not in (None, "imported"):
            closing = read_page(project.layout, record.path).closing
            if flaw := closings.flaw_in(record, closing, None):
                yield flaw


def _as_fault(project: Project, finding: Finding) -> Fault:
    path = finding.path or RECORDS
    if place := re.fullmatch(rf"{re.escape(path)}:(\d+): (.*)", finding.actual, re.S):
        line, message = int(place[1]), place[2]
    else:
        line, message = _line_of(project, path, "closed", "status"), f"expected {finding.expected}; {finding.actual}"
    severity = ERROR if finding.level == ALARM else WARNING
    fix = FIX if finding.type == "tag-mismatch" and finding.fix.startswith("stepwell") else finding.fix
    return Fault(check=finding.type, severity=severity, path=path, line=line, message=message, fix=fix)


def _conflicts(project: Project, paths: list[str]) -> Iterator[Fault]:
    """Those in a frontmatter make the record unreadable; those in a body would pass unseen."""
    for path in paths:
        try:
            text = files.read_if_present(project.layout.at(path), path) or ""
        except BadFile as error:
            yield _as_fault(project, drift_records.unreadable(error.problem))
            continue
        if line := markdown.conflict_line(files.normalised(text)):
            message = "has an unresolved merge conflict"
            yield Fault(
                check="merge-conflict", severity=ERROR, path=path, line=line, message=message, fix=_edit(path, line)
            )


def _references(project: Project, queue: Queue, workflows: list[str]) -> Iterator[Fault]:
    phases, config = {phase.number for phase in queue.phases}, project.config
    severities = [*config.issues.tracked, *config.issues.journal_only]
    for task in queue.tasks:
        if task.phase and task.phase not in phases and (fault := missing_phase(queue, task)):
            phases.add(task.phase)
            yield fault.replace(line=_line_of(project, task.path, "step"))
        if not task.is_open:
            continue
        for ref in task.after or ():
            found = queue.matching(ref)
            if (not found and not queue.unreadable(ref)) or [each.status for each in found] == ["dropped"]:
                fix = _waiting_without(queue, task, found[0].id if found else ref)
                check, why = ("dependency-dropped", "was dropped") if found else ("dependency-missing", "is no task")
                message = f"it waits for `{ref}`, which {why}"
                yield _fault(project, check, WARNING if found else ERROR, task, "after", message, fix)
        if task.workflow and task.workflow not in workflows:
            message = (
                f"there is no workflow `{task.workflow}` that can be read.{did_you_mean(task.workflow, workflows)}"
            )
            yield _fault(project, "workflow-unknown", ERROR, task, "workflow", message)
        if task.severity and task.severity not in severities:
            message = f"`{task.severity}` is not one of the severities.{did_you_mean(task.severity, severities)}"
            yield _fault(project, "severity-unknown", WARNING, task, "severity", message)


def _cycles(project: Project, queue: Queue) -> Iterator[Fault]:
    """Among open tasks: a circle through a closed one holds nothing up."""
    waits = {task.id: queue.dependencies(task) for task in queue.open_tasks()}
    for _ in range(_CYCLES_REPORTED):
        try:
            TopologicalSorter(waits).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
        else:
            return
        task = next(queue.by_id[each] for each in circle if queue.by_id[each].after)
        message = f"dependencies run in a circle: {' -> '.join(circle)}"
        fix = _waiting_without(queue, task, circle[circle.index(task.id) + 1])
        yield _fault(project, "dependency-cycle", ERROR, task, "after", message, fix)
        del waits[task.id]


def _waiting_without(queue: Queue, task: Task, unwanted: str) -> str:
    """The command that keeps a task's other dependencies."""
    others = [each for each in queue.dependencies(task) if each != unwanted and each in queue.by_id]
    return f"stepwell edit {task.id}" + ("".join(f" --after {each}" for each in others) or " --no-after")


def _duplicates(project: Project, queue: Queue, decisions: list[Decision]) -> Iterator[Fault]:
    for task, older in twins(steps_by_age(queue), lambda task: task.step):
        yield _fault(project, "step-duplicate", ERROR, task, "step", f"step {task.ref} is also {older.path}", FIX)
    for decision, other in twins(decisions, lambda decision: decision.number):
        yield _fault(project, "adr-duplicate", ERROR, decision, "", f"{decision.ref} is also {other.path}", FIX)
    for phase, first in twins(queue.phases, lambda phase: phase.number):
        free = max(number_key(each.number)[0] for each in queue.phases) + 1
        paths = (quote(project.layout.at(each)) for each in (phase.path, f"{PHASES}/{free}-{phase.name}.md"))
        message = f"phase {phase.number} is also {first.path}; only you can tell which steps are whose"
        yield _fault(project, "phase-duplicate", ERROR, phase, "", message, f"mv {' '.join(paths)}")


def _decisions(project: Project, decisions: list[Decision]) -> Iterator[Fault]:
    numbers = {decision.number for decision in decisions}
    for decision in decisions:
        if decision.status == "accepted" and decision.seal is None:
            message = "it is accepted but has no checksum, so only git's history can show a rewrite"
            yield _fault(
                project, "adr-unsealed", WARNING, decision, "status", message, f"stepwell adr accept {decision.number}"
            )
        if decision.status == "superseded" and decision.superseded_by not in numbers:
            message = "`superseded_by` must name the decision that replaces it"
            yield _fault(project, "adr-successor-missing", ERROR, decision, "superseded_by", message)


def _leftovers(project: Project, queue: Queue) -> Iterator[Fault]:
    for task in queue.tasks:
        if task.result and task.status != "done":
            message = f"it is {task.status}, but still has a `closed` record"
            yield _fault(project, "closing-stale", WARNING, task, "closed", message, FIX)
    for path in (f"{top}/{name}" for top in (WORK, NOTES) for name in files.names_in(project.layout.at(top))):
        name = path.rpartition("/")[2]
        if name not in queue.by_id and not queue.unreadable(name) and name not in queue.claims:
            message, fix = "no task here has this folder's id", f"rm -r {quote(project.layout.at(path))}"
            yield Fault(check="work-folder-orphaned", severity=WARNING, path=path, message=message, fix=fix)
    if os.path.exists(project.layout.at(SPEC)) and not (queue.phases or queue.tasks or queue.problems):
        message, fix = "there is a spec, but no phase and no task", "stepwell phase add 'First phase'"
        yield Fault(check="phase-plan-missing", severity=WARNING, path=SPEC, message=message, fix=fix)


def _fault(
    project: Project, check: str, severity: str, record: Task | Phase | Decision, key: str, message: str, fix: str = ""
) -> Fault:
    """With no `fix`, only a person can tell what was meant."""
    line = _line_of(project, record.path, key)
    fix = fix or _edit(record.path, line)
    return Fault(check=check, severity=severity, path=record.path, line=line, message=message, fix=fix)


def _line_of(project: Project, path: str, *keys: str) -> int:
    try:
        page = read_page(project.layout, path)
    except (BadFile, FileNotFoundError):
        return 1
    return next((page.line_of(key) for key in keys if key in page.fields), 1)


def _edit(path: str, line: int) -> str:
    return f"edit line {line} of {path}"
