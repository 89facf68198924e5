"""The closing commit of a task that was imported from a GitHub issue closes that issue too."""

from __future__ import annotations

import re

from stepwell.model import github_issue
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.records import task_files


def with_closes(project: Project, task: Task, message: str) -> str:
    """`message` ends in its trailers, and git reads those only in the last paragraph."""
    mark = task_files.read_page(project.layout, task.path).fields.get("imported")
    if not (isinstance(mark, dict) and mark.get("format") == github_issue.FORMAT):
        return message
    remotes = (project.git.ask("remote", "--verbose") or "").splitlines()
    addresses = [row.partition("\t")[2].rpartition(" (")[0] for row in remotes]
    line = github_issue.closing_line(str(mark.get("id")), task.link, addresses)
    if not line or re.search(rf"{re.escape(line)}\b", message, re.I):
        return message
    text, _, trailers = message.rpartition("\n\n")
    return f"{text}\n\n{line}\n\n{trailers}"
