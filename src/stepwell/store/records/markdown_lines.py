"""Markdown's comments, and the lines that open a code block, a comment or a heading.

Use `markdown`, which parses CommonMark, wherever it serves. It does not for triage, whose budget a parse of every
document would spend several times over, nor for checklists, where an unclosed fence must end with its item.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.record import Record

COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)  # one that is never closed runs to the end
# It begins at a line break, which lets a search skip quickly from line to line.
_OPENING = lazy_pattern(
    r"\n(?: {0,3}(?P<hashes>#{1,6})[^\S\n]+(?P<title>[^\n]*)"
    r"|[ \t]*(?:(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})|<!--))",
    re.M,
)


class Heading(Record):
    level: int
    text: str
    start: int
    end: int


def without_comments(text: str) -> str:
    return COMMENT.sub("", text)


def headings(text: str) -> Iterator[Heading]:
    """The `#` headings outside code blocks and comments. `text` begins with a line break."""
    return (found for found in _scan(text) if isinstance(found, Heading))


def code_blocks(text: str) -> Iterator[str]:
    """What stands inside each fence. `text` begins with a line break."""
    return (found for found in _scan(text) if isinstance(found, str))


def heading_on(line: str) -> Heading | None:
    """The heading that this line is, if it has a title."""
    opening = _OPENING.match(f"\n{line}")
    return _heading(opening) if opening and opening["title"] else None


def opened_by(line: str) -> re.Pattern[str] | None:
    """What ends the code block or comment that this line leaves open. Pass it to `closes`."""
    opening = _OPENING.match(f"\n{line}")
    if not opening or opening["hashes"]:
        return None
    closing = _closing(opening)
    return None if closing.search(line) else closing


def closes(closing: re.Pattern[str], line: str) -> bool:
    return bool(closing.search(f"\n{line}"))


def _scan(text: str) -> Iterator[Heading | str]:
    position = 0
    while opening := _OPENING.search(text, position):
        position = opening.end()
        if opening["hashes"]:
            yield _heading(opening)
            continue
        closed = _closing(opening).search(text, position)
        if opening["fence"]:
            yield text[position : closed.start() if closed else None].partition("\n")[2]
        position = closed.end() if closed else len(text)


def _heading(opening: re.Match[str]) -> Heading:
    text = opening["title"].rstrip().rstrip("#").rstrip()
    return Heading(level=len(opening["hashes"]), text=text, start=opening.start(), end=opening.end())


def _closing(opening: re.Match[str]) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]*{opening['fence']}+[ \t]*(?![^\n])" if opening["fence"] else "-->")
