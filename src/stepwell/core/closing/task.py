"""The closing of a task: its record and its commit."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

from stepwell.core import acceptance, approvals, baselines, claiming, commits, task_folders, task_history
from stepwell.core.checks import Progress
from stepwell.core.closing.operation import Closing, Write
from stepwell.core.closing.request import DoneRequest
from stepwell.core.closing.source_issue import with_closes
from stepwell.core.content import Content, split_changes
from stepwell.core.proof.change import Change, change_of
from stepwell.core.proof.extra_runs import ExtraRuns
from stepwell.core.proof.prover import Prover
from stepwell.core.proof.regression import Regression
from stepwell.core.queue import load_queue, look_at_tasks_meanwhile
from stepwell.core.workflows import flows
from stepwell.model import commit_message
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.commit_message import EVIDENCE_TRAILER, TASK_TRAILER
from stepwell.model.config import Check
from stepwell.model.errors import BadFile, Refused
from stepwell.model.evidence import Evidence
from stepwell.model.proof import MOST_NAMES, Proof
from stepwell.model.task import Task
from stepwell.store.layout import CONFIG, LEARNINGS, NOTES, RECORDS, TASKS, WORK, is_under
from stepwell.store.project import Project
from stepwell.store.records import task_files
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import flow_runs, last_closing, provisional
from stepwell.system.spawn import meanwhile


class TaskClosing(Closing):
    """What the closing of a task is, wherever it is made."""

    def __init__(self, project: Project, actor: Actor, progress: Progress, task: Task, baseline: Baseline) -> None:
        super().__init__(project, actor, progress)
        self.task, self.baseline = task, baseline
        self.checks += acceptance.checks_of(project, task)
        self.include: list[str] = []  # paths that count as the task's, though they were changed before its start
        self.proven_by: list[str] = []
        self.remarks: list[str] = []
        self.runs = ExtraRuns(project, actor, progress, baseline.ignored, self.resources)
        self._prover: Prover | None = None
        self._early: tuple[Content, Callable[[], Change]] | None = None

    @property
    def prover(self) -> Prover:
        """For the content that the checks last ran on."""
        if not (self._prover and self._prover.change.end == self.content.work):
            find = self._early[1] if self._early and self._early[0] == self.content else self._change_finder()
            of_project = [pair for pair in self.checked() if not acceptance.is_acceptance(pair[0])]
            self._prover = Prover(find(), self.runs, of_project)
        return self._prover

    def while_checking(self) -> None:
        self._early = (self.content, meanwhile(self._change_finder()))

    def _change_finder(self) -> Callable[[], Change]:
        """It asks only git, so another thread may call it."""
        content, start = self.content, self.baseline
        if self.task.severity and not self.actor.in_run:  # an issue's own baseline does not follow pulls
            start = baselines.past_pulls(self.project, self.task.id, start, content.branch, content.head)
        return lambda: change_of(self.project, start, content, self.include)

    def checked(self) -> list[tuple[Check, Evidence]]:
        return list(zip(self.checks, self.results, strict=False))

    def proof(self) -> Proof:
        remarks = [*self.remarks, *(self._prover.remarks() if self._prover else ())]
        return Proof(
            proven=bool(self.proven_by),
            by=self.proven_by[:MOST_NAMES],
            flags=self.flags,
            remarks=list(dict.fromkeys(remarks)),
        )

    def record(self) -> dict[str, Any]:
        proof = self.proof().as_dict()
        return super().record() | {"proof": {key: value for key, value in proof.items() if value or key != "remarks"}}

    def closed_page(self, record: dict[str, Any]) -> Page:
        return self.edited_page({"status": "done", "closed": record})

    def edited_page(self, changes: dict[str, object]) -> Page:
        return Page(task_files.read_page(self.project.layout, self.task.path).edited(changes), self.task.path)

    def with_trailers(self, text: str, record: dict[str, Any]) -> str:
        message = commit_message.compose(text, [(TASK_TRAILER, self.task.id), (EVIDENCE_TRAILER, _evidence(record))])
        return with_closes(self.project, self.task, message)

    def passes_as_message(self, message: str) -> bool:
        subject, config, names = message.partition("\n")[0], self.project.config.commit, (self.task.id, self.task.step)
        return not commit_message.objection(subject, config, in_task=True, names_task=names.__contains__)


class DoneClosing(TaskClosing):
    """A task is closed in the worktree where it was done. One that was marked done by hand has no baseline."""

    tries = 2
    red_hint = "Fix the cause and run `stepwell done` again."

    def __init__(
        self,
        project: Project,
        actor: Actor,
        progress: Progress,
        task: Task,
        baseline: Baseline | None,
        request: DoneRequest,
    ) -> None:
        super().__init__(project, actor, progress, task, baseline or baselines.present(project))
        self.request, self.include, self.is_repair = request, request.include, baseline is None
        self.waived: list[Check] = []
        self.lost_commands: list[str] = []  # acceptance commands that have gone from the task's file
        self.look_at_tasks = ExitStack()  # it begins while git commits; leaving this waits for it
        self._first_commit: commits.Commit | None = None  # of a task that had never been committed

    @property
    def default_type(self) -> str:
        """The commit's type, where neither `--type` nor the subject gives one."""
        task, types = self.task, self.project.config.commit.types
        if task.type in types:
            return task.type
        flow = flow_runs.read_flow(self.project, task.id)
        is_fix = task.severity or (flow and flow.as_record()["workflow"] == "debug")
        usual = "fix" if is_fix else "chore" if self.request.no_changes or self.is_repair else "feat"
        return usual if usual in types or not types else types[0]

    @property
    def commit_type(self) -> str:
        request = self.request
        return request.kind or commit_message.type_of(request.subject or self.task.title) or self.default_type

    @cached_property
    def regression(self) -> Regression:
        return Regression(self.project, self.actor, self.task, self.baseline, self.request)

    def own_files(self) -> list[str]:
        return split_changes(self.content, self.baseline, self.request.include)[0]

    def left_out(self) -> list[str]:
        return split_changes(self.content, self.baseline, self.request.include)[1]

    def result(self) -> str:
        return "waived" if self.waived else super().result()

    def record(self) -> dict[str, Any]:
        project, task, request, record = self.project, self.task, self.request, super().record()
        record["checks"] += [
            {"name": check.name, "command": check.command, "result": "waived", "reason": request.reason}
            for check in self.waived
        ]
        # Approvals from before this attempt, such as that of a halt, belong in the record too.
        gates = approvals.gates_of(project, task.id)
        record["approvals"] = [approvals.as_record(gate) for gate in gates if gate.verdict == "approved"]
        record = {"at": record["at"], **task_history.start_time(project, task), **record}
        record |= {"no_changes": request.no_changes} if request.no_changes else {}
        if commands := acceptance.as_records(project, self.actor, task, self.baseline):
            record["acceptance"] = commands
        return flows.with_stages(project, task.id, record)

    def before_commit(self, record: dict[str, Any]) -> None:
        """Reverting the closing commit must reopen the task, not delete it. So a new task is committed first."""
        self.closed_page(record)  # what would be too large is refused before any commit
        if self.project.git.show("HEAD", self.task.path) is None:
            with provisional.until_committed(self.project.layout) as write:
                self._write(write, {"status": "pending", "closed": None})
                subject = f"chore(tasks): add {commit_message.shortened(self.task.title)}"
                paths = [self.task.path, *self._former_paths()]
                self._first_commit = commits.commit_records(self.project, subject, paths)

    def after_pre_commit(self) -> None:
        if not self.actor.in_run:  # `done` ends by saying what is next
            self.look_at_tasks.callback(look_at_tasks_meanwhile(self.project))

    @contextmanager
    def written(self, record: dict[str, Any], write: Write) -> Iterator[list[str]]:
        project, own = self.project, self.own_files()
        last_closing.save(project.layout, record)
        task = self._write(write, {"status": "done", "closed": record, **self._removals()})
        self.regression.note_resolution(own)
        generated = task_folders.close(project, task)
        try:
            yield list(dict.fromkeys([*own, *commits.changed_under(project, self._records())]))
        except BaseException:
            if not is_committed(project, task):
                task_folders.put_back(generated)
            raise
        self.task = task

    def message(self, record: dict[str, Any]) -> str:
        task, request = self.task, self.request
        text = commit_message.scoped_subject(
            (request.subject or "").strip() or commit_message.shortened(task.title),
            kind=request.kind,
            default_kind=self.default_type,
            scope=task.ref,
            template=self.project.config.commit.subject,
        )
        return self.with_trailers(text, record)

    def began_on(self, commit: commits.Commit) -> str | None:
        """The commit before those of this closing, if they hold no other records than the task's own."""
        made = [each.made for each in (self._first_commit, commit) if each and each.made]
        records = [path for each in made for path in each.changed if is_under(path, RECORDS)]
        is_plain = all(any(is_under(path, own) for own in self._own_records()) for path in records)
        is_unbroken = all(earlier.hash == later.parent for earlier, later in pairwise(made))
        return made[0].parent if made and is_plain and is_unbroken and not self.is_repair else None

    def unsettled(self) -> Refused:
        hint = "Run the git hooks' formatters until they change nothing, then run `stepwell done` again."
        return Refused("unsettled", "A git hook changed the files again after the checks ran.", hint)

    def _write(self, write: Write, changes: dict[str, object]) -> Task:
        with self.project.writing() as writing:
            if not self.is_repair:
                self._require_still_held()
            page = self.edited_page(changes)
            task = task_files.task_of(page)
            if not self.is_repair:  # the hooks are told only of this task, so the others need not be looked at again
                writing.queue = load_queue(self.project)
                writing.queue.by_id[self.task.id] = task
            write({page.path: page.text})
        return task

    def _removals(self) -> dict[str, object]:
        """Who let the lost commands go, so that neither a landing nor a later attempt asks again."""
        if not self.lost_commands:
            return {}
        approver = next((gate.by for gate in self.approved if gate.kind == acceptance.REMOVAL), None)
        page = task_files.read_page(self.project.layout, self.task.path)
        return acceptance.changed_fields(page, gone=self.lost_commands, by=approver or self.author())

    def _require_still_held(self) -> None:
        """The checks took time: the claim may have been taken or released meanwhile."""
        queue = load_queue(self.project)
        claiming.hold(self.project, self.actor, queue, claiming.named_or_active(queue, self.task.id))
        if self.task.id not in queue.claims:
            message = f"Task {self.task.ref} was released while its checks ran."
            raise Refused("claim-lost", message, f"Run `stepwell start {self.task.id}`, then `stepwell done` again.")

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
        return [*self._own_records(), *config, *(path for path in included if is_under(path, RECORDS))]

    def _own_records(self) -> list[str]:
        return [self.task.path, f"{WORK}/{self.task.id}", f"{NOTES}/{self.task.id}", LEARNINGS]


def is_committed(project: Project, task: Task, *, must_be_ours: bool = True) -> bool:
    """Whether a commit has closed the task already. A closing that `done` did not write here may have been typed."""
    if not (task.status == "done" and task.result):
        return False
    ours = last_closing.read(project.layout)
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


def _evidence(record: dict[str, Any]) -> str:
    return f"{record['result']} {record['work']}"
