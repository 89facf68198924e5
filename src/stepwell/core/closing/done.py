"""Closing a task: run the checks, then make one commit that holds the work and the closing."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stepwell.core import approvals, checks, claiming, commits, guard_state, task_folders, task_history, working_memory
from stepwell.core.checks import Progress, silent
from stepwell.core.closing import done_gates
from stepwell.core.commits import Commit
from stepwell.core.content import (
    NESTED_HINT,
    Content,
    has_commits,
    holds_what_was_checked,
    is_work,
    read_content,
    split_changes,
)
from stepwell.core.proof.regression import Proof, changed_tests
from stepwell.core.queue import load_queue, note_closing
from stepwell.core.workflows import advancing, flows
from stepwell.model import commit_message
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.commit_message import EVIDENCE_TRAILER, TASK_TRAILER
from stepwell.model.errors import BadFile, Refused, WrongUsage
from stepwell.model.evidence import Evidence
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.store.layout import CONFIG, RECORDS, TASKS, WORK, is_under
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.records.batch import Texts
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import claims, events, hook_state, provisional
from stepwell.system import clock
from stepwell.system.git import GitFailed
from stepwell.system.git_commit import TreeRefused


class DoneRequest(Record):
    ref: str | None = None
    subject: str | None = None
    kind: str | None = None  # the commit's type
    include: list[str] = []  # paths from the root
    no_changes: str | None = None
    waive: list[str] = []
    reason: str | None = None
    take_over: bool = False
    tests: list[str] = []  # an issue's regression tests
    test_command: str | None = None


class Closed(Record):
    task: Task
    commit: Commit | None = None  # None: it was closed already, or there was nothing that git could hold
    evidence: list[Evidence] = []
    left_out: list[str] = []  # changed before the task started
    nested: list[str] = []  # as Content.nested
    already: bool = False  # an earlier `done` got as far as its commit


def done(project: Project, actor: Actor, request: DoneRequest, progress: Progress = silent) -> Closed:
    _check_request(project, request)
    request = request.replace(include=[*request.include, *changed_tests(project, request.tests)])
    with project.committing():
        commits.require_no_operation(project)
        task, baseline = _take(project, actor, request)
        if _is_committed(project, task, must_be_ours=baseline is not None):
            closed = Closed(task=task, already=True)
        else:
            closed = _Closing(project, actor, request, task, baseline, progress).run()
        _let_go(project, closed.task)
    if closed.commit:
        summary = f"done ({closed.task.result}): {closed.commit.subject}"
        events.record(project.layout, actor, "transition", summary, task=task.id, commit=closed.commit.hash)
    working_memory.record_position(project)
    return closed


def _check_request(project: Project, request: DoneRequest) -> None:
    if request.waive and not (request.reason or "").strip():
        raise WrongUsage("`--waive` needs `--reason`.", "Say why the check cannot be met.")
    if request.no_changes is not None and not request.no_changes.strip():
        raise WrongUsage("`--no-changes` needs a reason.", "Say why the task is done without a change.")
    types = project.config.commit.types
    if request.kind and request.kind not in types:
        raise WrongUsage(f"`{request.kind}` is not a commit type.", f"Use one of {', '.join(types)}.")


def _take(project: Project, actor: Actor, request: DoneRequest) -> tuple[Task, Baseline | None]:
    """The task and its baseline. A task that was marked done by hand has none."""
    with project.writing():
        queue = load_queue(project)
        if not (request.ref or queue.active_claim) and (just_closed := _just_closed(project, queue)):
            return just_closed, None
        task = claiming.named_or_active(queue, request.ref)
        if task.status in ("blocked", "dropped"):
            raise Refused("not-open", f"Task {task.ref} is {task.status}.", f"`stepwell reopen {task.id}` opens it.")
        if task.id in queue.claims:
            claiming.hold(project, actor, queue, task, take_over=request.take_over)
        if task is not queue.active and task.status != "done":
            hint = f"Run `stepwell start {task.id}`. Files that are already changed count with `done --include PATH`."
            raise Refused("not-started", f"Task {task.ref} is not in progress in this worktree.", hint)
        if not task.result:
            claiming.require_dependencies(queue, task)
        flows.require_last_stage(project, task)
        # This attempt asks its own questions; those of an earlier one may no longer apply.
        approvals.forget(project, task.id, only_waiting=True)
        guard_state.publish(project)
        return task, claims.read_baseline(project, task.id) if task is queue.active else None


def _just_closed(project: Project, queue: Queue) -> Task | None:
    """The task that was last in progress here, if `done` closed it and no work has changed since."""
    task = queue.by_id.get(claims.last_started(project) or "")
    if task and _is_committed(project, task):
        closing = task_files.read_page(project.layout, task.path).closing
        return task if closing.get("work") == read_content(project).work else None
    return None


def _is_committed(project: Project, task: Task, *, must_be_ours: bool = True) -> bool:
    """Whether a commit has closed the task already. A closing that `done` did not write here may have been typed."""
    if not (task.status == "done" and task.result):
        return False
    ours = hook_state.read_json(_last_closing(project))
    text = project.git.show("HEAD", task.path)
    if text is None and ours and project.git.is_ignored(task.path):
        is_ours = task_files.read_page(project.layout, task.path).closing == ours
        return is_ours and _evidence(ours) in (project.git.ask("log", "-1", "--format=%B") or "")
    try:
        page = Page(text or "", task.path)
        committed = task_files.task_of(page)
    except BadFile:
        return False
    return committed.status == "done" and bool(committed.result) and not (must_be_ours and page.closing != ours)


def _evidence(closing: dict[str, object]) -> str:
    return f"{closing['result']} {closing['work']}"


def _last_closing(project: Project) -> str:
    return f"{project.layout.private}/closing.json"


def _let_go(project: Project, task: Task) -> None:
    branch = project.git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
    closed_at = task_files.read_page(project.layout, task.path).closing.get("at")
    with project.writing():
        claims.delete_claim(project, task.id)
        claims.delete_baselines(project, task.id)
        flows.end(project, task.id, "completed")
        approvals.forget(project, task.id)
        if branch and closed_at:
            note_closing(project, task, branch, str(closed_at))
        guard_state.publish(project)


class _Closing:
    """One attempt to close a task. Until its commit stands, a failure leaves every file as it was."""

    def __init__(
        self,
        project: Project,
        actor: Actor,
        request: DoneRequest,
        task: Task,
        baseline: Baseline | None,
        progress: Progress,
    ) -> None:
        self.project, self.actor, self.request, self.task, self.progress = (project, actor, request, task, progress)
        content = read_content(project)
        commits.require_no_conflict(content.conflicts)
        self.is_repair = baseline is None
        self.baseline = baseline or Baseline(
            head=content.head,
            branch=content.branch,
            work=content.work,
            dirty=content.dirty,
            checks=project.config.checks,
        )
        self._require_same_line(content)
        self._require_change(content)
        self.proof = Proof(project, actor, task, self.baseline, request)

    def run(self) -> Closed:
        project, actor, task, request = self.project, self.actor, self.task, self.request
        advancing.require_settled(project, actor, task)
        planned = [*done_gates.checks_to_run(project, actor, task, self.baseline), *self.proof.checks]
        to_run = done_gates.without_waived(planned, request.waive)
        for last_try in (False, True):
            results, content = checks.verify(project, actor, to_run, progress=self.progress)
            checks.require_green(results, "Mend the cause and run `stepwell done` again.")
            done_gates.require_waivers(project, actor, task, request.waive, request.reason or "", content)
            done_gates.require_tests_kept(project, actor, task, self.baseline, results, content)
            own, left_out = split_changes(content, self.baseline, request.include)
            closing = flows.with_stages(project, task.id, self._closing(results, content, left_out))
            closing |= self.proof.prove(content, self.progress)
            closing["checks"] = [
                *map(checks.as_record, results),
                *done_gates.waived_records(planned, request.waive, request.reason),
            ]
            if closed := self._commit(closing, content, own, left_out, last_try):
                return closed.replace(evidence=results, left_out=left_out, nested=content.nested)
        hint = "Run the git hooks' formatters until they change nothing, then run `stepwell done` again."
        raise Refused("unsettled", "A git hook changed the files again after the checks ran.", hint)

    def _require_same_line(self, content: Content) -> None:
        start = self.baseline
        if content.branch != start.branch and start.head and not self.project.git.is_ancestor(start.head):
            place = start.branch or start.head[:7]
            message = f"Task {self.task.ref} was started on {place}, which this branch does not contain."
            raise Refused(
                "branch-switched", message, "Switch back, or run `stepwell drift --accept` to finish it here."
            )

    def _require_change(self, content: Content) -> None:
        own, left_out = split_changes(content, self.baseline, self.request.include)
        changed = commits.changed_under(self.project, self.request.include)
        for path in self.request.include:
            if not any(is_under(each, path) for each in changed):
                raise WrongUsage(f"`--include {path}` matches no changed file.", "`git status` lists them.")
        if (
            own
            or changed
            or self.is_repair
            or self.request.no_changes
            or has_commits(self.project, content, self.baseline)
        ):
            return
        hint = f"No commit can hold {some_of(content.nested)}. {NESTED_HINT} " if content.nested else ""
        hint += "If the task needs no change, say why: `stepwell done --no-changes REASON`."
        if left_out:
            hint += f" Files changed before the start ({some_of(left_out)}) count with `--include PATH`."
        raise Refused("nothing-changed", f"Nothing has changed since task {self.task.ref} started.", hint)

    def _closing(self, results: list[Evidence], content: Content, left_out: list[str]) -> dict[str, object]:
        if self.request.waive:
            result = "waived"
        elif not results:
            result = "unverified"
        else:
            is_whole = not (content.nested or any(is_work(self.project, path) for path in left_out))
            result = "verified" if is_whole else "partial"
        gates = approvals.gates_of(self.project, self.task.id)
        return {
            "at": clock.stamp(precise=True),
            **task_history.start_time(self.project, self.task),
            "by": self.project.git.author(),
            "work": content.work,
            "checks": [],
            "result": result,
            "approvals": [approvals.as_record(gate) for gate in gates if gate.verdict == "approved"],
            **({"no_changes": self.request.no_changes} if self.request.no_changes else {}),
        }

    def _commit(
        self, closing: dict[str, object], content: Content, own: list[str], left_out: list[str], last_try: bool
    ) -> Closed | None:
        """None when a git hook changed the content, so that the checks must run once more."""
        project, task = self.project, self.task
        closed: dict[str, object] = {"status": "done", "closed": closing}
        task_files.read_page(project.layout, task.path).edited(closed)  # refuses now what would be too large later
        sheets: dict[str, str] = {}
        try:
            self._commit_as_pending()
            with provisional.until_committed(project.layout) as write:
                hook_state.write_json(_last_closing(project), closing)
                task = self._write(write, closed)
                self.proof.note_resolution(own)
                sheets = task_folders.close(project, task)
                paths = list(dict.fromkeys([*own, *commits.changed_under(project, self._records())]))
                if not paths and project.git.is_ignored(task.path):
                    return Closed(task=task)
                allows = partial(holds_what_was_checked, project, checked=content, left_out=left_out)
                return Closed(task=task, commit=commits.make_commit(project, paths, self._message(closing), allows))
        except BaseException as error:
            if not _is_committed(project, task):
                task_folders.put_back(sheets)
            if isinstance(error, TreeRefused):
                return None
            if isinstance(error, GitFailed) and not last_try and read_content(project).work != content.work:
                return None
            raise

    def _commit_as_pending(self) -> None:
        """Reverting the closing commit must reopen the task, not delete it."""
        if self.project.git.show("HEAD", self.task.path) is None:
            with provisional.until_committed(self.project.layout) as write:
                self._write(write, {"status": "pending", "closed": None})
                subject = f"chore(tasks): add {commit_message.shortened(self.task.title)}"
                commits.commit_records(self.project, subject, [self.task.path, *self._former_paths()])

    def _write(self, write: Callable[[Texts], None], changes: dict[str, object]) -> Task:
        project, path = self.project, self.task.path
        with project.writing():
            queue = load_queue(project)
            if not self.is_repair:
                # The checks took time: the claim may have been taken or released meanwhile.
                claiming.hold(project, self.actor, queue, claiming.named_or_active(queue, self.task.id))
                if self.task.id not in queue.claims:
                    message = f"Task {self.task.ref} was released while its checks ran."
                    raise Refused("claim-lost", message, f"`stepwell start {self.task.id}` takes it again.")
            page = Page(task_files.read_page(project.layout, path).edited(changes), path)
            task = task_files.task_of(page)
            write({path: page.text})
        return task

    def _former_paths(self) -> list[str]:
        """Where HEAD has this task, if its file was renamed. Left there, it would be in every clone twice."""
        former = []
        for path in commits.changed_under(self.project, [TASKS]):
            if not os.path.lexists(self.project.layout.at(path)):
                with suppress(BadFile):
                    if Page(self.project.git.show("HEAD", path) or "", path).text_of("id") == self.task.id:
                        former.append(path)
        return former

    def _records(self) -> list[str]:
        included = [RECORDS if path == "." else path for path in self.request.include]
        config = [CONFIG] if self.baseline.checks != self.project.config.checks else []
        return [
            self.task.path,
            f"{WORK}/{self.task.id}",
            *config,
            *(path for path in included if is_under(path, RECORDS)),
        ]

    def _message(self, closing: dict[str, object]) -> str:
        task, request = self.task, self.request
        is_fix = task.severity or closing.get("workflow") == "debug"
        usual = "fix" if is_fix else "chore" if request.no_changes or self.is_repair else "feat"
        types = self.project.config.commit.types
        text = commit_message.scoped_subject(
            (request.subject or "").strip() or commit_message.shortened(task.title),
            kind=request.kind,
            default_kind=usual if usual in types or not types else types[0],
            scope=task.ref,
        )
        return commit_message.compose(text, [(TASK_TRAILER, task.id), (EVIDENCE_TRAILER, _evidence(closing))])
