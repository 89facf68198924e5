"""One test check of a closing: what its tests do now, what they did at the start, and what they do on other code."""

from __future__ import annotations

from functools import cached_property

from stepwell.core import check_paths, checks
from stepwell.core.proof import test_files
from stepwell.core.proof.change import Change
from stepwell.core.proof.extra_runs import ExtraRun, ExtraRuns, NotRun, without_waiting_for_a_hang
from stepwell.core.proof.outcomes import Outcomes, Selection, Test
from stepwell.model.config import Check
from stepwell.model.evidence import Evidence
from stepwell.model.text import some_of
from stepwell.system import trees

Tests = dict[str, Test]


class Suite:
    def __init__(self, check: Check, result: Evidence, change: Change, runs: ExtraRuns) -> None:
        self.check, self.result, self.change, self.runs = check, result, change, runs
        found = checks.outcomes_of(change.project, result)
        self.now = found if isinstance(found, Outcomes) else None
        is_untouched = bool(check.paths) and checks.holds_for(change.project, result, change.start)
        self.unknown = [] if self.now or is_untouched else [str(found)]  # why something could not be shown
        self.remarks: list[str] = []
        self._is_repeated = False

    @cached_property
    def start(self) -> Outcomes | None:
        """The outcomes on the starting code."""
        if self.now is None or not self.change.old:
            return self.now
        run = self._known_start() or self._first_tests() or self._fetched_start()
        if run is None:
            return None
        if not isinstance(run.outcomes, Outcomes):
            self.unknown.append(
                f"on the starting code it gave no per-test results ({run.result.failure or run.outcomes})"
            )
            return None
        if not run.outcomes.failure:
            return run.outcomes
        self.remarks.append(f"Check `{self.check.name}` was already red at the start: {run.outcomes.failure}.")
        return self._completed(run.outcomes)

    @cached_property
    def count_at_start(self) -> int | None:
        """Where only a runner's summary line says how many tests executed."""
        if self.now is not None:
            return self.start.executed if self.start else None
        if self.result.tests is None or not self.change.old:
            return self.result.tests
        run = self._known_start() or self._fetched_start()
        return run.result.tests if run else None

    @cached_property
    def can_narrow(self) -> bool:
        return self.calls_a_known_runner and not (self.now and self.now.from_junit)

    @cached_property
    def calls_a_known_runner(self) -> bool:
        from stepwell.core.proof import runners

        has_files = self.now is not None and all(test.file for test in self.now.tests.values())
        return has_files and runners.can_narrow(self.check, self.change.project.root)

    def failing_on(self, tree: str, tests: Tests, purpose: str) -> list[str]:
        """Those of these tests that fail on `tree`, or that do not load there."""
        run = self._run(without_waiting_for_a_hang(self.check, self.result.seconds), tree, tests, purpose)
        found = run.outcomes
        if not isinstance(found, Outcomes):
            # A build that fails, or a hang, keeps every test from passing. Unless it does so at the start, too.
            if run.result.green or self.start is None:
                raise NotRun(f"{purpose} it gave no per-test results ({run.result.failure or found})")
            self.remarks.append(f"{purpose.capitalize()}, the check was red with no results, which counts as failing.")
            return list(tests)
        if not self.can_narrow and (others := self._failing_bystanders(found, tests)):
            raise NotRun(f"{some_of(others, 3)} cannot pass in a scratch worktree, so a failure there shows nothing")
        if found.unloadable:
            files = some_of(list(found.unloadable), 3)
            self.remarks.append(f"{purpose.capitalize()}, {files} did not load, which counts as failing.")
        is_cut_short = bool(found.unloadable) or run.exit_code is None
        red_files = {test.file for test in found.tests.values() if test.failed}  # a test with no name is a whole file
        return [
            name
            for name in tests
            if (found.tests[name].failed if name in found.tests else is_cut_short or name in red_files)
        ]

    def confirmed_on(self, tree: str, tests: Tests, purpose: str) -> list[str]:
        """Those of these tests that pass on `tree`, as they should. The others fail for want of their surroundings."""
        if not tests or not self.can_narrow:
            return list(tests)
        found = self._run(self.check, tree, tests, purpose, is_control=True).outcomes
        passing = found.tests if isinstance(found, Outcomes) else {}
        return [name for name in tests if name in passing and passing[name].is_green]

    def is_test(self, path: str) -> bool:
        """Whether a file goes with the tests, and not with the code."""
        return test_files.belongs_to_tests(path) or path in self._other_test_files

    @cached_property
    def _other_test_files(self) -> set[str]:
        """Those with names of the project's own choice. A source file with doctests or inline tests is none."""
        from stepwell.core.proof.test_source import own_name, written_tests

        names: dict[str, set[str]] = {}
        for test in self.now.tests.values() if self.now else ():
            if test.file in self.change.old and not test.file.endswith(".rs"):
                names.setdefault(test.file, set()).add(own_name(test.name))
        return {
            path
            for path in names
            if not test_files.belongs_to_tests(path)
            and ">>> " not in (text := self.change.text(self.change.end, path))
            and "import.meta.vitest" not in text
            and written_tests(text, names[path])
        }

    def _run(self, check: Check, tree: str, tests: Tests, purpose: str, *, is_control: bool = False) -> ExtraRun:
        if not self.can_narrow:
            if self._is_repeated:
                raise NotRun(f"its command cannot run only some tests, so it was not repeated {purpose}")
            self._is_repeated = True
            return self.runs.within_bounds(check, tree, purpose)
        named = [Test(file=test.file, name=test.name) for test in tests.values() if test.name]
        only = Selection(files=[test.file for test in tests.values() if not test.name], tests=named)
        return self.runs.within_bounds(check, tree, purpose, only, is_control=is_control)

    def _failing_bystanders(self, found: Outcomes, tests: Tests) -> list[str]:
        """With no control run, the tests that the change leaves alone show whether a worktree lacks something."""
        assert self.now
        then = self.start.tests if self.start else {}
        return [
            name
            for name in found.failing
            if name not in tests and found.tests[name].file not in self.change.old
            if all(name in side and side[name].is_green for side in (then, self.now.tests))
        ]

    def _completed(self, red: Outcomes) -> Outcomes:
        """A runner may stop at its first failure. A narrowed one goes on, where it can be told to."""
        assert self.now
        older = {name: test.file for name, test in self.now.tests.items() if not self.change.is_added(test.file)}

        def unseen(found: Outcomes) -> list[str]:
            return [name for name, file in older.items() if name not in found.tests and file not in found.unloadable]

        if self.can_narrow and (unseen(red) or red.unloadable):
            files = {*older.values(), *filter(test_files.is_test_file, self.change.old)} - red.unloadable.keys()
            run = self._fetched_start(Selection(files=sorted(files)))
            if run and isinstance(run.outcomes, Outcomes):
                unloadable = red.unloadable | run.outcomes.unloadable
                red = Outcomes(tests=red.tests | run.outcomes.tests, unloadable=unloadable)
        if missed := [name for name in unseen(red) if older[name] not in self.change.old]:
            self.unknown.append(f"on the starting code it stopped before {some_of(missed, 3)}")
        return red

    def _known_start(self) -> ExtraRun | None:
        project = self.change.project
        result = check_paths.latest(project, self.check, self.change.start)
        if result is None:
            return None
        outcomes = checks.outcomes_of(project, result)
        # A run that stopped early says too little, as when the dependencies were not yet installed.
        is_whole = result.green or (isinstance(outcomes, Outcomes) and not outcomes.unloadable and outcomes.executed)
        is_alike = isinstance(outcomes, Outcomes) == (self.now is not None) and result.tests is not None
        is_enough = is_whole if self.now else result.tests
        return ExtraRun(result=result, outcomes=outcomes, exit_code=0) if is_alike and is_enough else None

    def _first_tests(self) -> ExtraRun | None:
        """Before a project's first test there is nothing to run."""
        assert self.now
        if all(self.change.is_added(test.file) for test in self.now.tests.values()):
            paths = trees.differences(self.change.project.git, None, self.change.start)
            if not any(test_files.is_test_file(path) or path.endswith(".rs") for path in paths):
                return ExtraRun(result=self.result, outcomes=Outcomes(), exit_code=0)
        return None

    def _fetched_start(self, only: Selection | None = None) -> ExtraRun | None:
        try:
            return self.runs.within_bounds(self.check, self.change.start, "on the starting code", only)
        except NotRun as cause:
            self.unknown.append(str(cause))
            return None
