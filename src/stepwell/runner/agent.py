"""An attempt's second step: the agent works, within the limits of time and cost."""

from __future__ import annotations

import os
import random
import sys
import time

from stepwell.core import claiming
from stepwell.core.proof.scratch.worktree import variables_of
from stepwell.core.queue import load_queue
from stepwell.hosts.headless.base import Ending, Request, messages_in
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.model.text import clip, one_line
from stepwell.runner.attempt import Attempt
from stepwell.runner.brief import compose_brief
from stepwell.runner.prepare import take_up
from stepwell.runner.worker import Interrupted, Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.state import events, paths, sessions
from stepwell.system import files, process
from stepwell.system.git import child_environment

LEAST_BUDGET = 0.0001  # US dollars; less than this counts as nothing left
_LONGEST_WAIT = 30  # times the first
_OUTPUT_BYTES = 16 * 1024 * 1024
# A run may be started from inside an agent's session. Its own agents are not part of that session.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR")


def run_agent(worker: Worker, attempt: Attempt) -> Attempt:
    if not worker.worktrees.exists(attempt.name):
        return attempt.ended("lost")
    first_wait = wait = worker.config.run.rate_limit_seconds
    with worker.turn_for_an_agent(attempt.task), opened(worker.worktrees.path(attempt.name)) as project:
        try:
            while (ended := _one_session(worker, project, attempt)) is None:
                worker.enter(attempt.task, "rate-limited")
                worker.pause(attempt.task, min(wait, worker.deadline - time.time()))
                wait = min(wait * 2, first_wait * _LONGEST_WAIT)
        except Interrupted:
            _put_down(worker, project, attempt)
            raise
    if worker.worktrees.exists(attempt.name):
        return ended
    if files.names_in(project.root):
        return attempt.ended("parked", f"the agent removed its worktree's .git, so the work is kept in {project.root}")
    return attempt.ended("failed", "Its worktree was removed.")


def _one_session(worker: Worker, project: Project, attempt: Attempt) -> Attempt | None:
    """None after a rate limit."""
    task = load_queue(project).by_id.get(attempt.task)
    if task is None or task.status != "pending":
        return attempt  # an earlier session got this far
    try:
        take_up(project, attempt)
    except Refused as refusal:
        return attempt.replace(unfinished="parked", reason=refusal.message)
    budget, out_of_budget = _reserve(worker, attempt)
    if budget < LEAST_BUDGET:
        return out_of_budget
    worker.enter(task.id, "agent, second try" if attempt.earlier_failure else "agent")
    started, log = time.time(), worker.new_log(attempt.name)
    seconds = min(worker.config.run.task_minutes * 60, worker.deadline - started)
    ending, timed_out = _converse(worker, project, task, attempt, budget, seconds, log)
    agent, said = worker.agent, clip(one_line(ending.detail), 300)
    if ending.kind == "logged-out":
        hint = f"Log in to `{agent.name}`. The same command then carries on."
        raise worker.stop(Refused("login", f"{agent.name} could not log in: {said}", hint))
    if ending.kind == "out-of-quota":
        hint = "Add credit, or wait for the quota to renew. The same command then carries on."
        raise worker.stop(Refused("quota", f"The quota of {agent.name} is used up: {said}", hint))
    if ending.kind == "rate-limited":
        return None
    if agent.hook_files and (ending.kind != "failed" or timed_out) and not _hooks_ran(project):
        # The cure is a new commit or setting, which this worktree would never get.
        worker.worktrees.discard(attempt.name)
        message = f"Stepwell's hooks did not run under {agent.name}, so its work was not accepted. Log: {log}"
        raise worker.stop(Refused("no-hooks", message, agent.trust_hint))
    if timed_out:
        return attempt.replace(unfinished="failed", reason=f"The agent timed out after {seconds:.0f} s. Log: {log}")
    if ending.kind == "over-budget":
        return out_of_budget
    if ending.denied:
        denied = ", ".join(dict.fromkeys(ending.denied))
        return attempt.replace(unfinished="parked", reason=f"permission denied: {denied}; see `[run] allowed_tools`")
    if ending.kind == "failed":
        last = "" if agent.hook_files else process.read_tail(log, 2000).strip()
        return attempt.replace(unfinished="failed", reason=f"The agent failed ({said}). Log: {log}\n{last}".strip())
    return attempt


def _reserve(worker: Worker, attempt: Attempt) -> tuple[float, Attempt]:
    """What the next session may spend, and what becomes of the attempt if that is too little."""
    job, ledger, config = attempt.task, worker.ledger, worker.config.run
    while time.time() < worker.deadline:
        jobs, max_cost = ledger.jobs(), ledger.run().max_cost
        for_task = config.task_cost - sum(each.cost for each in jobs if each.id == job)
        budget = min(for_task, max_cost - sum(each.cost for each in jobs))
        if budget == for_task:
            short = attempt.replace(unfinished="parked", reason=f"reached its cost limit of ${config.task_cost:g}")
        else:
            short = attempt.replace(unfinished="skipped", reason=f"reached the run's cost limit of ${max_cost:g}")
        if budget < LEAST_BUDGET or not worker.agent.keeps_budget:
            return budget, short
        # Write, then look: of two workers that overdraw at the same moment, at least one sees it.
        ledger.update(job, reserved=budget)
        alive = ledger.alive()
        if sum(each.cost + each.reserved * (each.worker in alive) for each in ledger.jobs()) < max_cost + LEAST_BUDGET:
            return budget, short
        ledger.update(job, reserved=0, stage="waiting for budget")
        worker.pause(job, random.uniform(0.5, 2))
    return 0, attempt.replace(unfinished="skipped", reason=f"reached the run's limit of {config.max_hours:g} hours")


def _converse(
    worker: Worker, project: Project, task: Task, attempt: Attempt, budget: float, seconds: float, log: str
) -> tuple[Ending, bool]:
    """How the session ended, and whether it ran out of time. Its cost is booked even if it is interrupted."""
    agent, config, layout = worker.agent, worker.config.run, project.layout
    request = Request(
        model=task.model or worker.config.tasks.default_model,
        budget=budget,
        allowed_tools=config.allowed_tools,
        checks=[check.command for check in project.config.checks],
        arguments=config.host_args,
        checkout=worker.layout.root,
        git_dirs=[layout.common_dir, layout.git_dir],
    )
    brief, started, exit_code = paths.agent_brief(layout), time.monotonic(), None
    where = "Its changes are in the worktree." if attempt.carried else "You start afresh."
    failure = attempt.earlier_failure and (
        f"This is the second and last attempt. {where} The first failed:\n{attempt.earlier_failure}"
    )
    text = compose_brief(project, task, checkout=worker.layout, failure=failure, halt_conditions=config.halt_conditions)
    files.write(brief, text, durable=False)
    files.write(log, "", durable=False)
    try:
        exit_code = process.run_program(
            agent.command_line(request),
            _environment(worker, attempt, request),
            cwd=project.root,
            log=log,
            timeout=seconds,
            tick=lambda _: worker.require(task.id),
            stdin=brief,
            stop_signal=agent.stop_signal,
        )
    finally:
        process.end_strays(project.root, "STEPWELL_ATTEMPT", attempt.name)
        ending = agent.read_ending(messages_in(process.read_tail(log, _OUTPUT_BYTES)), exit_code)
        cost = ending.tokens * config.usd_per_million_tokens / 1e6 if ending.cost is None else ending.cost
        summary = f"{agent.name}: {'stopped' if exit_code is None else ending.kind}, ${cost:.2f}"
        facts = {"cost_usd": cost, "seconds": round(time.monotonic() - started, 1), "log": log}
        events.record(layout, actor_of(task.id), "attempt", summary, task=task.id, **facts)
        worker.ledger.charge(task.id, cost)
    return ending, exit_code is None


def _environment(worker: Worker, attempt: Attempt, request: Request) -> dict[str, str]:
    variables = variables_of(worker.worktrees.path(attempt.name))
    inherited = {key: value for key, value in child_environment(**variables).items() if key not in _SESSION_VARIABLES}
    folders = (inherited.get("PATH", os.defpath), paths.shims_folder(worker.layout), os.path.dirname(sys.executable))
    return {
        **worker.agent.variables,
        **inherited,
        "PATH": os.pathsep.join(folders),
        "PWD": worker.worktrees.path(attempt.name),
        "STEPWELL_TASK": attempt.task,
        "STEPWELL_OWNER": actor_of(attempt.task).owner,
        "STEPWELL_ATTEMPT": attempt.name,
        "STEPWELL_MODEL": request.model,
        "STEPWELL_BUDGET_USD": f"{request.budget:.4f}",
    }


def _hooks_ran(project: Project) -> bool:
    """Only the session-start hook records a session."""
    return sessions.any_here(project)


def _put_down(worker: Worker, project: Project, attempt: Attempt) -> None:
    """While no run is going, the task is free for a person to take."""
    if worker.worktrees.exists(attempt.name) and load_queue(project).active_claim:
        claiming.release(project, actor_of(attempt.task), take_over=True)
