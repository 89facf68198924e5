"""Commands by which a person answers a gate, or pauses Stepwell."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, emit, lines
from stepwell.core import approvals
from stepwell.core.workflows import answers
from stepwell.model.errors import Refused
from stepwell.review import gate_answers
from stepwell.review.waiting_gates import task_of
from stepwell.status.workflow_text import render_answer
from stepwell.store.state import hook_state


@command("approve", examples=("approve", "approve k3x9qd"))
@click.argument("ref", metavar="[ID]", required=False)
def approve(call: Call, ref: str | None) -> Reply:
    """Approve what an agent is waiting for.

    Only a person can run this, in a terminal outside the agent. It finds the request in any worktree or run, shows it,
    and asks you to confirm. Inside Claude Code, type /approve instead.
    """
    _require_person(call)
    placed = gate_answers.find(call.project, call.actor, ref)
    gate_answers.require_current(call.project, call.actor, placed)
    gate, task = placed.gate, task_of(call.project, placed)
    elsewhere = placed.worktree not in (None, call.project.root) and f"In worktree {placed.worktree}"
    question = lines(f"Task {task.ref}: {task.title}" if task else None, elsewhere or None, gate.as_asked())
    hint = f"The request is still waiting. `stepwell reject {gate.target} --reason TEXT` says what should change."
    _confirm(question, "Approve?", hint)
    answered = gate_answers.approve(call.project, call.actor, placed, route="terminal")
    text = render_answer(answered) if placed.worktree else f"Approved: {gate.question}\n{gate_answers.RUN_GOES_ON}"
    return Reply(data=gate_answers.as_json(answered), text=text)


@command("reject", examples=('reject --reason "keep the linter on"', 'reject 2.3 --reason "round half to even"'))
@click.argument("ref", metavar="[ID]", required=False)
@click.option("--reason", required=True, metavar="TEXT", help="What should change. The next agent reads it first.")
def reject(call: Call, ref: str | None, reason: str) -> Reply:
    """Refuse a request, or send back a run's work.

    Work that a run has finished is reverted on the run's branch, with the work that depends on it, and its task is
    reopened. An agent needs approval for that.
    """
    from stepwell.review import operations

    route = "agent" if call.actor.in_agent else "terminal"
    outcome = operations.reject(call.project, call.actor, ref, reason, route=route, progress=call.progress)
    return Reply(data=outcome.data, text=outcome.text)


@command("pause", examples=("pause",))
def pause(call: Call) -> Reply:
    """Stop the hooks from blocking anything, in every worktree of this clone.

    Only a person can run this, in a terminal outside the agent. Inside Claude Code, type /approve pause instead. `done`
    still runs the checks.
    """
    if hook_state.read_pause(call.project.layout) is None:
        _require_person(call, "pause")
        _confirm("While Stepwell is paused, its hooks block nothing.", "Pause?", "Stepwell is still on.")
        answers.pause(call.project, call.actor, route="terminal")
    return Reply(data={"paused": True}, text="Stepwell is paused. `stepwell unpause` switches it back on.")


@command("unpause", examples=("unpause",))
def unpause(call: Call) -> Reply:
    """Switch the hooks back on."""
    was_paused = answers.unpause(call.project, call.actor)
    return Reply(data={"paused": False}, text="Stepwell is on again." if was_paused else "Stepwell was not paused.")


def _require_person(call: Call, skill_argument: str = "") -> None:
    if not call.is_person_at_terminal:
        skill = f"{approvals.approve_skill(call.project.config)} {skill_argument}".strip()
        hint = f"The person types `{skill}` in Claude Code, or runs this command in a terminal outside any agent."
        raise Refused("human-only", "Only a person may do this, and this command came from an agent or a script.", hint)


def _confirm(question: str, prompt: str, hint_if_declined: str) -> None:
    emit(question, err=True)
    if not click.confirm(prompt, default=False, err=True):
        raise Refused("declined", "Nothing was changed.", hint_if_declined)
