"""The headings and lists of a Markdown text, with their lines. What stands in a code block is neither."""

from __future__ import annotations

import re
import textwrap
from functools import cache, lru_cache

from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.store.records.markdown_lines import without_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_CHECKBOX = lazy_pattern(r"\[([ xX]?)\](?:\s+|$)")
_CONFLICT = lazy_pattern(r"^(?:<{7}|>{7})(?: |$)", re.M)


class Section(Record):
    title: str
    level: int
    text: str  # all that stands under the heading, its subsections included
    # Line numbers, from 0: the heading's, the text's first, and the first after the section.
    start: int
    text_start: int
    end: int

    @property
    def name(self) -> str:
        """The title in lower case, without emphasis or a closing colon."""
        return one_line(self.title.strip("*_: ").lower())


class Item(Record):
    text: str  # its first paragraph on one line, without a checkbox
    ticked: bool
    rest: str  # what is indented under that
    start: int
    end: int


def sections(text: str) -> list[Section]:
    """Every heading with its text, in order. `text` has plain line ends."""
    tokens, lines = _parse(text), text.split("\n")
    headings = [
        (int(token.tag[1]), token.map[0], token.map[1], tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    found = []
    ends = dict.fromkeys(range(1, 7), len(lines))
    for level, start, text_start, title in reversed(headings):
        end = ends[level]
        under = "\n".join(lines[text_start:end])
        found.append(Section(title=title, level=level, text=under, start=start, text_start=text_start, end=end))
        ends |= dict.fromkeys(range(level, 7), start)
    return found[::-1]


def title_of(text: str) -> str:
    """The first-level heading, or nothing."""
    return next((one_line(section.title) for section in sections(text) if section.level == 1), "")


def conflict_line(text: str) -> int | None:
    """The line of the first merge conflict marker, from 1. One in a code block is quoted, as in a bug report."""
    if not _CONFLICT.search(text):
        return None
    quoted = {line for token in _parse(text) if token.type == "fence" and token.map for line in range(*token.map)}
    marked = (number for number, line in enumerate(text.split("\n")) if _CONFLICT.match(line))
    return next((number + 1 for number in marked if number not in quoted), None)


def without_fences(text: str) -> str:
    """Fenced code becomes as many line ends as it has characters, so that every offset stays."""
    if "```" not in text and "~~~" not in text:
        return text
    lines = text.split("\n")
    for token in _parser(fences_only=True).parse(text.replace("\r", " ")):
        if token.type == "fence" and token.map:
            lines[slice(*token.map)] = ["\n" * len(line) for line in lines[slice(*token.map)]]
    return "\n".join(lines)


def find(text: str, name: str) -> Section | None:
    """The outermost section with this name: a deeper heading may be part of what somebody wrote."""
    found = (each for each in sections(text) if each.name == name.lower())
    return min(found, key=lambda section: section.level, default=None)


def text_under(text: str, name: str) -> str:
    """A section's text without comments; empty when there is none."""
    section = find(text, name)
    return without_comments(section.text).strip() if section else ""


def appended(text: str, title: str, more: str) -> str:
    """The text with more at the end of this section."""
    section = find(text, title)
    return with_section(text, title, f"{section.text.strip() if section else ''}\n{more}")


def with_section(text: str, title: str, content: str) -> str:
    """The text with this section's content replaced, or with the section added at the end."""
    section = find(text, title)
    if section is None:
        return f"{text.rstrip()}\n\n{compose({title: content})}"
    lines = text.split("\n")
    new = ["", content.strip(), ""] if content.strip() else [""]
    return "\n".join([*lines[: section.text_start], *new, *lines[section.end :]])


def compose(parts: dict[str, str]) -> str:
    """One second-level section for each title."""
    return "\n".join(f"## {title}\n\n{nested(text)}".rstrip() + "\n" for title, text in parts.items())


def nested(text: str) -> str:
    """The text with its headings low enough to stand inside a second-level section."""
    text = text.replace("\r\n", "\n").strip()
    lines = text.split("\n")
    if not any(section.start > len(lines) for section in sections(f"{text}\n\n# end")):
        # An open code block or comment would swallow the sections after it.
        return "\n".join(f"> {line}" for line in lines)
    for section in reversed(sections(text)):
        if section.level < 3:
            lines[section.start : section.text_start] = [f"### {one_line(section.title)}"]
    return "\n".join(lines)


def items(text: str) -> list[Item]:
    """The items of the outermost lists."""
    tokens, lines = _parse(text), text.split("\n")
    found = []
    for index, token in enumerate(tokens):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            start, end = token.map
            first = tokens[index + 2] if tokens[index + 1].type == "paragraph_open" else None
            words = one_line(first.content) if first else ""
            box = _CHECKBOX.match(words)
            rest = textwrap.dedent("\n".join(lines[first.map[1] if first and first.map else start : end])).strip()
            ticked = bool(box and box[1].strip())
            found.append(Item(text=words[box.end() if box else 0 :], ticked=ticked, rest=rest, start=start, end=end))
    return found


def statements(text: str) -> list[str]:
    """Each list item at any depth, paragraph and code block, on one line and without a checkbox."""
    tokens = _parse(text)
    found = [
        one_line(token.content if token.type != "inline" else without_comments(token.content))
        for index, token in enumerate(tokens)
        if token.type in ("fence", "code_block") or (token.type == "inline" and tokens[index - 1].tag == "p")
    ]
    return [words for each in found if (words := each[box.end() :] if (box := _CHECKBOX.match(each)) else each)]


@lru_cache(maxsize=8)
def _parse(text: str) -> list[Token]:
    # The parser ends a line at a stray carriage return too, which would shift the line numbers.
    return _parser(fences_only=False).parse(text.replace("\r", " "))


@cache
def _parser(*, fences_only: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt  # as slow to import as two starts of Python

    if not fences_only:
        return MarkdownIt("commonmark").disable("inline")
    # A skill's markers are often indented, and sit right against fences: neither may make them another kind of block.
    return MarkdownIt("commonmark", {"html": False}).disable(["code", "inline"])
