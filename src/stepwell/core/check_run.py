"""One run of one check: its turn, its process, and what its output says."""

from __future__ import annotations

import time
from contextlib import ExitStack

from stepwell.core import check_turns
from stepwell.core.check_turns import Tick
from stepwell.core.proof import testcount
from stepwell.core.proof.outcomes import Outcomes, Selection, pack
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.evidence import Evidence, verdict
from stepwell.model.text import slug
from stepwell.store.project import Project
from stepwell.store.state import evidence, paths
from stepwell.system import clock, files, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.core.proof.runners import Watch

_KEPT_LOGS = 200
_COUNTED_BYTES = 32 * 1024 * 1024


class CheckRun:
    """Only `execute` may be called on another thread: it alone leaves the database be."""

    exit_code: int | None  # None after a time-out
    result: Evidence

    def __init__(
        self,
        folder: str,
        project: Project,
        actor: Actor,
        check: Check,
        work: str,
        variables: dict[str, str],
        only: Selection | None = None,
    ) -> None:
        self.check, self.log = check, _new_log(project, check.name)
        self._folder, self._project, self._actor = folder, project, actor
        self._work, self._variables, self._only = work, variables, only
        last = evidence.latest_for(project, check.command, work)
        self._was_red = bool(last and not last.green)
        self._packed_outcomes: bytes | None = None

    def execute(self, tick: Tick) -> None:
        from stepwell.core.proof import runners

        check, folder, only = self.check, self._folder, self._only
        with ExitStack() as stack:
            stack.enter_context(check_turns.turn(self._project.layout, self._actor, check, tick, was_red=self._was_red))
            watch = None
            if runners.gives_outcomes(check, folder):
                watch = stack.enter_context(runners.watching(check, folder, self._variables, only))
            command, variables = (watch.command, watch.variables) if watch else (check.command, self._variables)
            started = time.monotonic()
            self.exit_code = process.run_logged(
                command, cwd=folder, log=self.log, timeout=check.timeout, variables=variables, tick=tick
            )
            seconds = round(time.monotonic() - started, 2)
            found, tests = _read_results(watch, self.log, narrowed=only is not None)
        self._packed_outcomes = pack(found) if watch else None
        self.result = Evidence(
            name=check.name,
            command=f"{check.command} # narrowed" if only else check.command,  # never found as the whole check's run
            work=self._work,
            paths=check.paths,
            failure=verdict(
                exit_code=self.exit_code,
                timeout=check.timeout,
                tests=tests,
                needs_tests=check.needs_tests,
                reported=found.failure if isinstance(found, Outcomes) else "",
            ),
            tests=tests,
            seconds=seconds,
            at=clock.stamp(),
            log=self.log,
        )

    def save_outcomes(self) -> None:
        if self._packed_outcomes is not None:
            with self._project.writing(touches_tasks=False):
                evidence.save_outcomes(self._project, self.log, self._packed_outcomes)


def _read_results(watch: Watch | None, log: str, *, narrowed: bool) -> tuple[Outcomes | str, int | None]:
    """The outcomes or why there are none, and how many tests executed. Without outcomes, summaries are counted."""
    from stepwell.core.proof import runners

    found: Outcomes | str = runners.NO_RUNNER
    counted = None
    if watch:
        found, counted = watch.outcomes(), watch.junit.total
        watch.junit.put_away(log)
    if isinstance(found, Outcomes) and (found.executed or found.unloadable or narrowed):
        return found, found.executed
    if counted is None:
        counted = testcount.count_in_output(process.read_tail(log, _COUNTED_BYTES))
    if isinstance(found, Outcomes):  # as after `cargo test --no-run && cargo nextest run`
        skipped = sum(test.skipped for test in found.tests.values())  # summaries count expected failures as executed
        return (runners.OTHER_RUNNER, counted) if (counted or 0) > skipped else (found, 0)
    return found, counted


def _new_log(project: Project, name: str) -> str:
    """A path for one run's output. The oldest logs make room."""
    folder = paths.check_logs(project.layout)
    for old in files.names_in(folder)[:-_KEPT_LOGS]:
        files.remove(f"{folder}/{old}")
    return f"{folder}/{clock.name_stamp()}-{slug(name)}.log"
