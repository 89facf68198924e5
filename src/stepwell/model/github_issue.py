"""Which GitHub issue a task stands for, and how its closing commit names it."""

from __future__ import annotations

import re

from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.record import Record

FORMAT = "github"  # in a task's `imported`
ID_PREFIX = "gh-"

_ADDRESS = lazy_pattern(r"https?://(?:www\.)?([\w.-]+)(?::\d+)?/([\w.-]+/[\w.-]+)/issues/(\d{1,12})/?(?:[#?].*)?", re.A)
_REMOTE = lazy_pattern(r"(?:(?!file:)[a-z+]+://(?:[^@/]*@)?([\w.-]+)(?::[0-9]+)?/|(?:[^@/]*@)?([\w.-]+):(?!//))/?(.+)")


class Issue(Record):
    host: str
    repository: str  # owner/name
    number: int


def issue_at(address: str) -> Issue | None:
    found = _ADDRESS.fullmatch(address)
    return Issue(host=found[1].lower(), repository=found[2], number=int(found[3])) if found else None


def closing_line(source_id: str, link: str | None, remotes: list[str]) -> str | None:
    """None where the remotes show the issue to be another repository's. A remote that is a folder shows nothing."""
    if not (issue := issue_at(link or "")):
        number = re.fullmatch(rf"{ID_PREFIX}([0-9]+)", source_id)
        return f"Closes #{number[1]}" if number and not link else None
    hosted = filter(None, map(_REMOTE.fullmatch, remotes))
    agree = [_is_home_of(issue, (each[1] or each[2]).lower(), each[3]) for each in hosted]
    if all(agree):
        return f"Closes #{issue.number}"
    # In a fork, the bare number would be one of the fork's own issues.
    return f"Closes {issue.repository}#{issue.number}" if any(agree) else None


def _is_home_of(issue: Issue, host: str, path: str) -> bool:
    """The host may be a name from the user's ssh settings, such as `work` or `github.com-work`."""
    is_same_host = issue.host in host or "." not in host
    return is_same_host and path.lower().rstrip("/").removesuffix(".git") == issue.repository.lower()
