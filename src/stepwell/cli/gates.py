"""Commands by which a person answers a gate, or pauses Stepwell."""

from __future__ import annotations

import sys

import click

from stepwell.cli.base import Call, Reply, command, emit, lines
from stepwell.core import approvals
from stepwell.core.queue import load_queue
from stepwell.core.workflows import answers
from stepwell.core.workflows.answers import Answered
from stepwell.model.errors import Refused
from stepwell.status.workflow_text import render_answer
from stepwell.store.state import hook_state


@command("approve", examples=("approve", "approve k3x9qd"))
@click.argument("ref", metavar="[ID]", required=False)
def approve(call: Call, ref: str | None) -> Reply:
    """Open the gate that is waiting. For a person, in their own terminal.

    Inside Claude Code, type /approve instead.
    """
    _require_person(call)
    gate = answers.find_gate(call.project, call.actor, ref)
    answers.require_current(call.project, call.actor, gate)
    task = load_queue(call.project).by_id.get(gate.target)
    question = lines(f"Task {task.ref}: {task.title}" if task else None, gate.as_asked())
    hint = f"The gate is still waiting. `stepwell reject {gate.target} --reason TEXT` says what should change."
    _confirm(question, "Approve?", hint)
    return _reply(answers.approve(call.project, call.actor, gate, route="terminal"))


@command("reject", examples=('reject --reason "keep the linter on"',))
@click.argument("ref", metavar="[ID]", required=False)
@click.option("--reason", required=True, metavar="TEXT", help="What should change.")
def reject(call: Call, ref: str | None, reason: str) -> Reply:
    """Refuse the gate that is waiting."""
    gate = answers.find_gate(call.project, call.actor, ref)
    route = "agent" if call.actor.in_agent else "terminal"
    return _reply(answers.reject(call.project, call.actor, gate, reason, route=route))


@command("pause", examples=("pause",))
def pause(call: Call) -> Reply:
    """Stop the hooks from blocking anything, in every worktree of this clone. For a person, in their own terminal.

    Inside Claude Code, type /approve pause instead. `done` still runs the checks.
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
    if call.actor.in_agent or not sys.stdin.isatty():
        skill = f"{approvals.approve_skill(call.project.config)} {skill_argument}".strip()
        hint = f"The person types `{skill}` in Claude Code, or runs this command in a terminal outside any agent."
        raise Refused("human-only", "Only a person may do this.", hint)


def _confirm(question: str, prompt: str, hint_if_declined: str) -> None:
    emit(question, err=True)
    if not click.confirm(prompt, default=False, err=True):
        raise Refused("declined", "Nothing was changed.", hint_if_declined)


def _reply(answered: Answered) -> Reply:
    flow = answered.flow
    data = {
        "gate": answered.gate.as_dict(),
        "workflow": flow and flow.workflow.name,
        "stage": flow and flow.stage.name,
        "held_up": answered.held_up or None,
    }
    return Reply(data=data, text=render_answer(answered))
