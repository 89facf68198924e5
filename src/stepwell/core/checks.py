"""Running checks, and tying each result to the content it ran on."""

from __future__ import annotations

from stepwell.core import check_paths
from stepwell.core.check_progress import Progress as Progress
from stepwell.core.check_progress import following
from stepwell.core.check_run import CheckRun
from stepwell.core.content import Content, is_work, read_content
from stepwell.core.proof import testcount
from stepwell.core.proof.outcomes import Outcomes, Selection, unpack
from stepwell.model.actor import Actor
from stepwell.model.config import Check
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.text import clip, some_of
from stepwell.store.project import Project
from stepwell.store.state import events, evidence, hook_state
from stepwell.system import process, trees

NOT_KEPT = "no per-test results were kept from that run"  # it is old, or no test check's
_TAIL_LINES = 40


def silent(check: Check, elapsed: float) -> None:
    """The Progress of a caller that shows none."""


def verify(
    project: Project,
    actor: Actor,
    checks: list[Check],
    *,
    fresh: bool = False,
    since: str | None = None,
    must_match: bool = True,
    content: Content | None = None,
    progress: Progress = silent,
) -> tuple[list[Evidence], Content]:
    """Each check's result for the present content. If the checks change what they cover, they run once more.

    With the commit `since`, `fresh` spares a check whose `paths` hold what they held there. A caller that has just
    read the `content` may give it.
    """
    content = content or read_content(project)
    for check in checks if must_match else ():
        check_paths.require_matches(project, check, content.work)
    settled: dict[int, Evidence] = {}  # by place
    for _ in range(2):
        before = content
        for place, check in enumerate(checks):
            if place not in settled and (known := _reuse(project, check, before.work, fresh, since)):
                settled[place] = known
        if owed := {place: check for place, check in enumerate(checks) if place not in settled}:
            settled |= _run(project, actor, owed, before.work, progress)
            content = read_content(project)
        results = [settled[place] for place in range(len(checks))]
        settled = {place: result for place, result in settled.items() if holds_for(project, result, content.work)}
        if len(settled) == len(checks):
            _save(project, actor, results)
            return results, content
    _save(project, actor, list(settled.values()))
    if not all(result.green for result in results):
        return results, content
    differing = trees.differences(project.git, before.work, content.work)
    changed = some_of([path for path in differing if is_work(project, path)] or content.nested or before.nested)
    hint = "Add generated files to .gitignore, or wait until nothing else is editing this worktree."
    raise Refused("unsettled", f"Files changed again while the checks ran: {changed}.", hint)


def holds_for(project: Project, result: Evidence, work: str) -> bool:
    return result.work == check_paths.key_of(project, result.paths, work)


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
    covered = {"paths": result.paths, "covered": result.work} if result.paths else {}
    return {"name": result.name, "command": result.command, "result": "green", **counted, **covered}


def _reuse(project: Project, check: Check, work: str, fresh: bool, since: str | None = None) -> Evidence | None:
    last = check_paths.latest(project, check, work) if since or not fresh else None
    if not (last and last.green) or (check.needs_tests and last.tests == 0):
        return None
    if fresh and not (since and check.paths and holds_for(project, last, since)):
        return None
    return last.replace(name=check.name, reused=True)


def _run(project: Project, actor: Actor, owed: dict[int, Check], work: str, progress: Progress) -> dict[int, Evidence]:
    """In order, but the parallel ones together, in the place of the last of them."""
    together = [place for place, check in owed.items() if check.parallel]
    rounds = [together if place in together else [place] for place in owed if place not in together[:-1]]
    variables = _variables(project)
    results: dict[int, Evidence] = {}
    for places in rounds:
        runs = [
            CheckRun(project.root, project, actor, check, check_paths.key_of(project, check.paths, work), variables)
            for check in (owed[place] for place in places)
        ]
        _execute(project, actor, runs, progress)
        results |= {place: run.result for place, run in zip(places, runs, strict=True)}
    return results


def _execute(project: Project, actor: Actor, runs: list[CheckRun], progress: Progress) -> None:
    def tick(check: Check, elapsed: float) -> None:
        hook_state.renew(project.layout, actor.owner)
        progress(check, elapsed)

    if len(runs) > 1:
        from stepwell.core.parallel_checks import side_by_side

        side_by_side(runs, progress, tick)
    else:
        check = runs[0].check
        with following(progress, check, runs[0].log):
            tick(check, 0)
            runs[0].execute(lambda elapsed: tick(check, elapsed))
    for run in runs:
        run.save_outcomes()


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
    run = CheckRun(folder, project, actor, check, work, variables, only)
    _execute(project, actor, [run], progress)
    return run.exit_code, run.result


def outcomes_of(project: Project, result: Evidence) -> Outcomes | str:
    """What became of each test in that run, or the cause why that is not known."""
    packed = evidence.outcomes_of(project, result.log)
    return unpack(packed) if packed else NOT_KEPT


def save(project: Project, result: Evidence) -> None:
    """Keep a run from a scratch worktree, so that it is found by its command and content."""
    with project.writing(touches_tasks=False):
        evidence.save(project, result, None)


def _variables(project: Project) -> dict[str, str]:
    # Bytecode that git does not ignore would count as the task's work.
    is_ignored = project.git.ask("check-ignore", "--no-index", "__pycache__/module.pyc")
    bytecode = {} if is_ignored else {"PYTHONDONTWRITEBYTECODE": "1"}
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
