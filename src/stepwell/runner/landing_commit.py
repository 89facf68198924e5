"""The one commit that a task lands as: the attempt's closing, renewed for the content that it has on top of the tip."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from stepwell.core import acceptance
from stepwell.core.closing import conditions
from stepwell.core.closing.operation import Verdict, Write, close
from stepwell.core.closing.task import TaskClosing
from stepwell.core.content import Content, note_work, work_of
from stepwell.model.claim import Baseline
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.runner.attempt import Attempt
from stepwell.runner.worker import Worker, actor_of
from stepwell.store.project import Project


def checks_owed(project: Project, task: Task, attempt: Attempt) -> list[Check]:
    owed = [*project.config.checks, *acceptance.checks_of(project, task)]
    return [check for check in owed if check.name not in waived_in(attempt)]


def commit_landing(
    worker: Worker, project: Project, task: Task, attempt: Attempt, *, tip: str, own: list[str], checked: Content
) -> str:
    """The checks have just passed on `checked` in this worktree, so `close` finds their evidence.

    It looks at the files again before it commits.
    """
    before = Baseline(head=tip, branch=None, work=work_of(project, tip), dirty={}, checks=project.config.checks)
    landing = _Landing(worker, project, task, before, attempt, own)
    landing.content = checked.replace(head=tip)
    commit = close(landing, (), [*map(_unless_approved, conditions.AFTER_CHECKS_OF_A_LANDING)])
    assert commit
    if landing.result() == "verified":
        note_work(project, commit.hash, landing.content.work)
    return commit.hash


class _Landing(TaskClosing):
    def __init__(
        self, worker: Worker, project: Project, task: Task, before: Baseline, attempt: Attempt, own: list[str]
    ) -> None:
        super().__init__(project, actor_of(task.id), worker.progress(task.id), task, before)
        self.attempt, self.own, self.cost = attempt, own, worker.cost_of(attempt)
        self.checks = checks_owed(project, task, attempt)

    def left_out(self) -> list[str]:
        own = set(self.own)
        return [path for path in self.content.dirty if path not in own]

    def result(self) -> str:
        return "waived" if waived_in(self.attempt) else super().result()

    def record(self) -> dict[str, Any]:
        earlier, renewed = self.attempt.closing, super().record()
        names = {check.name for check in self.checks}
        renewed["checks"] += [each for each in earlier.get("checks", []) if each["name"] not in names]
        renewed["approvals"] = [*earlier.get("approvals", []), *renewed["approvals"]]
        cost = {"cost_usd": self.cost} if self.cost else {}
        return {**earlier, **{key: renewed[key] for key in ("at", "work", "checks", "result", "approvals")}, **cost}

    @contextmanager
    def written(self, record: dict[str, Any], write: Write) -> Iterator[list[str]]:
        write({self.task.path: self.closed_page(record).text})
        yield [*self.own, self.task.path]

    def message(self, record: dict[str, Any]) -> str:
        return self.with_trailers(self.attempt.message, record)

    def unsettled(self) -> Refused:
        return Refused("unsettled", "Files changed after the checks ran, perhaps by a git hook.")


def _unless_approved(condition: Callable[[TaskClosing], Verdict]) -> Callable[[_Landing], Verdict]:
    """The change has applied cleanly, so what a person approved of it still holds."""

    def judge(landing: _Landing) -> Verdict:
        verdict, approved = condition(landing), [each["gate"] for each in landing.attempt.closing.get("approvals", [])]
        return None if isinstance(verdict, Gate) and verdict.kind in approved else verdict

    return judge


def waived_in(attempt: Attempt) -> list[str]:
    return [each["name"] for each in attempt.closing.get("checks", []) if each.get("result") == "waived"]
