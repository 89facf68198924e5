"""Commands for phases."""

from __future__ import annotations

import sys

import click

from stepwell.cli.base import Call, Reply, command, emit, lines, owner_option
from stepwell.cli.closing_text import describe_nested, describe_result
from stepwell.cli.records import Written, commit_option, describe_commit, written
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.phase import Criterion, Phase, tag_name
from stepwell.model.queue import Queue
from stepwell.model.text import counted
from stepwell.planning import phases, rollback
from stepwell.planning.phase_close import close_phase
from stepwell.status.task_json import task_json
from stepwell.store.layout import PHASES, is_under
from stepwell.store.records.task_files import read_page


@click.group("phase")
def phase_group() -> None:
    """Add, list, close and roll back phases."""


@command(
    "add",
    group=phase_group,
    examples=("phase add Storage --criterion 'Migrations apply: `make migrate`' --criterion 'The demo looks right'",),
)
@click.argument("title")
@click.option("--goal", default="", metavar="TEXT", help="What the phase is for.")
@click.option("--criterion", "criteria", multiple=True, metavar="TEXT", help="A done criterion. Repeatable.")
@click.option("--number", metavar="N", help="Its number, such as 4a. The default follows the last phase.")
@commit_option
def add(call: Call, title: str, goal: str, criteria: tuple[str, ...], number: str | None) -> Written:
    """Add a phase.

    A criterion that ends in a colon and a code span is met when that command succeeds. Put it in single quotes, or
    your shell runs it. Any other criterion needs a person's approval.
    """
    phase = phases.add_phase(call.project, call.actor, title, goal=goal, criteria=criteria, number=number)
    text = lines(
        f"Added phase {phase.number}: {phase.title} ({phase.path})",
        *map(_describe_criterion, phases.read_text(call.project, phase).criteria),
        f"`stepwell add TITLE --phase {phase.number}` adds a step.",
    )
    reply = Reply(data=_as_json(call, load_queue(call.project), phase), text=text)
    return written(reply, f"chore({phase.ref}): add {phase.title}", [phase.path])


@command("list", group=phase_group, examples=("phase list",))
def list_phases(call: Call) -> Reply:
    """List the phases, with the current one's criteria."""
    queue = load_queue(call.project)
    problems = [problem for problem in queue.problems if is_under(problem.path, PHASES)]
    shown = []
    for phase in queue.phases:
        steps = [step for step in queue.steps_of(phase.number) if step.status != "dropped"]
        progress = f"{sum(step.status == 'done' for step in steps)} of {counted(len(steps), 'step')} done"
        state = f"closed, {tag_name(call.project.config, phase)}" if phase.closed else _status(queue, phase)
        shown.append(f"{phase.number:<3} {phase.title} ({state}; {progress})")
        if phase is queue.current_phase:
            text = phases.read_text(call.project, phase)
            shown += [*map(_describe_criterion, text.criteria), *(f"    deferred: {each}" for each in text.deferred)]
    return Reply(
        data={
            "phases": [_as_json(call, queue, phase) for phase in queue.phases],
            "problems": [problem.as_dict() for problem in problems],
        },
        text=lines(*shown, *(f"Unreadable: {each}" for each in problems))
        or "No phases. `stepwell phase add TITLE` adds one.",
    )


@command("defer", group=phase_group, examples=('phase defer "Cache query plans - too slow only at scale"',))
@click.argument("item", metavar="TEXT")
@click.option("--phase", "number", metavar="N", help="The default is the current phase.")
@commit_option
def defer(call: Call, item: str, number: str | None) -> Written:
    """Put something off. It becomes a step of the next phase when this one closes."""
    phase = phases.defer(call.project, call.actor, item, number)
    text = f"Deferred until phase {phase.number} closes."
    reply = Reply(data=_as_json(call, load_queue(call.project), phase), text=text)
    return written(reply, f"chore({phase.ref}): defer an item", [phase.path])


@command("close", group=phase_group, examples=("phase close", "phase close 2"))
@click.argument("number", metavar="[N]", required=False)
@owner_option
def close(call: Call, number: str | None) -> Reply:
    """Verify the current phase, commit its closing and tag it.

    It needs every step done or dropped, no open blocker, no uncommitted code, green checks and every criterion met.
    Given a phase that is closed already, it makes the tag if that is missing.
    """
    closed = close_phase(call.project, call.actor, number, call.progress)
    queue, phase = load_queue(call.project), closed.phase
    following = queue.current_phase
    text = lines(
        *map(describe_result, closed.evidence),
        describe_commit(closed.commit) if closed.commit else None,
        f"Phase {phase.number} is closed ({phase.result}), and tagged {closed.tag}.",
        describe_nested(closed.nested),
        *(f"Carried forward as {task.ref}: {task.title}" for task in closed.carried),
        f"The current phase is {following.number}: {following.title}" if following else "No phase is open.",
    )
    data = {
        **_as_json(call, queue, phase),
        "commit": closed.commit and closed.commit.hash,
        "carried": [task_json(queue, task) for task in closed.carried],
    }
    return Reply(data=data, text=text)


@command("rollback", group=phase_group, examples=("phase rollback 1 --dry-run", "phase rollback 1"))
@click.argument("number", metavar="N")
@click.option("--dry-run", is_flag=True, help="Show the preview, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask at a terminal. An agent needs approval all the same.")
@owner_option
def roll_back(call: Call, number: str, dry_run: bool, yes: bool) -> Reply:
    """Restore the code to a phase's tag in one new commit, and reopen what was closed since.

    Plans, decisions and documents stay. The state before is kept under refs/stepwell/backup/.
    """

    def confirm(plan: rollback.Rollback) -> None:
        emit(_preview(plan), err=call.as_json)
        asks = sys.stdin.isatty() and not (yes or call.actor.in_agent)
        if asks and not click.confirm("Go ahead?", default=False, err=True):
            raise Refused("declined", "Nothing was changed.", "To roll back, run the command again and answer `y`.")

    if dry_run:
        plan, commit = rollback.preview(call.project, number), None
    else:
        plan, commit = rollback.roll_back(call.project, call.actor, number, confirm)
    if commit:
        text = f"Rolled back to {plan.tag} in {commit[:7]}. The state before is {plan.backup}."
    else:
        text = f"Nothing has changed since {plan.tag}." if plan.is_empty else _preview(plan)
    data = {
        "phase": plan.phase,
        "tag": plan.tag,
        "commit": commit,
        "backup": commit and plan.backup,
        "files": list(plan.files),
        "kept": plan.kept,
        "reopened": list(plan.tasks),
        "phases": plan.phases,
        "tags": list(plan.tags),
    }
    return Reply(data=data, text=text)


def _preview(plan: rollback.Rollback) -> str:
    return lines(f"A rollback to {plan.tag} will:", *(f"  {line}" for line in rollback.describe(plan)))


def _describe_criterion(criterion: Criterion) -> str:
    return f"    {'by command' if criterion.command else 'by a person'}: {criterion.text}"


def _status(queue: Queue, phase: Phase) -> str:
    current = queue.current_phase
    return "closed" if phase.closed else "current" if current and current.number == phase.number else "planned"


def _as_json(call: Call, queue: Queue, phase: Phase) -> dict[str, object]:
    return {
        **phase.as_dict(),
        **phases.read_text(call.project, phase).as_dict(),
        "closed": read_page(call.project.layout, phase.path).fields.get("closed") or None,
        "status": _status(queue, phase),
        "tag": tag_name(call.project.config, phase) if phase.closed else None,
        "steps": [task_json(queue, step) for step in queue.steps_of(phase.number)],
    }
