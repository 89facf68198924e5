"""An issue closes only on a proven regression test: one that fails without the fix and passes with it.

Both runs happen in temporary worktrees that differ by nothing but the fix, so a test that fails for want of its
surroundings proves nothing.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator

from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.core.closing.request import DoneRequest
from stepwell.core.content import Content, is_work, split_changes, work_of
from stepwell.core.proof import regression_rules, test_files
from stepwell.core.proof.change import Change, change_of
from stepwell.core.proof.extra_runs import ExtraRun, ExtraRuns, without_waiting_for_a_hang
from stepwell.core.proof.outcomes import Outcomes, Selection
from stepwell.core.proof.prover import Prover
from stepwell.core.proof.regression_rules import CHECK_NAME
from stepwell.core.proof.suite import Suite
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.config import Check
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.evidence import Evidence
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import one_line, some_of
from stepwell.store.layout import is_under
from stepwell.store.project import Project
from stepwell.store.records import history, task_files
from stepwell.store.state import issue_openings
from stepwell.system import files, process, trees

_READ_BYTES = 1024 * 1024
_WAIVE = f"If no test can show it, a person may approve `--waive {CHECK_NAME} --reason TEXT`."


def is_owed(project: Project, actor: Actor, task: Task, since: str | None = "HEAD") -> bool:
    """Whether a task is an issue that needs the proof. An agent's edit of its file or the config changes nothing."""
    if task.severity and task.severity not in project.config.issues.journal_only:
        return True
    if not actor.in_agent:
        return False
    if issue_openings.read(project, task.id):
        return True
    page = history.page_at(project.git, since or "HEAD", task.path)
    severity = (page and page.text_of("severity")) or task.severity
    if not severity:
        return False
    return (
        severity.lower() not in (history.config_at(project.git, since or "HEAD") or project.config).issues.journal_only
    )


def require_droppable(project: Project, actor: Actor, task: Task) -> None:
    """Only a person lifts an issue's obligation. Call it inside the `writing()` that drops the task."""
    if actor.in_agent and is_owed(project, actor, task):
        hint = f"Fix it and run `stepwell issue close {task.id}`, or ask the person to run `stepwell drop {task.id}`."
        raise Refused("human-only", f"An agent may not drop issue {task.ref}.", hint)
    issue_openings.delete(project, task.id)


class _Way(Record):
    """A command that runs some of the regression tests."""

    tests: list[str]
    check: Check
    command: str  # as the record gives it
    only: Selection | None = None
    result: Evidence | None = None  # on the fix, where a check has already shown it


class Regression:
    """What one attempt to close a task owes. For a task that is no issue, that is nothing."""

    def __init__(self, project: Project, actor: Actor, task: Task, baseline: Baseline, request: DoneRequest) -> None:
        self.project, self.actor, self.task, self.baseline = project, actor, task, baseline
        self.tests, self.include, self.command = request.tests, request.include, (request.test_command or "").strip()
        self.is_owed = is_owed(project, actor, task, baseline.head)
        self.is_due = self.is_owed and CHECK_NAME not in request.waive
        self.record: dict[str, object] = {}
        self.by: list[str] = []  # the tests that failed without the fix
        self._is_given = bool(self.command)
        self._is_named = bool(self.tests)
        self._ways: list[_Way] = []
        self._results: dict[str, Evidence] = {}
        self._note = ""
        self.check = Check(name=CHECK_NAME, command=self.command, tests=True, timeout=project.config.longest_timeout)
        if (self.tests or self.command) and not (self.is_owed or task.severity):
            hint = "Leave out `--test` and `--test-command`: the checks run anyway."
            raise WrongUsage(f"Task {task.ref} is not an issue, so it has no regression test.", hint)

    def find_test(self, content: Content) -> None:
        project, close = self.project, f"stepwell issue close {self.task.id}"
        for test in self.tests:
            path = regression_rules.file_of(test)
            if not project.git.resolve(f"{content.work}:{path}"):
                why = "is ignored by git" if os.path.exists(project.layout.at(path)) else "does not exist"
                hint = f"Name a test that can be committed: `{close} --test PATH`."
                raise Refused("no-regression-test", f"The regression test {path} {why}.", hint)
        if not (self.tests or self.command):
            fix = self._fix(content)
            self.tests = [path for path, entry in fix.new.items() if entry != trees.DELETED and fix.holds_tests(path)]
        if not (self.tests or self.command):
            message = f"Issue {self.task.ref} needs a regression test, and no test file changed with the fix."
            hint = f"Write a test that fails without the fix, then run `{close} --test PATH`. {_WAIVE}"
            raise Refused("no-regression-test", message, hint)

    def run_here(self, prover: Prover, progress: Progress) -> Evidence:
        """Its result on the fix. Where one of the project's checks runs the test, that check's command is narrowed."""
        ways = [] if self._is_given else [way for suite in prover.suites if (way := _narrowed(suite, self.tests))]
        rest = [test for test in self.tests if not any(test in way.tests for way in ways)]
        if rest and self._is_named:
            ways, rest = [], self.tests
        if (rest or not ways) and (command := self.command if self._is_given else self._command_for(rest)):
            ways.append(_Way(tests=rest, check=self.check.replace(command=command), command=command))
        if not ways:
            hint = f"Say how: `stepwell issue close {self.task.id} --test PATH --test-command CMD`."
            raise Refused("no-test-command", f"Stepwell does not know how to run {some_of(self.tests)}.", hint)
        self._results = {}
        self._ways = sorted(ways, key=lambda way: bool(way.result and not way.result.green))
        return self._result_of(self._ways[0], progress)

    def prove(self, content: Content, runs: ExtraRuns) -> Evidence:
        """Call it once the test is green on `content`. It is owed whatever `[proof]` allows.

        Of tests that run under several commands, one must fail without the fix. Returns that command's result here.
        """
        fix = self._fix(content)
        before = fix.new_tests_on_old_code(lambda path: self._goes_with_the_test(fix, path))
        refusals = []
        for way in self._ways:
            result = self._result_of(way, runs.progress)
            try:
                checks.require_green([result], "")
                old = self._failing_run(way, content, before, runs)
            except Refused as refusal:
                refusals.append(refusal)
                continue
            self.by = (old.outcomes.failing if isinstance(old.outcomes, Outcomes) else []) or way.tests or [way.command]
            self.record = {"test": way.tests, "command": way.command, "before": before, "failure": old.result.failure}
            self._note = (
                f"Regression test: {some_of(way.tests) or way.command}. It fails without the fix "
                f"({old.result.failure}) and passes with it."
            )
            return result
        raise refusals[0]

    def note_resolution(self, changed: list[str]) -> None:
        """Add the proof to the issue's Resolution, after whatever is written there."""
        if not self.record:
            return
        from stepwell.store.records import markdown

        with self.project.writing(touches_tasks=False):
            page = task_files.read_page(self.project.layout, self.task.path)
            body = files.normalised(page.body)
            fix = [path for path in changed if not self._is_test(path)]
            note = self._note + f" Changed: {some_of(fix, 20)}." * bool(fix)
            if note not in body:
                text = markdown.appended(body, "Resolution", f"\n{note}")
                files.write(self.project.layout.at(page.path), page.with_body(text))

    def _command_for(self, tests: list[str]) -> str | None:
        return regression_rules.command_for(tests, [check.command for check in self.project.config.checks], self._read)

    def _result_of(self, way: _Way, progress: Progress) -> Evidence:
        if way.command not in self._results:
            result = way.result or checks.verify(self.project, self.actor, [way.check], progress=progress)[0][0]
            self._results[way.command] = result
        return self._results[way.command]

    def _failing_run(self, way: _Way, content: Content, before: str, runs: ExtraRuns) -> ExtraRun:
        fixed = runs.run(way.check, content.work, "with the fix", way.only)
        if not _passes(way, fixed):
            message = "The regression test passes here, but not in a temporary worktree that holds the same code."
            hint = (
                "That worktree gets only the installed dependencies, and of a submodule only what it has committed. "
                "If the test needs a build or another ignored folder, make it there: --test-command 'make && ...'"
            )
            raise Refused("test-not-portable", f"{message}\n{checks.describe_failure(fixed.result)}", hint)
        old = runs.run(without_waiting_for_a_hang(way.check, fixed.result.seconds), before, "without the fix", way.only)
        log = f"Whole log: {old.result.log}"
        is_reported = isinstance(old.outcomes, Outcomes) and old.outcomes.failure
        if _passes(way, old) or (old.exit_code == 0 and not is_reported):
            hint = f"Write a test that shows the bug.{self._left_out_hint(content)} {_WAIVE}"
            message = f"The regression test passes without the fix too, so it proves nothing.\n{log}"
            raise Refused("test-passes-before", message, hint)
        if why := self._why_not_failing(old):
            message = f"The regression test could not start on the code from before the fix: {why}."
            hint = f"It must run there and fail: have it call only functions that the old code already has. {_WAIVE}"
            raise Refused("test-did-not-start", f"{message}\n{log}", hint)
        return old

    def _why_not_failing(self, old: ExtraRun) -> str | None:
        if old.exit_code is None:
            return None  # the bug may be a hang
        if isinstance(old.outcomes, Outcomes):
            return regression_rules.why_none_failed(old.outcomes)
        return regression_rules.why_not_failing(old.exit_code, process.read_tail(old.result.log, _READ_BYTES))

    def _read(self, path: str) -> str:
        full = self.project.layout.at(path)
        return process.read_tail(full, _READ_BYTES) if os.path.isfile(full) else ""

    def _fix(self, content: Content) -> Change:
        """From the newest known state that differs from the present content in more than tests."""
        for change in self._changes_since_earlier_states(content):
            if not all(self._goes_with_the_test(change, path) for path in change.old):
                return change
        message = f"Nothing but tests has changed since issue {self.task.ref} was opened, so there is no fix to prove."
        hint = f"Make the fix, add a regression test, and try again.{self._left_out_hint(content)} {_WAIVE}"
        raise Refused("no-fix", message, hint)

    def _changes_since_earlier_states(self, content: Content) -> Iterator[Change]:
        project, git = self.project, self.project.git
        if not self.baseline.has_commits:
            yield change_of(project, self.baseline, content, self.include)
        opening = issue_openings.read(project, self.task.id)
        if opening and git.resolve(f"{opening.work}^{{tree}}"):
            state = opening.work
        elif added := history.commits_of(git, self.task.path):
            state = work_of(project, added[0])
        else:
            return
        # What will not be committed must not be the reason why the test passes.
        left_out = [path for path in split_changes(content, self.baseline, self.include)[1] if is_work(project, path)]
        yield Change(project, trees.with_changes(git, state, {p: content.dirty[p] for p in left_out}), content.work)

    def _goes_with_the_test(self, change: Change, path: str) -> bool:
        """A new script that the command runs is the test, too."""
        is_named = self._is_given and re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w./-])", self.command)
        return self._is_test(path) or bool(is_named and not self.tests and change.is_added(path))

    def _is_test(self, path: str) -> bool:
        """A Rust source file holds both its tests and the fix."""
        is_named = any(is_under(path, regression_rules.file_of(test)) for test in self.tests)
        return test_files.belongs_to_tests(path) or (is_named and not path.endswith(".rs"))

    def _left_out_hint(self, content: Content) -> str:
        _, left_out = split_changes(content, self.baseline, self.include)
        return f" If the fix is in {some_of(left_out)}, changed earlier, add `--include PATH`." if left_out else ""


def _narrowed(suite: Suite, tests: list[str]) -> _Way | None:
    """The check's own command, for those of these tests that it runs."""
    if not (suite.now and suite.calls_a_known_runner):
        return None
    named = {test: found for test in tests if (found := regression_rules.named_in(suite.now, test))}
    if not named:
        return None
    chosen = list({name: test for found in named.values() for name, test in found.items()}.values())
    command = f"{suite.check.command} # only {one_line(shlex.join(named))}"
    executed = sum(test.executed for test in chosen)
    failure = None if executed else "no test executed"
    return _Way(
        tests=list(named),
        check=suite.check.replace(name=CHECK_NAME, tests=True),
        command=command,
        only=Selection(tests=chosen),
        result=suite.result.replace(name=CHECK_NAME, command=command, tests=executed, failure=failure),
    )


def _passes(way: _Way, run: ExtraRun) -> bool:
    """A narrowed command may exit with an error for other reasons, such as low coverage."""
    if way.only and isinstance(run.outcomes, Outcomes):
        return bool(run.outcomes.executed) and not run.outcomes.failure
    return run.result.green


def changed_tests(project: Project, tests: list[str]) -> list[str]:
    """The named tests that are uncommitted. They belong in the commit even if they were written before `start`."""
    paths = [f":(literal){regression_rules.file_of(test)}" for test in tests]
    return project.git.status(*paths).changed if paths else []
