"""What must hold for a phase to close."""

from __future__ import annotations

from stepwell.core import approvals, checks
from stepwell.core.closing.operation import Verdict
from stepwell.core.next import is_unplanned
from stepwell.core.queue import load_queue
from stepwell.model.config import Check
from stepwell.model.errors import BadFile, Refused
from stepwell.model.gate import Gate
from stepwell.model.phase import Phase, PhaseText
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.planning import phase_tags
from stepwell.planning.phase_closing import PhaseClosing
from stepwell.planning.phase_progress import require_finished, retry_command
from stepwell.store.layout import TASKS
from stepwell.store.project import Project
from stepwell.store.records import history, phase_files, task_files
from stepwell.store.state import issue_openings


def is_finished(closing: PhaseClosing) -> Verdict:
    require_finished(closing.project, load_queue(closing.project), closing.phase, closing.content)
    return None


def tag_is_free(closing: PhaseClosing) -> Verdict:
    phase_tags.require_free(closing.project, closing.phase, closing.tag)
    return None


def criteria_commands_pass(closing: PhaseClosing) -> Verdict:
    project, phase = closing.project, closing.phase
    commands = [
        Check(name=f"criterion {number}", command=criterion.command, timeout=project.config.longest_timeout)
        for number, criterion in enumerate(closing.text.criteria, 1)
        if criterion.command
    ]
    if commands:
        # A criterion may look at what the work hash leaves out, such as records, documents or a service.
        met, closing.content = checks.verify(project, closing.actor, commands, fresh=True, progress=closing.progress)
        red = some_of([f"`{result.command}`" for result in met if not result.green])
        checks.require_green(met, f"Make {red} pass (see {phase.path}), and run {retry_command(phase)} again.")
        closing.results += met
    return None


def code_stood_still(closing: PhaseClosing) -> Verdict:
    if all(checks.holds_for(closing.project, result, closing.content.work) for result in closing.results):
        return None
    return Refused("unsettled", "The code changed while the checks ran.", f"Run {retry_command(closing.phase)} again.")


def nothing_needs_a_person(closing: PhaseClosing) -> Verdict:
    """One question for all that only a person can vouch for. The answer lapses when the code changes."""
    phase, work = closing.phase, closing.content.work
    manual = [criterion.text for criterion in closing.text.criteria if not criterion.command]
    removed = _removed_conditions(closing.project, phase, closing.text) if closing.actor.in_agent else []
    if not (manual or removed):
        return _unplanned_gate(closing)
    parts = (("These criteria have no command", manual), ("These were removed or changed", removed))
    return Gate(
        kind="criteria",
        target=phase.ref,
        subject=approvals.digest(work, *manual, *removed),
        context=" ".join(f"{lead}: {'; '.join(each.rstrip('.') for each in found)}." for lead, found in parts if found),
        question=f"Is phase {phase.number} complete?",
        covers="work",
        seen=work,
        recommendation="Approve only after you have seen for yourself that each of them holds, or no longer applies.",
    )


def _unplanned_gate(closing: PhaseClosing) -> Gate | None:
    """With no planned step and no criterion, green checks say nothing about the phase's goal."""
    phase, work = closing.phase, closing.content.work
    queue = load_queue(closing.project)
    if closing.text.criteria or not (closing.actor.in_agent and is_unplanned(queue, phase.number)):
        return None
    if not (closing.text.goal.strip() or queue.steps_of(phase.number)):
        return None  # a phase that promises nothing
    return Gate(
        kind="unplanned",
        target=phase.ref,
        subject=work,
        context=f"Phase {phase.number} has no planned step and no criterion, so nothing shows that its goal is met.",
        question=f"Is phase {phase.number} complete?",
        covers="work",
        recommendation=f"Reject, and have it planned (`stepwell add TITLE --phase {phase.number}`), unless it is met.",
    )


BEFORE_CHECKS = (is_finished, tag_is_free)
AFTER_CHECKS = (criteria_commands_pass, is_finished, code_stood_still, nothing_needs_a_person)


def _removed_conditions(project: Project, phase: Phase, text: PhaseText) -> list[str]:
    """A phase also turns green when an agent edits away the criterion, check or blocker that is in its way."""
    kept = {criterion.command or criterion.text for criterion in text.criteria}
    kept |= {check.command for check in project.config.checks}
    once = {
        criterion.command or criterion.text: criterion.text
        for _, page in history.versions(project.git, phase.path)
        for criterion in phase_files.text_of(page).criteria
    }
    committed = history.config_at(project.git, "HEAD") or project.config
    once |= {check.command: f"the check `{check.command}`" for check in committed.checks}
    lost = [wording for key, wording in once.items() if key not in kept]
    queue = load_queue(project)
    for task_id in sorted(issue_openings.with_severity(project, "blocker")):
        task = queue.by_id.get(task_id) or _as_last_committed(project, task_id)
        if task and task.status != "done":
            lost.append(f"the blocker {task.id} ({task.title})")
    return lost


def _as_last_committed(project: Project, task_id: str) -> Task | None:
    """None for a task that this branch never had."""
    options = ("-1", "--no-renames", "--diff-filter=AM", "--name-only", "--format=%H")
    log = project.git.ask("log", *options, "--", f"{TASKS}/{task_id}-*", f"{TASKS}/{task_id}.md")
    page = log and history.page_at(project.git, log.partition("\n")[0], log.rpartition("\n")[2])
    try:
        return task_files.task_of(page) if page else None
    except BadFile:
        return None
