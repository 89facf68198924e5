"""`stepwell done`: find the task, close it unless an earlier attempt did, and give up its claim."""

from __future__ import annotations

from contextlib import ExitStack

from stepwell.core import approvals, baselines, claiming, commits, working_memory
from stepwell.core.checks import Progress, silent
from stepwell.core.closing import conditions
from stepwell.core.closing.operation import close
from stepwell.core.closing.request import DoneRequest
from stepwell.core.closing.task import DoneClosing, is_committed
from stepwell.core.commits import Commit
from stepwell.core.content import Content, read_content
from stepwell.core.proof.regression import changed_tests
from stepwell.core.queue import load_queue
from stepwell.core.workflows import flows
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.state import claims, closings, events, owed_commands
from stepwell.system.git import Status


class Closed(Record):
    task: Task
    commit: Commit | None = None  # None: it was closed already, or there was nothing that git could hold
    evidence: list[Evidence] = []
    left_out: list[str] = []  # changed before the task started
    nested: list[str] = []  # as Content.nested
    already: bool = False  # an earlier `done` got as far as its commit
    began_on: str | None = None  # as DoneClosing.began_on
    status: Status | None = None  # afterwards


def done(
    project: Project, actor: Actor, request: DoneRequest, progress: Progress = silent, content: Content | None = None
) -> Closed:
    """A caller that has just read the `content` may give it. The commit is held to the content as it is then."""
    request.require_valid(project.config)
    request = request.replace(include=[*request.include, *changed_tests(project, request.tests)])
    with ExitStack() as under_way:
        with project.committing():
            commits.require_no_operation(project)
            task, baseline = _take(project, actor, request)
            if is_committed(project, task, must_be_ours=baseline is not None):
                closed = Closed(task=task, already=True)
            else:
                closing = DoneClosing(project, actor, progress, task, baseline, request)
                under_way.enter_context(closing.look_at_tasks)
                closed = _close(closing, content)
            _let_go(project, closed.task)
        if closed.commit:
            summary = f"done ({closed.task.result}): {closed.commit.subject}"
            events.record(project.layout, actor, "transition", summary, task=task.id, commit=closed.commit.hash)
        if actor.in_run:
            return closed
        record_position = working_memory.read_position(project)
    return closed.replace(status=record_position())


def _close(closing: DoneClosing, content: Content | None) -> Closed:
    git = closing.project.git
    if content and (content.head, content.branch) == (git.head(), git.branch()):
        closing.content = content
    commit = close(closing, conditions.BEFORE_CHECKS, conditions.AFTER_CHECKS)
    return Closed(
        task=closing.task,
        commit=commit,
        evidence=closing.results,
        left_out=closing.left_out(),
        nested=closing.content.nested,
        began_on=closing.began_on(commit) if commit else None,
    )


def _take(project: Project, actor: Actor, request: DoneRequest) -> tuple[Task, Baseline | None]:
    """The task and its baseline. A task that was marked done by hand has none."""
    with project.writing():
        queue = load_queue(project)
        if not (request.ref or queue.active_claim) and (just_closed := _just_closed(project, queue)):
            return just_closed, None
        task = claiming.named_or_active(queue, request.ref)
        if task.status in ("blocked", "dropped"):
            raise Refused(
                "not-open", f"Task {task.ref} is {task.status}.", f"`stepwell reopen {task.id}` makes it pending again."
            )
        if task.id in queue.claims:
            claiming.hold(project, actor, queue, task, take_over=request.take_over)
        if task is not queue.active and task.status != "done":
            hint = (
                f"Run `stepwell start {task.id}`. To commit files that you have already changed, "
                "add `--include PATH` to `done`."
            )
            raise Refused("not-started", f"Task {task.ref} is not in progress in this worktree.", hint)
        if not task.result:
            claiming.require_dependencies(queue, task)
        flows.require_last_stage(project, task)
        # This attempt asks its own questions; those of an earlier one may no longer apply.
        approvals.forget(project, task.id, only_waiting=True)
        return task, baselines.current(project, actor, task) if task is queue.active else None


def _just_closed(project: Project, queue: Queue) -> Task | None:
    """The task that was last in progress here, if `done` closed it and no work has changed since."""
    task = queue.by_id.get(claims.last_started(project) or "")
    if task and is_committed(project, task):
        closing = task_files.read_page(project.layout, task.path).closing
        return task if closing.get("work") == read_content(project).work else None
    return None


def _let_go(project: Project, task: Task) -> None:
    branch = project.git.branch()
    closed_at = task_files.read_page(project.layout, task.path).closing.get("at")
    with project.writing():
        claims.delete_claim(project, task.id)
        claims.delete_baselines(project, task.id)
        owed_commands.delete_of_task(project, task.id)
        flows.end(project, task.id, "completed")
        approvals.forget(project, task.id)
        if branch and closed_at:
            closings.save(project, task, branch, str(closed_at))
