"""What a run, or a forecast of one, comes to: as JSON and in words."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import clip, counted
from stepwell.runner.plan import HALTED, Forecast
from stepwell.store.records.task_notes import folder_of
from stepwell.system.git import Git

if TYPE_CHECKING:
    from stepwell.model.proof import Flag
    from stepwell.runner.ledger import Job
    from stepwell.store.state.run_results import RunResult

_LISTED_WAITING = 20
_ENDINGS = {
    "done": "No task is left.",
    "blocked": "No other task is ready.",
    "max-tasks": "The run reached its limit of tasks. Another run goes on from here.",
    "max-cost": "The run reached its limit of cost. Another run goes on from here.",
    "max-time": "The run reached its limit of time. Another run goes on from here.",
    "running": "The run goes on.",
    "interrupted": "Interrupted. The same command carries on.",
}


class Report(Record):
    jobs: list[Job]  # in the order in which they ended
    waiting: list[tuple[Task, str]]
    results: dict[str, RunResult]  # of the parked tasks
    flags: dict[str, list[Flag]]  # of the landed tasks
    notices: list[str]
    by_hand: dict[str, str]  # for each parked task with a branch, the command that takes up its work
    problems: list[str]
    branch: str
    is_ahead: bool  # the branch holds commits that the user's does not
    reason: str
    error: Refused | None

    def in_state(self, state: str) -> list[Job]:
        return [job for job in self.jobs if job.state == state]

    @property
    def cost(self) -> float:
        return round(sum(job.cost for job in self.jobs), 6)

    @property
    def exit_code(self) -> int:
        return 130 if self.reason == "interrupted" else int(bool(self.error or self.in_state("parked")))


def headline(reason: str) -> str:
    return clip(reason.partition("\n")[0], 500)


def command_to_take_up(git: Git, job: Job, remote: str) -> str:
    source = str(job.branch)
    fetch = [] if git.resolve(f"refs/heads/{source}") else [f"git fetch {shlex.quote(remote)} {source}:{source}"]
    # `start` lays out blank notes, which would be in the way of the written ones.
    notes = folder_of(job.id)
    restore = [f"git checkout {source} -- {notes}"] if git.resolve(f"{source}:{notes}") else []
    return " && ".join([*fetch, *restore, f"stepwell start {job.id}", f"git cherry-pick -n {source}"])


def report_json(report: Report) -> dict[str, object]:
    landed, error = report.in_state("landed"), report.error
    return {
        "done": [job.id for job in landed if not job.phase],
        "parked": [
            {"id": job.id, "reason": job.reason, "branch": job.branch, "actions": list(_ways_on(report, job).values())}
            for job in report.in_state("parked")
        ],
        "branch": report.branch,
        "reason": report.reason,
        "cost_usd": report.cost,
        "flags": {task: [flag.as_dict() for flag in flags] for task, flags in report.flags.items() if flags},
        "notices": report.notices,
        "phases_closed": [job.phase for job in landed if job.phase],
        "waiting": [{"id": ids[0], "reason": why} for *ids, why in _not_done(report)],
        **({"error": {"code": error.code, "message": error.message, "hint": error.hint}} if error else {}),
    }


def report_text(report: Report) -> str:
    landed, parked = report.in_state("landed"), report.in_state("parked")
    nothing = "Nothing has landed yet." if report.reason == "running" else "Nothing landed."
    lines = [*report.notices, f"Landed on {report.branch}:" if landed else nothing]
    for job in landed:
        kinds = ", ".join(dict.fromkeys(flag.kind for flag in report.flags.get(job.id, [])))
        facts = [job.ref, job.title, f"${job.cost:.2f}" if job.cost else "", kinds and f"flagged {kinds}"]
        lines.append("  " + "  ".join(filter(None, facts)))
    if parked:
        lines.append("Parked:")
    for job in parked:
        lines += [f"  {job.ref}  {job.title}", *(f"    {line}" for line in job.reason.splitlines())]
        lines += [f"    {purpose}: {command}" for purpose, command in _ways_on(report, job).items()]
    lines += _waiting_lines([(ref, title, why) for _, ref, title, why in _not_done(report)])
    lines += [f"Unreadable: {problem}" for problem in report.problems]
    lines.append(f"Spent ${report.cost:.2f}. {_ENDINGS.get(report.reason) or f'The run stopped. {report.error}'}")
    if report.is_ahead:
        merge = f"git merge {shlex.quote(report.branch)}"
        lines.append("To look at the work: stepwell review")
        lines.append(f"To take it: stepwell accept (or, without running the checks, {merge})")
    return "\n".join(lines)


def _ways_on(report: Report, job: Job) -> dict[str, str]:
    """What a person can do about a parked task."""
    result, ways = report.results.get(job.id), {}
    if job.branch:
        ways["To see the work"] = f"stepwell review {job.id}"
    if result and result.gate:
        ways["To let the next run go on"] = f"stepwell approve {job.id}"
        ways["To have it changed"] = f'stepwell reject {job.id} --reason "what to change"'
    elif result and result.question:
        ways["To let the next run go on"] = f'stepwell note {job.id} "your answer"'
    elif job.reason.startswith(HALTED):
        ways["To do it yourself"] = f"stepwell start {job.id}"
    else:
        ways["To have the next run start it afresh"] = f"stepwell reopen {job.id}"
    if job.branch:
        ways["To finish it yourself"] = report.by_hand[job.id]
    return ways


def forecast_json(forecast: Forecast, branch: str) -> dict[str, object]:
    return {
        "done": [],
        "parked": [],
        "branch": branch,
        "reason": "dry-run",
        "cost_usd": 0,
        "order": [task.id for tasks in forecast.rounds for task in tasks],
        "rounds": [[task.id for task in tasks] for tasks in forecast.rounds],
        "parallelism": forecast.parallelism,
        "phases": [phase.number for phase in forecast.phases],
        "waiting": [{"id": task.id, "reason": why} for task, why in forecast.waiting],
    }


def forecast_text(forecast: Forecast, jobs: int) -> str:
    rounds = forecast.rounds
    lines = [f"Round {n}:  {task.ref}  {task.title}" for n, tasks in enumerate(rounds, 1) for task in tasks]
    lines += [f"Closes phase {phase.number} ({phase.title}) if its criteria are green." for phase in forecast.phases]
    lines += _waiting_lines([(task.ref, task.title, why) for task, why in forecast.waiting])
    if not rounds:
        return "\n".join([*lines, "No task is ready."])
    size = f"{counted(sum(map(len, rounds)), 'task')} in {counted(len(rounds), 'round')}"
    busy = f"{forecast.parallelism:g} of {counted(jobs, 'agent')} on average, and {max(map(len, rounds))} at most"
    return "\n".join([*lines, f"{size}: work for {busy}."])


def _not_done(report: Report) -> list[tuple[str, str, str, str]]:
    """Id, ref, title and reason of everything that is neither landed nor parked."""
    unfinished = "under way" if report.reason == "running" else "stopped"
    return [
        *((job.id, job.ref, job.title, f"{unfinished} at the stage `{job.stage}`") for job in report.in_state("open")),
        *((job.id, job.ref, job.title, job.reason) for job in report.in_state("skipped")),
        *((task.id, task.ref, task.title, why) for task, why in report.waiting),
    ]


def _waiting_lines(waiting: list[tuple[str, str, str]]) -> list[str]:
    lines = [f"  {ref}  {title}: {headline(why)}" for ref, title, why in waiting[:_LISTED_WAITING]]
    if len(waiting) > _LISTED_WAITING:
        lines.append(f"  and {len(waiting) - _LISTED_WAITING} more, which `--json` lists")
    return ["Not done:", *lines] if lines else []
