"""What `gh issue list --json` prints, with any choice of fields. Several outputs may follow each other."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import BadFile
from stepwell.model.github_issue import ID_PREFIX, issue_at

_COMMAND = "gh issue list --limit 1000 --json number,title,body,state,stateReason,labels,url"
_DEFAULT_LIMIT = 30
_NOT_SPACE = re.compile(r"\S")


def recognises(source: Source) -> bool:
    text = source.text.strip()
    if not (text.startswith("[") or (text.startswith("{") and re.search(r'"(?:number|url)"\s*:', text))):
        return False
    try:
        first = next(_documents(source))
    except BadFile:
        return False
    issue = first[0] if isinstance(first, list) and first else first
    if not isinstance(issue, dict) or "passes" in issue:
        return text == "[]"
    is_bare = isinstance(first, list) and "title" in issue and issue.keys() <= {"title", "body", "state", "labels"}
    is_numbered = isinstance(issue.get("number"), int) and (isinstance(first, list) or "title" in issue)
    return is_bare or is_numbered or bool(issue_at(_address(issue)))


def read(source: Source) -> SourceData:
    source_data, issues = SourceData(), []
    for document in _documents(source):
        issues += source.entries([document] if isinstance(document, dict) else document, "issues")
    tasks: dict[object, IncomingTask] = {}
    # gh prints the newest first, and Stepwell takes the oldest first.
    for issue in sorted(issues, key=_number):
        name = f"#{_number(issue)}"
        if not entries.text_of(issue.get("title")):
            raise BadFile(source.path, 1, f"issue {name} has no `title`", f"Save the output of `{_COMMAND}`.")
        if "pull_request" in issue or re.search(r"/pull/[0-9]+$", _address(issue)):
            source_data.left_out.append((name, "a pull request"))
            continue
        if (key := _address(issue) or _number(issue) or object()) in tasks:
            source_data.left_out.append((name, "an issue that is in the file twice; its later entry came in"))
        tasks[key] = _task(issue)
    source_data.tasks = list(tasks.values())
    if len(issues) == _DEFAULT_LIMIT:
        source_data.remarks.append(f"gh stops at {_DEFAULT_LIMIT} issues, unless it is given `--limit 1000`.")
    if any(not issue.keys() & {"state", "closed"} for issue in issues):
        source_data.remarks.append("The file has no `state`, so its issues were taken as open.")
    if not all(map(_address, issues)):
        source_data.remarks.append("The file has no `url`, so its issues were taken for this repository's.")
    return source_data


def _documents(source: Source) -> Iterator[Any]:
    end = 0
    while start := _NOT_SPACE.search(source.text, end):
        with source.json_errors():
            value, end = json.JSONDecoder().raw_decode(source.text, start.start())
        yield source.plain(value)


def _address(issue: dict[str, Any]) -> str:
    return entries.text_of(issue.get("html_url") or issue.get("url"))  # the first is what `gh api` calls it


def _number(issue: dict[str, Any]) -> int:
    if isinstance(number := issue.get("number"), int):
        return number
    found = issue_at(_address(issue))
    return found.number if found else 0


def _task(issue: dict[str, Any]) -> IncomingTask:
    rest = {key: value for key, value in issue.items() if value not in (None, "", []) and key != "number"}
    title, body, state = (entries.text_of(rest.pop(key, None)) for key in ("title", "body", "state"))
    task = IncomingTask(id=f"{ID_PREFIX}{_number(issue)}" if _number(issue) else "", title=title, unknown=rest)
    entries.set_status(task, state or ("closed" if issue.get("closed") is True else "open"))
    why = entries.word_of(issue.get("stateReason") or issue.get("state_reason"))
    if task.status == "done" and why in ("notplanned", "duplicate"):
        task.status = "dropped"
        task.fields["reason"] = f"it was closed as {'a duplicate' if why == 'duplicate' else 'not planned'}"
    if isinstance(rest.get("labels"), list):
        task.fields["tags"] = entries.texts_of([_under("name", label) for label in rest.pop("labels")])
    if link := _address(issue):
        task.fields["link"], task.address = link, link.lower()
        del rest["html_url" if "html_url" in rest else "url"]
    blockers = _under("nodes", rest.pop("blockedBy", None))
    task.after = [_reference(each, link) for each in (blockers if isinstance(blockers, list) else ())] or None
    comments = rest.pop("comments") if isinstance(rest.get("comments"), list) else []
    said = [
        f"## Comment by {_under('login', _under('author', each)) or 'a deleted user'}\n\n{_under('body', each)}"
        for each in comments
    ]
    task.body = "\n\n".join(filter(None, [body, *said])).replace("\r\n", "\n")
    return task


def _reference(other: Any, link: str) -> str:
    """Another repository's issue keeps its address, so that it is not taken for one with its number here."""
    if not isinstance(other, dict):
        return entries.text_of(other)
    is_near = not link or _address(other).rpartition("/")[0] in ("", link.rpartition("/")[0])
    return f"{ID_PREFIX}{_number(other)}" if is_near else _address(other)


def _under(key: str, value: Any) -> Any:
    """`--jq` may have taken the value out already."""
    return value.get(key) if isinstance(value, dict) else value
