"""Commands by which a person looks at work, takes it, or takes it back."""

from __future__ import annotations

import sys
import time

import click

from stepwell.cli import review_text
from stepwell.cli.base import Call, Reply, command, fitted
from stepwell.review.items import list_items
from stepwell.review.landed import run_branches

_USUAL_PERIOD = "7d"


@command("review", examples=("review", "review 2.3"))
@click.argument("ref", metavar="[ID]", required=False)
def review(call: Call, ref: str | None) -> Reply | None:
    """List the work and questions that wait for you.

    The list covers every worktree and run of this clone. With an id, show the plan or the diff, the proof, the cost and
    the agent's last message. That also works for a task that is done on this branch.
    """
    if ref is None:
        branches = run_branches(call.project)
        items = list_items(call.project, branches)
        data = {"items": [item.as_dict() for item in items]}
        return Reply(data=data, text=fitted(review_text.list_text(items, branches)))
    from stepwell.review.detail import detail_of

    detail = detail_of(call.project, ref)
    if sys.stdout.isatty() and not (call.as_json or call.actor.in_agent):
        review_text.page(detail)
        return None
    shown = detail.as_dict()
    return Reply(data={**shown.pop("item"), **shown}, text=review_text.detail_text(detail))


@command("accept", examples=("accept", "accept 2.1 2.3"))
@click.argument("ref", metavar="[ID]...", nargs=-1)
def accept(call: Call, ref: tuple[str, ...]) -> Reply:
    """Bring a run's finished work into your branch.

    With ids, take only those tasks and the finished tasks that they depend on. If the result has never been checked,
    the checks run first. Nothing changes if they fail or the work conflicts. An agent needs approval.
    """
    from stepwell.review import operations

    outcome = operations.accept(call.project, call.actor, list(ref), progress=call.progress)
    return Reply(data=outcome.data, text=outcome.text)


@command("undo", examples=('undo 2.3 --reason "we round half to even"',))
@click.argument("ref", metavar="ID")
@click.option("--reason", default="", metavar="TEXT", help="What should change. The next agent reads it first.")
def undo(call: Call, ref: str, reason: str) -> Reply:
    """Take back a task that is done on this branch, and reopen it.

    One new commit takes back all of its commits, and those of the tasks that need it. An agent needs approval.
    """
    from stepwell.review import operations

    outcome = operations.undo(call.project, call.actor, ref, reason, progress=call.progress)
    return Reply(data=outcome.data, text=outcome.text)


@command("report", examples=("report", "report --since 2w", "report origin/main..HEAD"))
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--since", metavar="PERIOD", help="Such as 12h, 2w or 2026-03-01. Without a range, the default is 7d.")
def report(call: Call, revisions: str | None, since: str | None) -> Reply:
    """Write in Markdown what was finished, what waits, and the known cost.

    It reads only what is committed. With a range of commits, it is the text for a pull request.
    """
    from stepwell.review import report_text
    from stepwell.review.report import build, start_of

    period = _USUAL_PERIOD if since is None and not revisions else since
    built = build(call.project, revisions, None if period is None else start_of(period, time.time()))
    return Reply(data=report_text.as_json(built), text=report_text.markdown(built))
