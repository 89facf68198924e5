"""Running checks, and tying each result to the content it ran on."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack

from stepwell.core import check_turns
from stepwell.core.content import Content, is_work, read_content
from stepwell.core.proof import testcount
from stepwell.core.proof.outcomes import Outcomes, Selection, pack, unpack
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence, verdict
from stepwell.model.text import clip, slug, some_of
from stepwell.store.project import Project
from stepwell.store.state import events, evidence, hook_state, paths
from stepwell.system import clock, files, process, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.core.proof.runners import Watch

Progress = Callable[[Check, float], None]
"""Told that a check is running, and for how many seconds: first with 0, then about once a second."""

NOT_KEPT = "no per-test results were kept from that run"  # it is old, or no test check's
_KEPT_LOGS = 200
_COUNTED_BYTES = 32 * 1024 * 1024
_TAIL_LINES = 40


def silent(check: Check, elapsed: float) -> None:
    """The Progress of a caller that shows none."""


def verify(
    project: Project, actor: Actor, checks: list[Check], *, fresh: bool = False, progress: Progress = silent
) -> tuple[list[Evidence], Content]:
    """Each check's result for the present content. If the checks change the content, they run once more."""
    content = read_content(project)
    for _ in range(2):
        before = content
        results = [
            _reuse(project, check, before.work, fresh) or _run(project, actor, check, before.work, progress)
            for check in checks
        ]
        if not all(result.reused for result in results):
            content = read_content(project)
        if content.work == before.work:
            _save(project, actor, results)
            return results, content
    if not all(result.green for result in results):
        return results, content
    differing = trees.differences(project.git, before.work, content.work)
    changed = some_of([path for path in differing if is_work(project, path)] or content.nested or before.nested)
    hint = "Add generated files to .gitignore, or wait until nothing else is editing this worktree."
    raise Refused("unsettled", f"Files changed again while the checks ran: {changed}.", hint)


def are_green(project: Project) -> bool:
    """Whether every check has green evidence for the present content. It runs none."""
    work = read_content(project).work
    return all(_reuse(project, check, work, fresh=False) for check in project.config.checks)


def require_green(results: list[Evidence], hint: str) -> None:
    if red := [result for result in results if not result.green]:
        message = "\n\n".join(describe_failure(result) for result in red)
        raise Refused("checks-red", message, hint, checks=[as_json(result) for result in results])


def describe_failure(result: Evidence) -> str:
    """The verdict, the useful end of the output, and where the rest is."""
    try:
        lines = testcount.without_colour(process.read_tail(result.log, 16_000)).rstrip().split("\n")
    except FileNotFoundError:
        lines = []
    tail = "".join(f"  {clip(line.rpartition(chr(13))[2], 300)}\n" for line in lines[-_TAIL_LINES:] if line.strip())
    return f"Check `{result.name}` is red: {result.failure}.\n{tail}Whole log: {result.log}"


def as_json(result: Evidence) -> dict[str, object]:
    return {**result.as_dict(), "result": "green" if result.green else "red"}


def as_record(result: Evidence) -> dict[str, object]:
    """A check as it is kept in a closed task or phase."""
    counted = {} if result.tests is None else {"tests": result.tests}
    return {"name": result.name, "command": result.command, "result": "green", **counted}


def _reuse(project: Project, check: Check, work: str, fresh: bool) -> Evidence | None:
    last = None if fresh else evidence.latest_for(project, check.command, work)
    if last and last.green and not (check.needs_tests and last.tests == 0):
        return last.replace(name=check.name, reused=True)
    return None


def _run(project: Project, actor: Actor, check: Check, work: str, progress: Progress) -> Evidence:
    return run_in(project.root, project, actor, check, work, progress, _variables(project))[1]


def run_in(
    folder: str,
    project: Project,
    actor: Actor,
    check: Check,
    work: str,
    progress: Progress,
    variables: dict[str, str],
    *,
    only: Selection | None = None,
) -> tuple[int | None, Evidence]:
    """The exit code (None after a time-out) and the evidence of one run in `folder`, which holds `work`.

    With `only`, the outcomes are of those tests alone. The exit code may still tell of others, or of low coverage.
    """
    from stepwell.core.proof import runners

    def tick(elapsed: float) -> None:
        hook_state.renew(project.layout, actor.owner)
        progress(check, elapsed)

    with ExitStack() as stack:
        tick(0)
        stack.enter_context(check_turns.turn(project, actor, check, work, tick))
        watch = None
        if runners.gives_outcomes(check, folder):
            watch = stack.enter_context(runners.watching(check, folder, variables, only))
        log = _new_log(project, check.name)
        command, variables = (watch.command, watch.variables) if watch else (check.command, variables)
        started = time.monotonic()
        exit_code = process.run_logged(
            command, cwd=folder, log=log, timeout=check.timeout, variables=variables, tick=tick
        )
        seconds = round(time.monotonic() - started, 2)
        found, tests = _read_results(watch, log, narrowed=only is not None)
    if watch:
        with project.writing(touches_tasks=False):
            evidence.save_outcomes(project, log, pack(found))
    reported = found.failure if isinstance(found, Outcomes) else ""
    return exit_code, Evidence(
        name=check.name,
        command=f"{check.command} # narrowed" if only else check.command,  # never found as the whole check's run
        work=work,
        failure=verdict(
            exit_code=exit_code, timeout=check.timeout, tests=tests, needs_tests=check.needs_tests, reported=reported
        ),
        tests=tests,
        seconds=seconds,
        at=clock.stamp(),
        log=log,
    )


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


def outcomes_of(project: Project, result: Evidence) -> Outcomes | str:
    """What became of each test in that run, or the cause why that is not known."""
    packed = evidence.outcomes_of(project, result.log)
    return unpack(packed) if packed else NOT_KEPT


def save(project: Project, result: Evidence) -> None:
    """Keep a run from a scratch worktree, so that it is found by its command and content."""
    with project.writing(touches_tasks=False):
        evidence.save(project, result, None)


def _new_log(project: Project, name: str) -> str:
    """A path for one run's output. The oldest logs make room."""
    folder = paths.check_logs(project.layout)
    for old in files.names_in(folder)[:-_KEPT_LOGS]:
        files.remove(f"{folder}/{old}")
    return f"{folder}/{clock.name_stamp()}-{slug(name)}.log"


def _variables(project: Project) -> dict[str, str]:
    # Bytecode that git does not ignore would count as the task's work.
    bytecode = {} if project.git.is_ignored("__pycache__/module.pyc") else {"PYTHONDONTWRITEBYTECODE": "1"}
    return {**project.git.variables, **bytecode}  # in a run's worktree, these lead a check to that worktree's code


def _save(project: Project, actor: Actor, results: list[Evidence]) -> None:
    guard = hook_state.read_guard(project.layout)
    task_id = guard.task if guard else None
    for result in results:
        if not result.reused:
            with project.writing(touches_tasks=False):
                evidence.save(project, result, task_id)
            summary = f"{result.name}: {'green' if result.green else f'red ({result.failure})'}"
            events.record(project.layout, actor, "check", summary, task=task_id, work=result.work, tests=result.tests)
