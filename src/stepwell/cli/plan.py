"""Turning a Markdown plan into records."""

from __future__ import annotations

import os

import click

from stepwell.cli.base import Call, Reply, command, lines
from stepwell.cli.records import Written, commit_option, written
from stepwell.core.commits import changed_under
from stepwell.core.content import is_work
from stepwell.core.queue import load_queue
from stepwell.core.workflows import plan_steps
from stepwell.model.errors import Refused
from stepwell.planning.plan import apply_plan
from stepwell.planning.plan_file import parse_plan
from stepwell.status.task_json import task_json
from stepwell.store.layout import RECORDS, SPEC, is_under
from stepwell.system import files


@click.group("plan")
def plan_group() -> None:
    """Make the spec, phases and steps from a Markdown plan."""


@command("apply", group=plan_group, examples=("plan apply PLAN.md --dry-run", "plan apply PLAN.md --commit"))
@click.argument("file")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--force", is_flag=True, help="Let the plan replace text that was edited in the records.")
@commit_option
def apply(call: Call, file: str, dry_run: bool, force: bool) -> Written:
    """Create or update the spec, phases and steps: all of them, or none.

    Edit the plan and apply it again at any time. Steps that are done stay as they are.

    \b
    # Title
    All text outside the phases becomes the spec.
    ## Phase 1: Storage
    The phase's goal.
    ### Steps
    - Write the schema
      - priority: high
      - check: `make schema`
    - [HALT] secret_needed: Connect to staging
      - after: 1.1
      - Other nested text describes the step.
    ### Done criteria
    - Migrations apply: `make migrate`
    - A criterion with no command needs a person's approval
    """
    project = call.project
    if not os.path.exists(file):
        raise Refused("no-plan", f"There is no file {file}.", "`stepwell plan apply --help` shows what to write.")
    plan = parse_plan(files.read_text(file), file, project.config.run.halt_conditions)
    applied = apply_plan(project, call.actor, plan, dry_run=dry_run, force=force)
    queue = load_queue(project)
    numbers = [phase.number for phase in plan.phases]
    paths = [
        SPEC,
        *(phase.path for phase in queue.phases if phase.number in numbers),
        *(task.path for number in numbers for task in queue.steps_of(number)),
        *(change.path for change in applied.changes),
    ]
    inside = project.layout.relative(file, os.getcwd())
    is_loose = inside and is_work(project, inside) and changed_under(project, [inside])
    if inside and is_under(inside, RECORDS):
        paths.append(inside)
    text = lines(
        *(f"{change.action.capitalize()} {change.what}" for change in applied.changes),
        *(f"Step {each.step}: {each.action} the acceptance command {each.command}" for each in applied.commands),
        None if applied.changes else "Nothing to change.",
        *(f"Note: {note}" for note in applied.notes),
        f"Note: {inside} itself is not committed. Commit it, or move it to {RECORDS}/." if is_loose else None,
        "This was a dry run: nothing was written."
        if dry_run
        else plan_steps.advice(project, call.actor, queue, applied.steps),
    )
    data = {
        "changes": [change.as_dict() for change in applied.changes],
        **({"acceptance_commands": [each.as_dict() for each in applied.commands]} if applied.commands else {}),
        "notes": applied.notes,
        "phases": numbers,
        "tasks": [task_json(queue, task) for task in applied.steps],
    }
    return written(Reply(data=data, text=text), f"docs(spec): apply {os.path.basename(file)}", paths)
