"""Issues that are only a line in the journal. Entries are never edited, so closing one adds a file beside it."""

from __future__ import annotations

import os

from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.store.layout import JOURNAL, Layout
from stepwell.system import clock, files

OPENED, _CLOSED = "ISSUE.md", "ISSUE-CLOSED.md"
_SHOWN = 5


class MinorIssue(Record):
    id: str
    text: str  # its date, severity and title
    path: str
    is_open: bool


def load_minor_issues(layout: Layout) -> list[MinorIssue]:
    """Newest first."""
    found = []
    for name in reversed(files.names_in(layout.at(JOURNAL))):
        path = f"{JOURNAL}/{name}/{OPENED}"
        if os.path.isfile(layout.at(path)):
            try:
                text = one_line(files.normalised(files.read_text(layout.at(path), path))).removeprefix("- ")
            except BadFile as error:
                text = f"Unreadable: {error.problem}"
            is_open = not os.path.exists(layout.at(f"{JOURNAL}/{name}/{_CLOSED}"))
            found.append(MinorIssue(id=name.rpartition("-")[2], text=text, path=path, is_open=is_open))
    return found


def minor_issue_lines(issues: list[MinorIssue]) -> list[str]:
    """For the foot of the list of tasks."""
    more = [f"And {len(issues) - _SHOWN} more: `stepwell issue list`."] if len(issues) > _SHOWN else []
    rows = [f"{each.id}  {each.text}" for each in issues[:_SHOWN]]
    return rows and ["Issues with no task (`stepwell issue close ID` when one is dealt with):", *rows, *more]


def close_minor_issue(layout: Layout, issue: MinorIssue, remark: str | None) -> str:
    """The path of the file that says so."""
    path = issue.path.removesuffix(OPENED) + _CLOSED
    if issue.is_open:
        files.write(layout.at(path), f"- {clock.stamp()[:10]} closed{f': {one_line(remark)}' if remark else ''}\n")
    return path
