"""Commands by which a person answers a gate."""

from __future__ import annotations

import sys

import click

from stepwell.cli.base import Call, Reply, command, emit
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.work import approvals, guard
from stepwell.work.queue import load_queue


@command("approve", examples=("approve", "approve k3x9qd"))
@click.argument("ref", metavar="[ID]", required=False)
def approve(call: Call, ref: str | None) -> Reply:
    """Open the gate that is waiting. For a person, in their own terminal."""
    gate = _waiting_gate(call, ref)
    confirm_as_person(call, f"{gate.context}\n{gate.question}")
    return _answer(call, gate, None)


@command("reject", examples=('reject --reason "keep the linter on"',))
@click.argument("ref", metavar="[ID]", required=False)
@click.option("--reason", required=True, metavar="TEXT", help="What should change.")
def reject(call: Call, ref: str | None, reason: str) -> Reply:
    """Refuse the gate that is waiting."""
    return _answer(call, _waiting_gate(call, ref), reason)


def confirm_as_person(call: Call, question: str) -> None:
    """Returns only when someone at a terminal, outside any agent, says yes."""
    if call.actor.in_agent or not sys.stdin.isatty():
        raise Refused("human-only", "Only a person may do this.", "Run the command in a terminal, outside any agent.")
    emit(question, err=True)
    if not click.confirm("Go ahead?", default=False, err=True):
        raise Refused("declined", "Nothing was changed.")


def _waiting_gate(call: Call, ref: str | None) -> Gate:
    targets = [ref, *(task.id for task in load_queue(call.project).matching(ref or ""))]
    for gate in approvals.waiting(call.project):
        if ref is None or gate.target in targets:
            return gate
    raise Refused("no-gate", "No gate is waiting.", "`stepwell next` says what to do.")


def _answer(call: Call, gate: Gate, rejection: str | None) -> Reply:
    gate = approvals.answer(call.project, call.actor, gate, route="terminal", rejection=rejection)
    guard.publish(call.project)
    return Reply(data={"gate": gate.as_dict()}, text=f"{gate.verdict.capitalize()}: {gate.question}")
