"""`--commit`, for commands that write records."""

from __future__ import annotations

from stepwell.cli.base import Call
from stepwell.work.commits import Commit, commit_records


def commit_if_asked(call: Call, asked: bool, subject: str, paths: list[str] | None) -> str | None:
    """The line to show, if any."""
    return describe_commit(commit_records(call.project, subject, paths)) if asked else None


def describe_commit(commit: Commit | None) -> str:
    return f"Committed: {commit.subject}" if commit else "Nothing to commit."
