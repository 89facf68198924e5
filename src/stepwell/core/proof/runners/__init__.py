"""An outcome for each test, from whichever runner a check starts. See docs/reference/test-runners.md."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.core.proof.outcomes import Outcomes, Selection
from stepwell.core.proof.runners import junit, probes, scripts
from stepwell.core.proof.runners.base import Run, Runner, Unreadable
from stepwell.core.proof.runners.bun import Bun
from stepwell.core.proof.runners.cargo import Cargo
from stepwell.core.proof.runners.go import Go
from stepwell.core.proof.runners.node import Jest, Mocha, NodeTest, Vitest
from stepwell.core.proof.runners.python import Pytest, Unittest
from stepwell.core.proof.runners.tally import tally
from stepwell.model.config import Check
from stepwell.system.git import child_environment

RUNNERS: list[Runner] = [Pytest(), Unittest(), Vitest(), Jest(), Mocha(), NodeTest(), Bun(), Go(), Cargo()]
NO_RUNNER = "it runs no test runner that Stepwell knows, and names no `junit` report"
OTHER_RUNNER = "its tests ran under a runner that Stepwell does not know, and it names no `junit` report"


def called_in(text: str) -> list[Runner]:
    return [runner for runner in RUNNERS if runner.is_called_in(text)]


def gives_outcomes(check: Check, root: str) -> bool:
    """Whether a check is asked for outcomes. One that is not, such as a linter, runs untouched."""
    return bool(check.needs_tests or check.junit or called_in(scripts.spelled_out(check.command, root)))


def can_narrow(check: Check, root: str) -> bool:
    return bool(called_in(scripts.spelled_out(check.command, root)))


class Watch:
    """The command and variables to run a check with, and afterwards its outcomes."""

    def __init__(self, check: Check, run: Run) -> None:
        self.command, self.variables, self._run = check.command, run.variables, run
        self.junit = junit.Reports(check, run)
        probes.prepare(run)
        for runner in called_in(run.text) or RUNNERS:
            runner.ask(run)
            self.command = runner.reaching(self.command, run)

    def outcomes(self) -> Outcomes | str:
        """Or the cause why there are none."""
        run = self._run
        try:
            reports = list(probes.read(run))
            others = list(self.junit.read(besides=reports))
            if reports or others:
                cases = (case for report in (*reports, *others) for case in report)
                return tally(cases, run.only).replace(from_junit=any(others))
        except Unreadable as cause:
            return str(cause)
        if called := " or ".join(runner.name for runner in called_in(run.text)):
            return f"no report came from {called}: it did not start, or was given another environment"
        return NO_RUNNER


@contextmanager
def watching(check: Check, root: str, variables: dict[str, str], only: Selection | None) -> Iterator[Watch]:
    with tempfile.TemporaryDirectory(prefix="stepwell-tests-", ignore_cleanup_errors=True) as folder:
        text = scripts.spelled_out(check.command, root)
        root, folder, environment = os.path.realpath(root), os.path.realpath(folder), child_environment(**variables)
        yield Watch(check, Run(root=root, folder=folder, text=text, variables=environment, only=only))
