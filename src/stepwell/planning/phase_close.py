"""Closing a phase: verify it, commit the closing with the deferred tasks, and tag that commit.

Only a committed closing counts, and each step can be repeated, so a retry finishes what a kill cut short.
"""

from __future__ import annotations

import re
from functools import partial

from stepwell.core import approvals, checks, commits, tasks, working_memory
from stepwell.core.checks import Progress, silent
from stepwell.core.commits import Commit
from stepwell.core.content import Content, holds_what_was_checked, is_work, read_content
from stepwell.core.queue import load_queue
from stepwell.model import commit_message
from stepwell.model.actor import Actor
from stepwell.model.commit_message import RECORDS_TRAILER
from stepwell.model.config import Check
from stepwell.model.errors import BadFile, Refused
from stepwell.model.evidence import Evidence
from stepwell.model.gate import Gate
from stepwell.model.phase import PHASE_TRAILER, Phase, PhaseText, tag_name
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task, number_key
from stepwell.model.text import clip, some_of
from stepwell.planning import phase_tags, phases
from stepwell.store.layout import TASKS
from stepwell.store.project import Project
from stepwell.store.records import history, phase_files, task_files
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import events, issue_openings, provisional
from stepwell.system import clock, files
from stepwell.system.git_commit import TreeRefused

_REASON = re.compile(r" (?:\u2014|\u2013|--?) ")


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
        if _is_on_record(project, phase):
            closed = ClosedPhase(phase=phase, tag=tag_name(project.config, phase))
        else:
            closed = _verify_and_commit(project, actor, phase, progress)
        phase_tags.put(project, closed.phase, closed.tag, closed.commit.hash if closed.commit else None)
        with project.writing():
            approvals.forget(project, phase.ref)
        working_memory.record_position(project)
    if closed.commit:
        summary = f"closed phase {phase.number}: {closed.tag}"
        events.record(project.layout, actor, "transition", summary, commit=closed.commit.hash)
    return closed


def _marker(project: Project) -> str:
    """Names the phase being closed: once its file says `closed`, a bare `phase close` would take the next one."""
    return project.retry_mark("closing-phase")


def _interrupted(project: Project, queue: Queue) -> str | None:
    number = files.read_if_present(_marker(project))
    return number if any(phase.number == number and phase.closed for phase in queue.phases) else None


def _is_on_record(project: Project, record: Phase | Task) -> bool:
    """Whether it has a closing that was not just typed into the file."""
    git = project.git
    if not record.result:
        return False
    is_new_import = record.result == "imported" and git.show("HEAD", record.path) is None
    return is_new_import or bool(history.closing_at(git, "HEAD", record.path)) or git.is_ignored(record.path)


def _verify_and_commit(project: Project, actor: Actor, phase: Phase, progress: Progress) -> ClosedPhase:
    with project.writing():
        approvals.forget(project, phase.ref, only_waiting=True)
    phase = phase.replace(tag=None)
    tag, text = tag_name(project.config, phase), phases.read_text(project, phase)
    _require_finished(project, load_queue(project), phase, read_content(project))
    phase_tags.require_free(project, phase, tag)
    results, content = _run_checks(project, actor, phase, text, progress)
    approval = _require_person(project, actor, phase, text, content)
    closing = {
        "at": clock.stamp(precise=True),
        "by": project.git.author(),
        "work": content.work,
        "checks": [checks.as_record(result) for result in results[: len(project.config.checks)]],
        "criteria": [{"text": each.text, "result": "green" if each.command else "approved"} for each in text.criteria],
        "result": "unverified" if not results else "partial" if content.nested else "verified",
        "approvals": [approvals.as_record(approval)] if approval else [],
        "tag": tag,
    }
    with provisional.until_committed(project.layout) as write:
        with project.writing():
            queue = load_queue(project)
            _require_finished(project, queue, phase, content)
            page = task_files.read_page(project.layout, phase.path)
            if phase_files.text_of(page) != text:
                raise Refused("unsettled", f"{phase.path} changed while the checks ran.", f"Run {_retry(phase)} again.")
            carried, texts = _carry_deferred(queue, phase, text.deferred)
            texts[phase.path] = page.edited({"closed": closing})
            files.write(_marker(project), phase.number)
            write(texts)
        later = {task.phase for task in carried}
        others = (each for each in queue.phases if each.number in later)
        records: list[Phase | Task] = [phase, *others, *queue.steps_of(phase.number), *carried]
        commit = _commit(project, phase, [record.path for record in records], content)
    closed = phase_files.phase_of(Page(texts[phase.path], phase.path))
    return ClosedPhase(phase=closed, tag=tag, commit=commit, evidence=results, carried=carried, nested=content.nested)


def _require_finished(project: Project, queue: Queue, phase: Phase, content: Content) -> None:
    """Refuses with everything that stands in the way, not just the first."""
    steps = queue.steps_of(phase.number)
    blockers = [task for task in queue.tasks if task.severity == "blocker"]
    uncommitted = set(commits.changed_under(project, [TASKS]))
    missing: list[tuple[str, str, str]] = []
    for problem in queue.problems[:5]:
        missing.append(("bad-file", f"{problem}, and may be one of its steps", f"mend {problem.path}"))
    if found := [task for task in steps if task.is_open]:
        first = found[0]
        finish = f"`stepwell {'reopen' if first.status == 'blocked' else 'start'} {first.id}`"
        finish = "`stepwell done`" if first is queue.active else finish
        missing.append(("open-steps", f"steps are open: {_named(found)}", f"{finish} or `stepwell drop {first.id}`"))
    if found := [task for task in blockers if task.is_open]:
        missing.append(("open-blocker", f"blockers are open: {_named(found)}", f"`stepwell issue close {found[0].id}`"))
    done = [task for task in (*steps, *blockers) if task.status == "done"]
    if found := [t for t in done if not t.result or (t.path in uncommitted and not _is_on_record(project, t))]:
        missing.append(
            ("no-evidence", f"marked done with no evidence: {_named(found)}", f"`stepwell done {found[0].id}`")
        )
    if dirty := [path for path in content.dirty if is_work(project, path)]:
        message = f"the tag would not hold these uncommitted files: {some_of(dirty)}"
        missing.append(("dirty-tree", message, "`stepwell commit` or `git stash -u`"))
    if missing:
        message = f"Phase {phase.number} cannot close:" + "".join(f"\n  - {what}" for _, what, _ in missing)
        hint = f"First {'; '.join(fix for _, _, fix in missing)}. Then run {_retry(phase)} again."
        raise Refused(missing[0][0], message, hint, missing=[code for code, _, _ in missing])


def _named(found: list[Task]) -> str:
    return some_of([f"{task.ref} ({clip(task.title, 50)})" for task in found])


def _retry(phase: Phase) -> str:
    return f"`stepwell phase close {phase.number}`"


def _run_checks(
    project: Project, actor: Actor, phase: Phase, text: PhaseText, progress: Progress
) -> tuple[list[Evidence], Content]:
    results, content = checks.verify(project, actor, project.config.checks, progress=progress)
    checks.require_green(results, f"Mend the cause, commit, and run {_retry(phase)} again.")
    commands = [
        Check(name=f"criterion {number}", command=criterion.command, timeout=project.config.longest_timeout)
        for number, criterion in enumerate(text.criteria, 1)
        if criterion.command
    ]
    if commands:
        # A criterion may look at what the work hash leaves out, such as records, documents or a service.
        met, content = checks.verify(project, actor, commands, fresh=True, progress=progress)
        red = some_of([f"`{result.command}`" for result in met if not result.green])
        checks.require_green(met, f"Make {red} pass (see {phase.path}), and run {_retry(phase)} again.")
        results += met
    _require_finished(project, load_queue(project), phase, content)
    if any(result.work != content.work for result in results):
        raise Refused("unsettled", "The code changed while the checks ran.", f"Run {_retry(phase)} again.")
    return results, content


def _require_person(project: Project, actor: Actor, phase: Phase, text: PhaseText, content: Content) -> Gate | None:
    """One question for all that only a person can vouch for. The answer lapses when the code changes."""
    manual = [criterion.text for criterion in text.criteria if not criterion.command]
    removed = _removed_conditions(project, phase, text) if actor.in_agent else []
    if not (manual or removed):
        return None
    parts = (("These criteria have no command", manual), ("These were removed or changed", removed))
    gate = Gate(
        kind="criteria",
        target=phase.ref,
        subject=approvals.digest(content.work, *manual, *removed),
        context=" ".join(f"{lead}: {'; '.join(each.rstrip('.') for each in found)}." for lead, found in parts if found),
        question=f"Is phase {phase.number} complete?",
        covers="work",
        seen=content.work,
        recommendation="Approve only after you have seen for yourself that each of them holds, or no longer applies.",
    )
    return approvals.require(project, actor, gate)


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


def _carry_deferred(queue: Queue, phase: Phase, deferred: list[str]) -> tuple[list[Task], dict[str, str]]:
    """A task for each item, and the files of those that are new. Ids follow from the text, so none is made twice."""
    later = (each for each in queue.phases if number_key(each.number) > number_key(phase.number))
    target = next((each for each in later if not each.closed), None)
    carried, texts = [], {}
    for item in dict.fromkeys(deferred):
        task_id = "d" + approvals.digest(phase.number, item)[:7]
        if task_id not in queue.by_id:
            fields = {
                "id": task_id,
                "title": clip(_REASON.split(item, 1)[0], tasks.MAX_TITLE),
                "status": "pending",
                "step": target and tasks.next_step(queue, target.number),
                "created": clock.stamp(precise=True),
            }
            path, text = task_files.new_task_text(fields, f"Deferred from phase {phase.number}: {item}")
            texts[path] = text
            queue = queue.with_task(task_files.task_of(Page(text, path)))
        carried.append(queue.by_id[task_id])
    return carried, texts


def _commit(project: Project, phase: Phase, paths: list[str], content: Content) -> Commit:
    changed = commits.changed_under(project, paths)
    subject = f"{phases.commit_type(project, 'chore')}({phase.ref}): close {phase.title}"
    message = commit_message.compose(subject, [(RECORDS_TRAILER, str(len(changed))), (PHASE_TRAILER, phase.number)])
    try:
        allows = partial(holds_what_was_checked, project, checked=content, left_out=[])
        return commits.make_commit(project, changed, message, allows)
    except TreeRefused:
        hint = f"Commit what it changed with `stepwell commit`, then run {_retry(phase)} again."
        raise Refused("unsettled", "A git hook changed the code after the checks ran.", hint) from None
