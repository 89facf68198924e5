"""`stepwell commit`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from stepwell.cli.base import Call, Reply, command, owner_option
from stepwell.cli.continuity import with_status
from stepwell.cli.records import describe_commit
from stepwell.core import commits

if TYPE_CHECKING:
    pass


@command("commit", examples=('commit -m "refactor: split the parser"', "commit --records"))
@click.option("-m", "--message", "subject", metavar="SUBJECT", help="The commit's subject.")
@click.option("--records", is_flag=True, help="Commit Stepwell's records and nothing else.")
@owner_option
def commit(call: Call, subject: str | None, records: bool) -> Reply:
    """Commit changes without closing a task.

    During a task it commits that task's work so far. At other times it commits what is staged or, with nothing
    staged, every change. It runs no check.
    """
    project = call.project
    made = commits.commit_records(project, subject) if records else commits.commit_changes(project, call.actor, subject)
    data = {"commit": made and made.hash, "subject": made and made.subject, "files": made.files if made else []}
    return Reply(data=data, text=with_status(call, describe_commit(made)))
