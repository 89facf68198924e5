"""The unattended run."""

from __future__ import annotations

import math
import os

import click

from stepwell.cli.base import Call, Reply, command, emit
from stepwell.model.errors import Refused, WrongUsage

_MOST_JOBS = 64
_MOST_TASKS = 1_000_000


@command(
    "run",
    examples=(
        "run -j 4 --max-cost 20",
        "run -j 4 --review --require-green",
        "run --dry-run -j 4",
        "run --agent-command ./my-agent.sh",
        "run --push --database postgresql://stepwell@db.example.com/shop",
    ),
)
@click.option("-j", "--jobs", type=click.IntRange(1, _MOST_JOBS), default=1, metavar="N", help="Agents at once.")
@click.option("--max-tasks", type=click.IntRange(1, _MOST_TASKS), metavar="N", help="Attempt at most this many tasks.")
@click.option("--max-cost", type=float, metavar="USD", help="Spend at most this much.")
@click.option(
    "--agent-command", metavar="CMD", help="Run this in each worktree instead of a host; the brief is its stdin."
)
@click.option("--review", is_flag=True, help="Have a fresh, read-only agent judge each task's diff before it lands.")
@click.option("--require-green", is_flag=True, help="Start no agent if the branch is red before any task.")
@click.option("--onto", metavar="BRANCH", help="Land on this branch. The default is stepwell/run.")
@click.option("--push", is_flag=True, help="Land on the remote, and push the branches of parked tasks.")
@click.option("--database", metavar="URL", help="Share the run through PostgreSQL. Also STEPWELL_DATABASE.")
@click.option("--dry-run", is_flag=True, help="Show the order and the real parallelism, and change nothing.")
def run(
    call: Call,
    jobs: int,
    max_tasks: int | None,
    max_cost: float | None,
    agent_command: str | None,
    review: bool,
    require_green: bool,
    onto: str | None,
    push: bool,
    database: str | None,
    dry_run: bool,
) -> Reply:
    """Have agents work through the ready tasks unattended.

    Each task gets its own worktree and agent. Finished work is checked together with what came before it, and committed
    to a separate branch, so your checkout never changes. A conflict goes back to the agent. A task that cannot be
    finished is parked: its work and the reason are kept for `stepwell review`. After an interruption, run the same
    command to carry on.
    """
    from stepwell.runner import plan, report, settings

    if max_cost is not None and not 0 < max_cost < math.inf:
        raise WrongUsage("`--max-cost` must be a number above zero.", "Give it in US dollars, such as 12.50.")
    for flag, value in (("--agent-command", agent_command), ("--onto", onto), ("--database", database)):
        if value is not None and not value.strip():
            raise WrongUsage(f"`{flag}` is empty.", "Give it a value, or leave it out.")
    # Agents and checks inherit the environment, and have no use for the password.
    from_environment = os.environ.pop("STEPWELL_DATABASE", None)
    options = settings.Options(
        jobs=jobs,
        max_tasks=max_tasks,
        max_cost=max_cost,
        agent_command=agent_command,
        branch=onto or settings.RUN_BRANCH,
        push=push,
        review=review,
        require_green=require_green,
        database=database or from_environment or None,
    )
    call.project.looks_once = dry_run
    settings.require_usable(call.project, options)
    if dry_run:
        forecast = plan.forecast(call.project, options)
        try:
            settings.require_committed(call.project)
        except Refused as refusal:
            emit(f"Warning: {refusal}", err=True)
        return Reply(data=report.forecast_json(forecast, options.branch), text=report.forecast_text(forecast, jobs))
    settings.require_committed(call.project)
    agent = settings.choose_agent(call.project, options)

    # DBOS takes a second to import.
    from stepwell.cli.run_progress import watching
    from stepwell.runner import run as runner

    with watching() as watch:
        result = runner.run(call.project, options, agent, watch)
    return Reply(data=report.report_json(result), text=report.report_text(result), exit_code=result.exit_code)
