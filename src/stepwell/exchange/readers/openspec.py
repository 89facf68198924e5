"""OpenSpec's `tasks.md`: `- [ ] 1.1 text` under numbered headings. Boxes under an open task stay in its body."""

from __future__ import annotations

import re

from stepwell.exchange.incoming import SourceData
from stepwell.exchange.readers.any_checklist import begun
from stepwell.exchange.readers.checklist import read_checklist
from stepwell.exchange.readers.source import Source

_NUMBERED = re.compile(r"\**([0-9]+(?:\.[0-9]+)+[a-z]?)[*.:]* (.*)")


def recognises(source: Source) -> bool:
    checklist = read_checklist(source)
    return any(
        _NUMBERED.match(item.text) or (item.headings and re.match(r"[0-9]+\. ", item.headings[0]))
        for item in checklist.items
    )


def read(source: Source) -> SourceData:
    checklist = read_checklist(source)
    source_data = begun(source, checklist)
    for item in checklist.items:
        parts = _NUMBERED.match(item.text)
        source_data.tasks.append(item.as_task(parts[1], parts[2]) if parts else item.as_task("", item.text))
    return source_data
