"""Opening and closing issues. By severity, one is a line in the journal or a task that needs a regression test."""

from __future__ import annotations

from collections.abc import Mapping

from stepwell.core import approvals, claiming, tasks
from stepwell.core.checks import Progress, silent
from stepwell.core.closing.done import Closed, done
from stepwell.core.closing.request import DoneRequest
from stepwell.core.content import read_content
from stepwell.core.proof import regression
from stepwell.core.queue import load_queue
from stepwell.core.tasks import checked_title
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.task import Task
from stepwell.model.text import did_you_mean, one_line
from stepwell.store.layout import CONFIG, JOURNAL
from stepwell.store.project import Project
from stepwell.store.records import journal, markdown, task_files
from stepwell.store.state import claims, events, issue_openings
from stepwell.store.state.issue_openings import Opening
from stepwell.system import clock, files

SECTIONS = ("Symptom", "Repro", "Hypothesis")
NO_HYPOTHESIS = "blocker_no_hypothesis"


def is_tracked(project: Project, severity: str) -> bool:
    """True for a severity that gets a task, False for one that gets a journal line."""
    project.require_config()
    config = project.config.issues
    known = [each.lower() for each in (*config.tracked, *config.journal_only)]
    if severity not in known:
        message = f"`{severity}` is not a severity.{did_you_mean(severity, known)}"
        raise WrongUsage(message, f"Use one of {', '.join(known)}. They are set under [issues] in {CONFIG}.")
    return known.index(severity) < len(config.tracked)


def open_issue(
    project: Project, actor: Actor, title: str, fields: Mapping[str, str | None], sections: Mapping[str, str]
) -> Task:
    """`fields` are those of `tasks.add`, with a `severity`."""
    body = markdown.compose({**{name: sections.get(name, "") for name in SECTIONS}, "Resolution": ""})
    content = read_content(project)
    with project.writing():
        task = tasks.add(project, actor, title, {key: value for key, value in fields.items() if value}, body)
        opening = Opening(severity=task.severity or "", head=content.head, work=content.work, dirty=content.dirty)
        issue_openings.save(project, task.id, opening)
    return task


def note_issue(project: Project, actor: Actor, title: str, severity: str, sections: Mapping[str, str]) -> Task:
    """A journal line, as a task with no id. It has a file of its own, so that two branches never conflict."""
    details = "".join(f" {name}: {one_line(text)}" for name, text in sections.items() if text.strip())
    title = checked_title(title)
    path = f"{JOURNAL}/{journal.new_entry_name()}/ISSUE.md"
    files.write(
        project.layout.at(path), f"- {clock.stamp()[:10]} {severity} issue: {title}{details and '.'}{details}\n"
    )
    events.record(project.layout, actor, "transition", f"noted a {severity} issue: {title}")
    return Task(id="", title=title, status="dropped", severity=severity, path=path)


def close_issue(project: Project, actor: Actor, request: DoneRequest, progress: Progress = silent) -> Closed:
    """As `done`, but the issue need not have been started: its fix is then what has changed since it was opened."""
    queue = load_queue(project)
    task = claiming.named_or_active(queue, request.ref)
    if not (task.severity or regression.is_owed(project, actor, task)):
        raise Refused("not-an-issue", f"Task {task.ref} is not an issue.", f"`stepwell done {task.id}` closes it.")
    request = request.replace(ref=task.id)
    if task is queue.active or task.status != "pending":
        return done(project, actor, request, progress)
    earlier = claims.read_baseline(project, task.id)
    claiming.start(project, actor, task.id, take_over=request.take_over)
    try:
        if earlier is None:
            _count_from_opening(project, task)
        return done(project, actor, request, progress)
    except Refused as refusal:
        # A question to a person lapses with the claim, so that one refusal leaves the issue in progress.
        if refusal.code != "needs-approval":
            with project.writing():
                claiming.release(project, actor, task.id)
                approvals.forget(project, task.id, only_waiting=True)
                if earlier:
                    claims.save_baseline(project, task.id, earlier)
                else:
                    claims.delete_baselines(project, task.id)
                if task.id in queue.claims:
                    claims.save_claim(project, queue.claims[task.id])
        raise


def halt_of(project: Project, task: Task) -> str | None:
    """Why an unattended run must leave this task to a person."""
    if task.halt or task.severity != "blocker" or NO_HYPOTHESIS not in project.config.run.halt_conditions:
        return task.halt
    body = files.normalised(task_files.read_page(project.layout, task.path).body)
    hypothesis = markdown.text_under(body, "Hypothesis").strip("_*.").lower()
    is_placeholder = hypothesis in ("", "?", "tbd", "todo", "none", "unknown") or hypothesis[0] + hypothesis[-1] == "<>"
    return NO_HYPOTHESIS if is_placeholder else None


def _count_from_opening(project: Project, task: Task) -> None:
    with project.writing():
        baseline = claims.read_baseline(project, task.id)
        assert baseline
        opening = issue_openings.read(project, task.id)
        dirty_then = opening.dirty if opening else {}
        others = {path: blob for path, blob in baseline.dirty.items() if dirty_then.get(path) == blob}
        # With nothing new in the worktree the fix must be in a commit; the proof finds out whether it is.
        claims.save_baseline(project, task.id, baseline.replace(dirty=others, has_commits=others == baseline.dirty))
