"""One session of an agent, author or reviewer, within the limits of time and cost."""

from __future__ import annotations

import os
import random
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from stepwell.core import check_turns
from stepwell.core.proof.scratch.worktree import variables_of
from stepwell.hosts.headless.base import Agent, Ending, Request, messages_in
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.text import clip, one_line
from stepwell.runner.attempt import Attempt, Outcome
from stepwell.runner.worker import Worker
from stepwell.store.project import Project
from stepwell.store.state import events, paths
from stepwell.system import files, process
from stepwell.system.git import child_environment

LEAST_BUDGET = 0.0001  # US dollars; less than this counts as nothing left
_LONGEST_WAIT = 30  # times the first
_OUTPUT_BYTES = 16 * 1024 * 1024
_WATCHED_BYTES = 64 * 1024
_MESSAGE_BYTES = 32 * 1024
# A run may be started from inside an agent's session. Its own agents are not part of that session.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR")


class Part(Record):
    """Who is to do what."""

    role: str  # author or reviewer
    agent: Agent
    actor: Actor
    model: str
    allowed_tools: list[str]
    brief: str


class Shortfall(Record):
    """A limit is reached, and this is what becomes of the task."""

    outcome: Outcome
    reason: str


class Session(Record):
    ending: Ending
    log: str
    exit_code: int | None = None
    output: str = ""  # the end of all that a command wrote; a host's says nothing to a reader
    time_limit: float | None = None  # if it ran into that

    @property
    def detail(self) -> str:
        return clip(one_line(self.ending.detail), 300)


class _OutOfTime(Exception):
    pass


def patiently(worker: Worker, job: str, stage: str, once: Callable[[], Attempt | None]) -> Attempt:
    """`once` gives None after a rate limit, which is waited out."""
    first_wait = wait = worker.config.run.rate_limit_seconds
    with worker.turn_for_an_agent(job):
        while True:
            worker.enter(job, stage)
            if (ended := once()) is not None:
                return ended
            worker.enter(job, "rate-limited")
            worker.pause(job, min(wait, worker.deadline - time.time()))
            wait = min(wait * 2, first_wait * _LONGEST_WAIT)


def hold(worker: Worker, project: Project, attempt: Attempt, part: Part) -> Session | Shortfall | None:
    """None after a rate limit. What no later session could get past stops the run."""
    budget, shortfall = _reserve(worker, attempt.task, part.agent)
    if budget < LEAST_BUDGET:
        return shortfall
    session, name = _converse(worker, project, attempt, part, budget), part.agent.name
    if session.ending.kind == "logged-out":
        hint = f"Log in to `{name}`. The same command then carries on."
        raise worker.stop(Refused("login", f"{name} could not log in: {session.detail}", hint))
    if session.ending.kind == "out-of-quota":
        hint = "Add credit, or wait for the quota to renew. The same command then carries on."
        raise worker.stop(Refused("quota", f"The quota of {name} is used up: {session.detail}", hint))
    if session.ending.kind == "rate-limited":
        return None
    return shortfall if session.ending.kind == "over-budget" else session


def _reserve(worker: Worker, job: str, agent: Agent) -> tuple[float, Shortfall]:
    """What the next session may spend, and what becomes of the attempt if that is too little."""
    ledger, config = worker.ledger, worker.config.run
    while time.time() < worker.deadline:
        jobs, max_cost = ledger.jobs(), ledger.run().max_cost
        for_task = config.task_cost - sum(each.cost for each in jobs if each.id == job)
        budget = min(for_task, max_cost - sum(each.cost for each in jobs))
        if budget == for_task:
            short = Shortfall(outcome="parked", reason=f"reached its cost limit of ${config.task_cost:g}")
        else:
            short = Shortfall(outcome="skipped", reason=f"reached the run's cost limit of ${max_cost:g}")
        if budget < LEAST_BUDGET or not agent.keeps_budget:
            return budget, short
        # Write, then look: of two workers that overdraw at the same moment, at least one sees it.
        ledger.update(job, reserved=budget)
        alive = ledger.alive()
        if sum(each.cost + each.reserved * (each.worker in alive) for each in ledger.jobs()) < max_cost + LEAST_BUDGET:
            return budget, short
        ledger.update(job, reserved=0, action="waiting for budget")
        worker.pause(job, random.uniform(0.5, 2))
    return 0, Shortfall(outcome="skipped", reason=f"reached the run's limit of {config.max_hours:g} hours")


def _converse(worker: Worker, project: Project, attempt: Attempt, part: Part, budget: float) -> Session:
    """Its cost is booked even if it is interrupted."""
    agent, config, layout, job = part.agent, worker.config.run, project.layout, attempt.task
    request = Request(
        model=part.model or worker.config.tasks.default_model,
        budget=budget,
        allowed_tools=part.allowed_tools,
        checks=[check.command for check in project.config.checks],
        arguments=config.host_args,
        checkout=worker.layout.root,
        git_dirs=[layout.common_dir, layout.git_dir],
    )
    log = worker.new_log(attempt.name if part.role == "author" else f"{attempt.name}-{part.role}")
    errors = None if agent.hook_files else f"{log}.stderr"
    logs = [log, *filter(None, [errors])]
    for path, text in {paths.agent_brief(layout): part.brief, **dict.fromkeys(logs, "")}.items():
        files.write(path, text, durable=False)
    seconds = min(config.task_minutes * 60, worker.deadline - time.time())
    waited_before, started, exit_code = check_turns.seconds_waited(layout), time.monotonic(), None

    def tick(elapsed: float) -> None:
        worker.show(job, _last_action(agent, process.read_tail(log, _WATCHED_BYTES)))
        if elapsed - (check_turns.seconds_waited(layout) - waited_before) > seconds:
            raise _OutOfTime

    try:
        with suppress(_OutOfTime):
            exit_code = process.run_program(
                agent.command_line(request),
                _environment(worker, project.root, attempt, part, request),
                cwd=project.root,
                log=log,
                errors=errors,
                timeout=worker.deadline - time.time(),
                tick=tick,
                stdin=paths.agent_brief(layout),
                stop_signal=agent.stop_signal,
            )
    finally:
        process.end_strays(project.root, "STEPWELL_ATTEMPT", attempt.name)
        written = "\n".join(process.read_tail(path, _OUTPUT_BYTES) for path in reversed(logs))
        ending = agent.read_ending(messages_in(written), exit_code)
        cost = ending.tokens * config.usd_per_million_tokens / 1e6 if ending.cost is None else ending.cost
        who = agent.name if part.role == "author" else f"{agent.name} as {part.role}"
        summary = f"{who}: {'stopped' if exit_code is None else ending.kind}, ${cost:.2f}"
        facts = {"cost_usd": cost, "seconds": round(time.monotonic() - started, 1), "log": log}
        events.record(layout, part.actor, "attempt", summary, task=job, **facts)
        worker.ledger.charge(job, cost)
    session = Session(ending=ending, log=log, exit_code=exit_code, time_limit=seconds if exit_code is None else None)
    if not errors:
        return session
    output = "\n".join(process.read_tail(path, 2000).strip() for path in logs).strip()
    return session.replace(ending=ending.replace(message=process.read_tail(log, _MESSAGE_BYTES).strip()), output=output)


def _last_action(agent: Agent, output: str) -> str:
    return agent.last_action(messages_in(output)) if agent.hook_files else output.rstrip().rpartition("\n")[2]


def _environment(worker: Worker, root: str, attempt: Attempt, part: Part, request: Request) -> dict[str, str]:
    inherited = child_environment(**variables_of(root))
    inherited = {key: value for key, value in inherited.items() if key not in _SESSION_VARIABLES}
    folders = (inherited.get("PATH", os.defpath), paths.shims_folder(worker.layout), os.path.dirname(sys.executable))
    return {
        **part.agent.variables,
        **inherited,
        "PATH": os.pathsep.join(folders),
        "PWD": root,
        "STEPWELL_TASK": attempt.task,
        "STEPWELL_OWNER": part.actor.owner,
        **({"STEPWELL_ROLE": part.role} if part.role != "author" else {}),
        "STEPWELL_ATTEMPT": attempt.name,
        "STEPWELL_MODEL": request.model,
        "STEPWELL_BUDGET_USD": f"{request.budget:.4f}",
    }
