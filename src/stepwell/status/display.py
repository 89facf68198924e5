"""The text that `status` prints, with and without `--verbose`."""

from __future__ import annotations

from stepwell.model.note import open_questions
from stepwell.model.text import counted
from stepwell.status.next_text import describe_next, describe_question
from stepwell.status.position_text import describe_staleness
from stepwell.status.recent_flags import flagged_lines
from stepwell.store.layout import LEARNINGS, NOTES, WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.evidence import Evidence
    from stepwell.model.finding import Finding
    from stepwell.model.task import Task
    from stepwell.status.overview import Overview

_LISTED = 10


def render_status(overview: Overview, *, with_flags: bool = True) -> str:
    """Other commands end with this too. They leave out the flags of closed tasks, which would be nagging there."""
    queue = overview.queue
    first = queue.active or overview.next.task or next(queue.ready(), None)
    others = (task for task in queue.by_id.open() if task is not first)
    rest = queue.by_id.count_open() - bool(first and first.is_open)
    blocks = [_first_task(overview, first) if first else "No task is ready." if rest else "No pending tasks."]
    if rest:
        lines = [_pending_line(overview, task) for _, task in zip(range(_LISTED), others, strict=False)]
        more = [f"- and {rest - _LISTED} more (`stepwell list`)"] if rest > _LISTED else []
        blocks.append("\n".join(["Pending:", *lines, *more]))
    if documents := _document_lines(overview):
        blocks.append("\n".join(documents))
    if remarks := [*_remarks(overview), *(flagged_lines(queue) if with_flags else ())]:
        blocks.append("\n".join(remarks))
    return "\n\n".join(blocks)


def render_verbose(overview: Overview, *, last_commit: str, tag: str) -> str:
    queue, git = overview.queue, overview.git
    phase, task = queue.current_phase, queue.active or overview.next.task
    place = f"Phase {phase.number} — {phase.title}" if phase else "No phase"
    dirty = "yes" if len(git.changed) > overview.uncommitted_records else "no"
    runs = [f"{describe_evidence(run)} (last run {run.at[:10]})" for run in overview.evidence]
    blockers = [f"{each.ref} {each.title}" for each in queue.open_tasks() if each.severity == "blocker"]
    lines = [
        place + (f", {'step' if task.step else 'task'} {task.ref}" if task else ""),
        *([f"Workflow: {overview.position.workflow}, {overview.position}"] if overview.position else []),
        f"Last action: {last_commit}",
        f"Git: branch={git.branch or 'detached'}, last={(git.head or 'none')[:7]}, uncommitted={dirty}, tag={tag}",
        f"Git sync: {'; '.join(map(describe_finding, overview.findings)) or 'matches STATE.md'}",
        f"Open blockers: {'; '.join(blockers[:_LISTED]) or 'None'}",
        f"Test/eval status: {'; '.join(runs) or 'never run'}",
        f"Proposed next action: {(overview.state and overview.state.next_action) or describe_next(overview.next)}",
        *_suspended_lines(overview),
        *_document_lines(overview),
        *flagged_lines(queue),
    ]
    return "\n".join([*lines, *(f"Unreadable: {problem}" for problem in overview.problems[:_LISTED])])


def describe_evidence(run: Evidence) -> str:
    tests = "" if run.tests is None else f", {counted(run.tests, 'test')}"
    return f"{run.name} green{tests}" if run.green else f"{run.name} red, {run.failure}"


def describe_finding(finding: Finding) -> str:
    return f"{finding.type}: was {finding.expected}, now {finding.actual}"


def _first_task(overview: Overview, task: Task) -> str:
    active = task is overview.queue.active
    at_gate = overview.next.action == "gate" and overview.next.task is task
    command = overview.next.command if at_gate else task.command or f"stepwell start {task.id}"
    lines = [
        f"Next: {task.title}{' (in progress)' if active else ''}",
        f"  `{command}`",
        f"  Model: {task.model or overview.config.tasks.default_model} | Restart: {'yes' if task.restart else 'no'}",
    ]
    return "\n".join([*lines, f"  [HALT] {task.halt}"] if task.halt else lines)


def _pending_line(overview: Overview, task: Task) -> str:
    model = f" ({task.model})" if task.model not in (None, overview.config.tasks.default_model) else ""
    # A step that only waits for the step before it is simply next in line.
    in_line = task.after is None and overview.queue.status_of(task) == "pending" and overview.queue.unmet(task)
    waiting = None if in_line else overview.queue.why_waiting(task)
    waiting = "suspended" if overview.queue.is_suspended(task) else waiting
    return f"- {task.title}{model}{f' [{waiting}]' if waiting else ''}"


def _suspended_lines(overview: Overview) -> list[str]:
    tasks = overview.queue.suspended_tasks()[:_LISTED]
    return [f"Suspended: {task.title} (`stepwell start {task.id}` brings its work back)." for task in tasks]


def _document_lines(overview: Overview) -> list[str]:
    from stepwell.documents.triage_report import waiting_lines  # here, to spare session start the import

    return waiting_lines(overview.waiting_documents())


def _remarks(overview: Overview) -> list[str]:
    remarks = ["Stepwell is paused: nothing is enforced until `stepwell unpause`."] if overview.paused else []
    if position := overview.position:
        remarks.append(f"Workflow {position.workflow}: {position}. {describe_staleness(position)}".strip())
    remarks += [describe_question(note.task, note.text) for note in open_questions(overview.written)[-1:]]
    if overview.next.action in ("gate", "fix-checks", "close-phase"):
        remarks.append(f"{overview.next.reason} `{overview.next.command}`")
    remarks += _suspended_lines(overview)
    remarks += [f"Unreadable: {problem}" for problem in overview.problems[:_LISTED]]
    if len(overview.problems) > _LISTED:
        remarks.append(f"And {len(overview.problems) - _LISTED} more unreadable files (`stepwell list`).")
    alarms = [finding for finding in overview.findings if finding.level == "alarm"]
    if alarms:
        remarks.append(f"Drift: {counted(len(alarms), 'alarm')}, first {alarms[0].type} (`stepwell drift`).")
    # The folder and notes of the task in progress are for `done` to commit.
    active = overview.queue.active
    own = (f"{WORK}/{active.id}/", f"{NOTES}/{active.id}/", f"{LEARNINGS}/") if active else ()
    if waiting := overview.uncommitted_records - sum(path.startswith(own) for path in overview.git.changed):
        remarks.append(f"{counted(waiting, 'uncommitted record')} (`stepwell commit --records`).")
    return remarks
