"""The `flow` commands that skills call: joining a stage, reviewing, and replacing a task by its steps."""

from __future__ import annotations

import sys

import click

from stepwell.cli.base import Call, Reply, command, lines, owner_option, take_over_option
from stepwell.cli.flow_reply import flow_reply
from stepwell.core import subjects
from stepwell.model.text import some_of
from stepwell.model.verdict import VERDICTS


@command("join", examples=("flow join research",))
@click.argument("stage")
@owner_option
def join(call: Call, stage: str) -> Reply:
    """Move the task to a stage, if that is its workflow's next step.

    Skills such as /x-research run this first. In any other case nothing changes: no task or workflow is started, and no
    file becomes read-only.
    """
    from stepwell.core.workflows import joining

    joined = joining.join(call.project, call.actor, stage.lower(), call.progress)
    task, flow = joined.task, joined.flow
    if task is None:
        heading = "No task is in progress, and nothing is locked. Go on with the skill's steps."
    elif joined.is_at_stage:
        heading = f"Task {task.ref}: {task.title}"
    else:
        notes = subjects.path_of("notes", task.id)
        heading = f"Task {task.ref} stays as it is. Go on with the skill's steps, and keep the findings in {notes}."
    reply = flow_reply(call, flow, lines(heading, joined.held_up))
    return Reply(data={**reply.data, "task": task and task.id, "joined": joined.is_at_stage}, text=reply.text)


@command("diff", examples=("flow diff",))
def diff(call: Call) -> Reply:
    """Print the change of the task in progress for a reviewer: committed or not, with its new files."""
    from stepwell.core.workflows import reviewing

    task, patch = reviewing.change_under_review(call.project, call.actor)
    heading = f"Task {task.ref}: {task.title} ({task.path})"
    return Reply(data={"task": task.id, "diff": patch}, text=lines(heading, patch or "Nothing has changed yet."))


@command(
    "verdict",
    examples=(
        'flow verdict approve --notes "Read the diff and its tests; found nothing to change"',
        'flow verdict changes --notes "export.py:41 drops the last row"',
    ),
)
@click.argument("word", metavar="approve|changes", type=click.Choice(VERDICTS, case_sensitive=False))
@click.option("--notes", required=True, metavar="TEXT", help="What was looked at and found. `-` reads stdin.")
@owner_option
def verdict(call: Call, word: str, notes: str) -> Reply:
    """Record a review of the task in progress. It holds for the change as it is now, and lapses with any edit.

    `changes` takes a task from its review stage back to the stage that implements, and opens its next brief.
    An agent cannot approve a change on which a check has turned red.
    """
    from stepwell.core.workflows import review_rounds, reviewing

    reviewed = reviewing.give_verdict(call.project, call.actor, word, sys.stdin.read() if notes == "-" else notes)
    ref, given = reviewed.task.ref, reviewed.verdict
    if given.approves:
        heading = f"Recorded: the review approves the change of task {ref}. A further edit needs a new verdict."
    else:
        heading = f"Recorded: the review asks for changes to task {ref}.\n{given.notes}"
        if not (reviewed.flow and reviewed.flow.owes_review) and review_rounds.is_overdue(call.project, given.task):
            heading += '\nThe review keeps asking for changes. Tell the person: `stepwell ask "question"`, and stop.'
    reply = flow_reply(call, reviewed.flow, heading, with_instructions=not given.approves)
    return Reply(data={**reply.data, "task": given.task, "verdict": given.as_record()}, text=reply.text)


@command("replace", examples=("flow replace --phase 3", "flow replace k3x9qd m7w2zt"))
@click.argument("refs", metavar="[ID]...", nargs=-1)
@click.option("--phase", "phases", multiple=True, metavar="N", help="Take this phase's open steps. Repeatable.")
@owner_option
@take_over_option
def replace(call: Call, refs: tuple[str, ...], phases: tuple[str, ...], take_over: bool) -> Reply:
    """Replace the task in progress by the steps that were made from its plan.

    The task is dropped. What waited for it waits for the steps, and the last step gets its acceptance commands.
    In a workflow whose plan nobody has approved, an agent needs a person's approval.
    """
    from stepwell.core.workflows import replacing

    done = replacing.replace(call.project, call.actor, refs, phases, take_over=take_over)
    left = some_of(done.uncommitted)
    text = lines(
        f"Task {done.parent.ref} is replaced by {some_of([step.ref for step in done.steps], 12)}.",
        f"These now wait for them: {some_of(done.dependants)}." if done.dependants else None,
        left and f"Its uncommitted changes stay ({left}); a step takes them with `stepwell done --include PATH`.",
        "`stepwell commit --records` commits the plan, and `stepwell start` begins the next step.",
    )
    return call.task_reply(done.parent, text, steps=[step.id for step in done.steps], dependants=done.dependants)


COMMANDS = (join, diff, verdict, replace)
