"""An issue closes only on a proven regression test: one that fails without the fix and passes with it.

Both runs happen in temporary worktrees that differ by nothing but the fix, so a test that fails for want of its
surroundings proves nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.core.closing.request import DoneRequest
from stepwell.core.content import Content, is_work, read_content, split_changes, work_of
from stepwell.core.proof import regression_rules, test_files
from stepwell.core.proof.regression_rules import CHECK_NAME
from stepwell.core.proof.scratch.worktree import scratch_worktree
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.config import Check
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.evidence import Evidence
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.store.layout import is_under
from stepwell.store.project import Project
from stepwell.store.records import history, markdown, task_files
from stepwell.store.state import issue_openings
from stepwell.system import files, process, trees
from stepwell.system.git import nul_list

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


class Proof:
    """What one attempt to close a task owes. For a task that is no issue, that is nothing."""

    def __init__(self, project: Project, actor: Actor, task: Task, baseline: Baseline, request: DoneRequest) -> None:
        self.project, self.actor, self.task, self.baseline = project, actor, task, baseline
        self.tests, self.include, self.command = request.tests, request.include, (request.test_command or "").strip()
        self.checks: list[Check] = []  # to run on the fix, with the project's own
        self.record: dict[str, object] = {}
        self.is_due = False
        if not is_owed(project, actor, task, baseline.head):
            if (self.tests or self.command) and not task.severity:
                hint = "Leave out `--test` and `--test-command`: the checks run anyway."
                raise WrongUsage(f"Task {task.ref} is not an issue, so it has no regression test.", hint)
            return
        self.is_due = CHECK_NAME not in request.waive
        if self.is_due:
            self._find_test(read_content(project))
        self.checks = [Check(name=CHECK_NAME, command=self.command, tests=True, timeout=project.config.longest_timeout)]

    def prove(self, content: Content, progress: Progress) -> dict[str, object]:
        """What the task's closing gains. Call it once the test is green on `content`."""
        if not self.is_due:
            return {}
        check = self.checks[0]
        before = self._before(content)
        _, fixed = self._run(check.replace(name=f"{CHECK_NAME}, with the fix"), content.work, progress)
        if not fixed.green:
            message = "The regression test passes here, but not in a temporary worktree that holds the same code."
            hint = (
                "Only installed dependencies are lent to that worktree, and of a submodule only what it has committed. "
                "If the test needs a build or another ignored folder, make it there: --test-command 'make && ...'"
            )
            raise Refused("test-not-portable", f"{message}\n{checks.describe_failure(fixed)}", hint)
        # The bug may be a hang. The same test has just ended, so there is no need to wait for the whole limit.
        limit = min(check.timeout, 30 + 10 * round(fixed.seconds))
        code, old = self._run(check.replace(name=f"{CHECK_NAME}, without the fix", timeout=limit), before, progress)
        if code == 0:
            hint = f"Write a test that shows the bug.{self._left_out_hint(content)} {_WAIVE}"
            message = f"The regression test passes without the fix too, so it proves nothing.\nWhole log: {old.log}"
            raise Refused("test-passes-before", message, hint)
        if code and (why := regression_rules.why_not_failing(code, process.read_tail(old.log, _READ_BYTES))):
            message = f"The regression test could not start on the code from before the fix: {why}."
            hint = f"It must run there and fail: test through names that the old code has. {_WAIVE}"
            raise Refused("test-did-not-start", f"{message}\nWhole log: {old.log}", hint)
        self.record = {"test": self.tests, "command": self.command, "before": before, "failure": old.failure}
        return {"regression": self.record}

    def note_resolution(self, changed: list[str]) -> None:
        """Add the proof to the issue's Resolution, after whatever is written there."""
        if not self.record:
            return
        with self.project.writing(touches_tasks=False):
            page = task_files.read_page(self.project.layout, self.task.path)
            body = files.normalised(page.body)
            fix = [path for path in changed if not self._is_test(path)]
            note = (
                f"Regression test: {some_of(self.tests) or self.command}. It fails without the fix "
                f"({self.record['failure']}) and passes with it.{f' Changed: {some_of(fix, 20)}.' * bool(fix)}"
            )
            if note not in body:
                text = markdown.appended(body, "Resolution", f"\n{note}")
                files.write(self.project.layout.at(page.path), page.with_body(text))

    def _find_test(self, content: Content) -> None:
        project, close = self.project, f"stepwell issue close {self.task.id}"
        for test in self.tests:
            path = regression_rules.file_of(test)
            if not project.git.resolve(f"{content.work}:{path}"):
                why = "is ignored by git" if os.path.exists(project.layout.at(path)) else "does not exist"
                hint = f"Name a test that can be committed: `{close} --test PATH`."
                raise Refused("no-regression-test", f"The regression test {path} {why}.", hint)
        if not (self.tests or self.command):
            changes = trees.differences(project.git, self._before(content, with_tests=False), content.work)
            self.tests = [
                path for path, blob in changes.items() if blob != trees.DELETED and test_files.is_test_file(path)
            ]
        if not (self.tests or self.command):
            message = f"Issue {self.task.ref} needs a regression test, and no test file changed with the fix."
            hint = f"Write a test that fails without the fix, then run `{close} --test PATH`. {_WAIVE}"
            raise Refused("no-regression-test", message, hint)
        configured = [check.command for check in project.config.checks]
        self.command = self.command or regression_rules.command_for(self.tests, configured, self._read) or ""
        if not self.command:
            hint = f"Say how: `{close} --test PATH --test-command CMD`."
            raise Refused("no-test-command", f"Stepwell does not know how to run {some_of(self.tests)}.", hint)

    def _read(self, path: str) -> str:
        full = self.project.layout.at(path)
        return process.read_tail(full, _READ_BYTES) if os.path.isfile(full) else ""

    def _before(self, content: Content, *, with_tests: bool = True) -> str:
        """The present content without the fix: the newest known state that differs from it in more than tests."""
        _, left_out = split_changes(content, self.baseline, self.include)
        for state in self._earlier_states():
            changes = trees.differences(self.project.git, state, content.work)
            added = trees.differences(self.project.git, state, content.work, "--diff-filter=A")
            # What will not be committed must not be the reason why the test passes.
            same = set(left_out) | {p for p in changes if self._is_test(p) or (p in added and self._is_named(p))}
            if changes.keys() - same:
                kept = same if with_tests else set(left_out)
                return self._changed(state, {path: changes[path] for path in changes.keys() & kept})
        message = f"Nothing but tests has changed since issue {self.task.ref} was opened, so there is no fix to prove."
        hint = f"Make the fix, add a regression test, and try again.{self._left_out_hint(content)} {_WAIVE}"
        raise Refused("no-fix", message, hint)

    def _earlier_states(self) -> Iterator[str]:
        project, start = self.project, self.baseline
        if not start.has_commits:
            empty = project.git.run("hash-object", "-w", "-t", "tree", "--stdin")
            head = (
                work_of(project, start.head) if start.head and project.git.resolve(f"{start.head}^{{tree}}") else None
            )
            if head or not start.head:
                found = {path: blob for path, blob in start.dirty.items() if is_work(project, path)}
                mine = {path for path in found if any(is_under(path, each) for each in self.include)}
                yield self._changed(head or empty, {path: found[path] for path in found.keys() - mine})
        opening = issue_openings.read(project, self.task.id)
        if opening and project.git.resolve(f"{opening.work}^{{tree}}"):
            yield opening.work
        elif added := history.commits_of(project.git, self.task.path):
            yield work_of(project, added[0])

    def _changed(self, tree: str, changes: dict[str, str]) -> str:
        gone = f"0 {'0' * len(tree)}"
        entries = [f"{gone if blob == trees.DELETED else blob}\t{path}" for path, blob in changes.items()]
        with trees.scratch_index(self.project.git, self.project.layout.git_dir) as index:
            index.run("read-tree", tree)
            index.run("update-index", "--replace", "-z", "--index-info", feed=nul_list(entries))
            return index.run("write-tree")

    def _is_test(self, path: str) -> bool:
        return test_files.belongs_to_tests(path) or any(is_under(path, regression_rules.file_of(t)) for t in self.tests)

    def _is_named(self, path: str) -> bool:
        """A new script that the command runs is the test."""
        return not self.tests and bool(re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w./-])", self.command))

    def _left_out_hint(self, content: Content) -> str:
        _, left_out = split_changes(content, self.baseline, self.include)
        return f" If the fix is in {some_of(left_out)}, changed earlier, add `--include PATH`." if left_out else ""

    def _run(self, check: Check, tree: str, progress: Progress) -> tuple[int | None, Evidence]:
        with scratch_worktree(self.project.git, tree) as (folder, variables):
            command = re.sub(rf"{re.escape(self.project.root)}(?![\w.-])", lambda _: folder, check.command)
            moved = check.replace(command=command, tests=True)
            return checks.run_in(folder, self.project, self.actor, moved, tree, progress, variables)


def changed_tests(project: Project, tests: list[str]) -> list[str]:
    """The named tests that are uncommitted. They belong in the commit even if they were written before `start`."""
    paths = [f":(literal){regression_rules.file_of(test)}" for test in tests]
    return project.git.status(*paths).changed if paths else []
