"""Commands that say where the project stands, and pass it on."""

from __future__ import annotations

import click

from stepwell.cli.base import Call, Reply, command, fitted, lines, owner_option
from stepwell.cli.records import Written, committing, written
from stepwell.core.working_memory import last_phase_tag
from stepwell.model.text import some_of
from stepwell.status.display import render_status, render_verbose
from stepwell.status.overview import read_overview
from stepwell.status.task_json import status_json
from stepwell.system.git import Status


def with_status(call: Call, text: str, git_status: Status | None = None) -> str:
    if call.as_json:
        return text
    overview = read_overview(call.project, call.actor, status=git_status)
    return f"{text}\n\n{render_status(overview, with_flags=False)}"


@command("status", examples=("status", "status --verbose"))
@click.option("-v", "--verbose", is_flag=True, help="Show the phase, git, blockers and the last checks.")
@owner_option
def status(call: Call, verbose: bool) -> Reply:
    """Show the next task and those that are pending."""
    overview = read_overview(call.project, call.actor)
    if call.as_json:
        return Reply(data=status_json(overview), text="")
    if verbose:
        last_commit = call.project.git.ask("log", "-1", "--format=%h %s") or "none"
        text = render_verbose(overview, last_commit=last_commit, tag=last_phase_tag(call.project) or "none")
    else:
        text = render_status(overview)
    return Reply(data={}, text=fitted(text))


@command("handoff", examples=('handoff --summary "CSV export works" --notes "Dates are UTC" --commit',))
@click.option("--summary", metavar="TEXT", help="What this session did. The default names the tasks it closed.")
@click.option("--next", "next_action", metavar="TEXT", help="The next action. The default is STATE.md's.")
@click.option("--notes", metavar="TEXT", help="What the next session must know. The default is STATE.md's.")
@committing("Commit Stepwell's records, and nothing else.", finish=with_status)
@owner_option
def handoff(call: Call, summary: str | None, next_action: str | None, notes: str | None) -> Written:
    """Leave notes for the next session.

    They go into .stepwell/journal/. Once they are committed, a session in any clone starts from them.
    """
    from stepwell.sessions.handoff import hand_off

    made = hand_off(call.project, call.actor, summary=summary, next_action=next_action, notes=notes)
    left = made.uncommitted and f"Not committed, so no other clone gets them: {some_of(made.uncommitted, 10)}."
    text = lines(f"Handed off: {made.path}", left or None)
    reply = Reply(data={"handoff": made.as_dict(), "path": made.path, "commit": None}, text=text)
    return written(reply, "docs(state): hand off", None)
