"""Telling a file that `export` wrote from one in the same format that a person or another tool keeps."""

from __future__ import annotations

import re
from typing import Any

from stepwell.exchange.export import mermaid, ralf, session_md
from stepwell.model.errors import BadFile
from stepwell.store.records.frontmatter import parse_yaml
from stepwell.system import files

_JSON = re.compile(r'\{\s*"stepwell": ?\d+,\s*"phases":')
_CARRIED = f"{re.escape(session_md.CARRIED)}.*\n"
# A task that somebody added has no comment under it, and their own sections have other headings.
_SESSION = re.compile(
    rf"# Session Handoff: [-\d]+\n(?>\n|## (?:Pending|Completed) Tasks\n|{_CARRIED}|- \[.\] .*\n  {_CARRIED}|  .*\n)*+"
)


def is_earlier_export(content: bytes, new_text: str) -> bool:
    text = files.normalised(content.decode(errors="replace"))
    if text.startswith("queue:"):
        tasks = _entries(text, "queue")
        return tasks is not None and all(ralf.CARRIED in task for task in tasks)
    if text.startswith("events:"):
        # Events carry no mark, but the log only grows.
        old, new = _entries(text, "events"), _entries(new_text, "events")
        return old is not None and new is not None and set(map(repr, old)) <= set(map(repr, new))
    if text.startswith("# Session Handoff:"):
        return bool(_SESSION.fullmatch(text)) and "\n## Completed Tasks\n" in text
    return bool(_JSON.match(text)) or text.startswith(f"flowchart TD\n  {mermaid.MARK}\n")


def _entries(text: str, key: str) -> list[dict[str, Any]] | None:
    try:
        document = parse_yaml(text, key)
    except BadFile:
        return None
    entries = document.get(key) if isinstance(document, dict) and document.keys() <= {key, ralf.CARRIED} else None
    return entries if isinstance(entries, list) and all(isinstance(each, dict) for each in entries) else None
