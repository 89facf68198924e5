"""The one way to close anything: judge the conditions, run the checks, and commit exactly what they ran on.

`done`, a run's landing and `phase close` each describe their closing with a subclass of `Closing`, and call `close`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from typing import Any, TypeVar

from stepwell.core import approvals, checks, commits
from stepwell.core.checks import Progress
from stepwell.core.commits import Commit
from stepwell.core.content import Content, holds_what_was_checked, is_work, read_content
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.gate import Gate
from stepwell.model.proof import Flag
from stepwell.store.project import Project
from stepwell.store.records.batch import Texts
from stepwell.store.state import provisional
from stepwell.system import clock
from stepwell.system.git import GitFailed
from stepwell.system.git_commit import TreeRefused
from stepwell.system.spawn import meanwhile

Verdict = Refused | Gate | list[Flag] | None
"""A condition refuses, asks for a person's approval, flags, or passes."""

Write = Callable[[Texts], None]


class Closing(ABC):
    """One attempt to close a task or a phase: what its conditions look at, and how it is committed."""

    tries = 1  # with 2, the checks run once more when a git hook changes the content
    fresh = False  # whether green evidence for the same content is run again
    red_hint = ""

    def __init__(self, project: Project, actor: Actor, progress: Progress) -> None:
        self.project, self.actor, self.progress = project, actor, progress
        self.checks: list[Check] = list(project.config.checks)
        self.results: list[Evidence] = []
        self.flags: list[Flag] = []
        self.approved: list[Gate] = []
        self.facts: dict[str, Any] = {}  # what conditions add to the record
        self.resources = ExitStack()  # such as scratch worktrees; they go when the attempt ends
        self.author = meanwhile(project.git.author)

    @cached_property
    def content(self) -> Content:
        """As it stands; once the checks have run, as they saw it."""
        return read_content(self.project)

    def left_out(self) -> list[str]:
        """Changed files that the commit will not hold."""
        return []

    def result(self) -> str:
        if not self.results:
            return "unverified"
        is_whole = not (self.content.nested or any(is_work(self.project, path) for path in self.left_out()))
        return "verified" if is_whole else "partial"

    def record(self) -> dict[str, Any]:
        """The `closed` of the task or phase."""
        return {
            "at": clock.stamp(precise=True),
            "by": self.author(),
            "work": self.content.work,
            "checks": [checks.as_record(result) for result in self.results],
            "result": self.result(),
            "approvals": [approvals.as_record(gate) for gate in self.approved],
            **self.facts,
        }

    def while_checking(self) -> None:
        """Begin what the later conditions will need, if the checks leave the content as it is."""
        return

    def before_commit(self, record: dict[str, Any]) -> None:
        """Commit whatever must come first."""
        return

    def after_pre_commit(self) -> None:
        """Git's pre-commit hook has run, and the commit is about to be judged and made."""
        return

    @abstractmethod
    def written(self, record: dict[str, Any], write: Write) -> AbstractContextManager[list[str]]:
        """Put the record into its file with `write`, and give the paths to commit. With none, no commit is made."""

    @abstractmethod
    def message(self, record: dict[str, Any]) -> str: ...

    def passes_as_message(self, message: str) -> bool:
        """Whether Stepwell's commit-msg hook is sure to leave it as it is."""
        return False

    def unsettled(self) -> Refused:
        return TreeRefused()


AnyClosing = TypeVar("AnyClosing", bound=Closing)
Conditions = Sequence[Callable[[AnyClosing], Verdict]]


def close(closing: AnyClosing, before_checks: Conditions[AnyClosing], after: Conditions[AnyClosing]) -> Commit | None:
    """Until the commit stands, a refusal or a failure leaves every file as it was."""
    project = closing.project
    with project.committing(), closing.resources:
        _judge(closing, before_checks)
        early_flags = closing.flags
        just_read = vars(closing).get("content")
        if just_read:
            closing.while_checking()
        for tries_left in reversed(range(closing.tries)):
            closing.flags = list(early_flags)
            closing.results, closing.content = checks.verify(
                project,
                closing.actor,
                closing.checks,
                fresh=closing.fresh,
                content=just_read,
                progress=closing.progress,
            )
            just_read = None
            checks.require_green(closing.results, closing.red_hint)
            _judge(closing, after)
            try:
                return _commit(closing)
            except TreeRefused:
                continue
            except GitFailed:
                # A formatter's hook fails once it has rewritten a file.
                if not tries_left or read_content(project).work == closing.content.work:
                    raise
    raise closing.unsettled()


def _judge(closing: AnyClosing, conditions: Conditions[AnyClosing]) -> None:
    for condition in conditions:
        verdict = condition(closing)
        if isinstance(verdict, Refused):
            raise verdict
        if isinstance(verdict, Gate):
            closing.approved.append(approvals.require(closing.project, closing.actor, verdict))
        elif verdict:
            closing.flags += verdict


def _commit(closing: Closing) -> Commit | None:
    project, record = closing.project, closing.record()
    checked, left_out = closing.content, closing.left_out()

    def allows(tree: str) -> bool:
        closing.after_pre_commit()
        return holds_what_was_checked(project, tree, checked, left_out)

    closing.before_commit(record)
    with provisional.until_committed(project.layout) as write, closing.written(record, write) as paths:
        if not paths:
            return None
        message = closing.message(record)
        return commits.make_commit(project, paths, message, allows, is_judged=closing.passes_as_message(message))
