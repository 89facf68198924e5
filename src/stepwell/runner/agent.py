"""An attempt's second step: the agent works."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stepwell.core import claiming
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.runner.attempt import Attempt
from stepwell.runner.brief import compose_brief
from stepwell.runner.prepare import take_up
from stepwell.runner.session import Part, Session, Shortfall, hold, patiently
from stepwell.runner.setbacks import what_came_before
from stepwell.runner.worker import Interrupted, Worker, actor_of
from stepwell.runner.worktrees import opened
from stepwell.store.project import Project
from stepwell.store.state import sessions
from stepwell.system import files

_HEAD_START_SECONDS = 1.5  # for the other agents, whose worktrees are still being made
_KEPT_CHARACTERS = 4000  # of its last message
_NOT_FOUND = 127  # the shell's exit code
_NOT_FOUND_HINT = "The command runs in a worktree with only committed files. Commit a script, or give its full path."


def run_agent(worker: Worker, attempt: Attempt) -> Attempt:
    if not worker.worktrees.exists(attempt.name):
        return attempt.ended("lost")
    if not attempt.needs_agent:
        return attempt
    stage = "agent, second try" if attempt.cause == "failed" else "agent"
    with (
        _readying_a_landing(worker, attempt),
        opened(worker.worktrees.path(attempt.name), for_an_agent=True) as project,
    ):
        try:
            ended = patiently(worker, attempt.task, stage, lambda: _one_session(worker, project, attempt))
        except Interrupted:
            _put_down(worker, project, attempt)
            raise
    if worker.worktrees.exists(attempt.name):
        return ended
    if files.names_in(project.root):
        return ended.ended("parked", f"the agent removed its worktree's .git, so the work is kept in {project.root}")
    return ended.ended("failed", "Its worktree was removed.")


@contextmanager
def _readying_a_landing(worker: Worker, attempt: Attempt) -> Iterator[None]:
    """Make a worktree for the train while the agent works. Made later, it would hold up every car behind."""

    def make() -> None:
        # Whatever goes wrong here goes wrong again at the landing, which reports it.
        with suppress(Refused, OSError, Interrupted), worker.worktrees.new_spare(worker.check_jobs) as root:
            if root:
                with opened(worker.worktrees.hold_exactly(root, attempt.base)) as project:
                    if not worker.config.run.setup.strip():
                        worker.set_up(None, project)

    timer = threading.Timer(_HEAD_START_SECONDS, make)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _one_session(worker: Worker, project: Project, attempt: Attempt) -> Attempt | None:
    """None after a rate limit."""
    task, config = load_queue(project).by_id.get(attempt.task), worker.config.run
    if task is None or task.status != "pending":
        return attempt  # an earlier session got this far
    try:
        take_up(project, attempt)
    except Refused as refusal:
        return attempt.replace(unfinished="parked", reason=refusal.message)
    before = what_came_before(attempt, worker.red_branch)
    author = Part(
        role="author",
        agent=worker.agent,
        actor=actor_of(task.id),
        model=task.model or "",
        allowed_tools=config.allowed_tools,
        brief=compose_brief(
            project, task, checkout=worker.layout, failure=before, halt_conditions=config.halt_conditions
        ),
    )
    session = hold(worker, project, attempt, author)
    if isinstance(session, Shortfall):
        return attempt.replace(unfinished=session.outcome, reason=session.reason)
    if session is None:
        return None
    _require_hooks(worker, project, attempt, session)
    attempt = attempt.replace(sessions=attempt.sessions + 1, last_message=session.ending.message[-_KEPT_CHARACTERS:])
    if session.time_limit is not None:
        reason = f"The agent timed out after {session.time_limit:.0f} s. Log: {session.log}"
        return attempt.replace(unfinished="failed", reason=reason)
    if session.ending.denied:
        denied = ", ".join(dict.fromkeys(session.ending.denied))
        return attempt.replace(unfinished="parked", reason=f"permission denied: {denied}; see `[run] allowed_tools`")
    if session.ending.kind == "failed":
        reason = f"The agent failed ({session.detail}). Log: {session.log}\n{session.output}".strip()
        if session.exit_code == _NOT_FOUND and not worker.agent.hook_files:
            reason += f"\n{_NOT_FOUND_HINT}"
        return attempt.replace(unfinished="failed", reason=reason, has_exit_code=not worker.agent.hook_files)
    return attempt


def _require_hooks(worker: Worker, project: Project, attempt: Attempt, session: Session) -> None:
    """Only the session-start hook records a session."""
    agent, has_worked = worker.agent, session.ending.kind != "failed" or session.time_limit is not None
    if agent.hook_files and has_worked and not sessions.any_here(project):
        # The cure is a new commit or setting, which this worktree would never get.
        worker.worktrees.discard(attempt.name)
        message = f"Stepwell's hooks did not run under {agent.name}, so its work was not accepted. Log: {session.log}"
        raise worker.stop(Refused("no-hooks", message, agent.trust_hint))


def _put_down(worker: Worker, project: Project, attempt: Attempt) -> None:
    """While no run is going, the task is free for a person to take."""
    if worker.worktrees.exists(attempt.name) and load_queue(project).active_claim:
        claiming.release(project, actor_of(attempt.task), take_over=True)
