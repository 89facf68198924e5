"""Finding markers in a skill's body. The body is Markdown, not XML: tags in code and in comments are inert."""

from __future__ import annotations

import re
import textwrap
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from stepwell.model.errors import BadFile, Problem
from stepwell.store.records.markdown import without_fences
from stepwell.store.records.markdown_lines import COMMENT

MAX_DEPTH = 32

_ATTRIBUTE = re.compile(r"""([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'“”<>/]+)))?""")
_TOKEN = re.compile(
    rf"(?P<comment>{COMMENT.pattern})"
    r"|\\[`<]"
    r"|(?P<ticks>`++)(?:(?:[^`\n]++|\n(?![ \t]*\n)|`++)+?(?P=ticks)(?!`))?"
    r"|<(?P<slash>/?)(?P<name>[A-Za-z][\w-]*+)"
    r"""(?:(?P<attributes>(?>\s++[\w-]++(?:\s*=\s*(?:"[^"]*+"|'[^']*+'|[^\s"'“”<>/]++))?)*+)\s*+(?P<end>/?>))?""",
    re.S,
)
_WRAPPERS = ("chaining-instruction", "human-approval-framework")
_HTML = ("a", "br", "code", "details", "div", "hr", "img", "p", "picture", "source", "span", "table", "td", "th", "tr")


@dataclass
class Element:
    """A marker, or a tag inside one."""

    name: str
    line: int
    attributes: dict[str, str]
    content: list[str | Element] = field(default_factory=list)

    @property
    def children(self) -> list[Element]:
        return [part for part in self.content if isinstance(part, Element)]

    @property
    def text(self) -> str:
        return tidy("".join(part for part in self.content if isinstance(part, str)))

    def descendants(self) -> Iterator[Element]:
        for child in self.children:
            yield child
            yield from child.descendants()


@dataclass
class _Token:
    start: int
    stop: int
    kind: str  # open, close, empty, broken or comment
    name: str = ""
    attributes: str = ""
    closer: int | None = None  # the index of the token that closes it


class Body:
    """`parts` is the text in order, with an Element in place of each marker that is `known`."""

    def __init__(self, text: str, path: str, first_line: int, known: Collection[str]) -> None:
        self.warnings: list[Problem] = []
        self._text, self._path, self._first_line, self._known = text, path, first_line, known
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._tokens = _paired(list(self._scan())) if "<" in text else []
        self.parts = self._read(0, len(self._tokens), 0, len(text), depth=0)

    def markers(self) -> list[Element]:
        outer = [part for part in self.parts if isinstance(part, Element)]
        return [each for marker in outer for each in (marker, *marker.descendants()) if each.name in self._known]

    def _scan(self) -> Iterator[_Token]:
        for found in _TOKEN.finditer(without_fences(self._text)):
            if found["comment"]:
                yield _Token(*found.span(), "comment")
            elif found["name"]:
                kind = "close" if found["slash"] else "empty" if found["end"] == "/>" else "open"
                yield _Token(
                    *found.span(), kind if found["end"] else "broken", found["name"].lower(), found["attributes"] or ""
                )

    def _read(self, index: int, last: int, position: int, stop: int, depth: int) -> list[str | Element]:
        parts: list[str | Element] = []
        while index < last:
            token = self._tokens[index]
            closer = token.closer if token.closer is not None and token.closer < last else None
            index += 1
            self._check(token, closer, depth)
            whole = token.kind == "empty" or closer is not None
            if not ((token.name in self._known and token.kind in ("open", "empty")) or (depth and whole)):
                if depth and token.kind == "comment":
                    parts.append(self._text[position : token.start])
                    position = token.stop
                continue
            element = Element(token.name, self._line(token), _attributes(token.attributes))
            parts += [self._text[position : token.start], element]
            position = token.stop
            if closer is not None:
                if depth == MAX_DEPTH:
                    raise BadFile(self._path, element.line, f"tags are nested deeper than the limit of {MAX_DEPTH}")
                element.content = self._read(index, closer, token.stop, self._tokens[closer].start, depth + 1)
                index, position = closer + 1, self._tokens[closer].stop
        return [*parts, self._text[position:stop]]

    def _check(self, token: _Token, closer: int | None, depth: int) -> None:
        if token.kind == "comment":
            if not self._text.endswith("-->", 0, token.stop):
                self._warn(token, "this comment is never closed, so every marker after it is ignored")
        elif token.name not in self._known:
            if not depth and _looks_like_marker(token):
                self._warn(token, f"unknown marker <{token.name}>, left as it is")
        elif token.kind == "broken":
            self._warn(token, f'<{token.name}> cannot be read: write its attributes as name="value", then `>`')
        elif token.kind == "close":
            self._warn(token, f"</{token.name}> closes nothing")
        elif token.kind == "open" and closer is None:
            self._warn(token, f"<{token.name}> is never closed")

    def _warn(self, token: _Token, message: str) -> None:
        self.warnings.append(Problem(path=self._path, line=self._line(token), message=message))

    def _line(self, token: _Token) -> int:
        return self._first_line + bisect_right(self._line_starts, token.start) - 1


def tidy(text: str) -> str:
    """Without the indent and the blank lines that its place in a tag gave it."""
    first, _, rest = text.partition("\n")
    return re.sub(r"\n{3,}", "\n\n", f"{first}\n{textwrap.dedent(rest)}").strip()


def _paired(tokens: list[_Token]) -> list[_Token]:
    opened: dict[str, list[_Token]] = {}
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.setdefault(token.name, []).append(token)
        elif token.kind == "close" and opened.get(token.name):
            opened[token.name].pop().closer = index
    return tokens


def _attributes(text: str) -> dict[str, str]:
    found = (each.groups() for each in _ATTRIBUTE.finditer(text))
    return {name.lower(): next((value for value in values if value is not None), "true") for name, *values in found}


def _looks_like_marker(token: _Token) -> bool:
    """`<pr-number>` is a placeholder, and `<instructions>` and `<details>` are plain wrappers."""
    if token.kind not in ("open", "empty") or token.name in _WRAPPERS or token.name in _HTML:
        return False
    whole = token.kind == "empty" or token.closer is not None
    return ("=" in token.attributes and (whole or "-" in token.name)) or ("-" in token.name and whole)
