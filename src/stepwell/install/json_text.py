"""Adding and removing one member of a JSON text. The rest keeps its layout and comments."""

from __future__ import annotations

import json
import re

from stepwell.model.record import Record
from stepwell.system.files import line_end

Keys = tuple[str | int, ...]

_STRING_OR_COMMENT = re.compile(r'("(?>[^"\\\n]|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)|\A\ufeff', re.S)
_SEPARATORS = re.compile(r"[\s,:]*")


class _Member(Record):
    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Comments and a byte-order mark become spaces, so that offsets and line numbers hold."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def appended(text: str, keys: Keys, key: str | None, value: object) -> str:
    """With a new last member in the object at `keys`, or in the list there if `key` is None."""
    opening, members, closing = _container(without_comments(text), keys)
    label = "" if key is None else f"{json.dumps(key)}: "
    if members and "\n" not in text[opening:closing]:
        return f"{text[: members[-1].end]}, {label}{json.dumps(value)}{text[members[-1].end :]}"
    found = re.search(r'^[ \t]+(?=")', text, re.M)
    step, end, outer = found[0] if found else "  ", line_end(text), _indent_at(text, opening)
    own_line = members and "\n" in text[opening : members[-1].start]
    indent = _indent_at(text, members[-1].start) if own_line else outer + step
    member = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", end + indent)
    place = len(text[:closing].rstrip())
    if not members:
        return f"{text[:place]}{member}{end}{outer}{text[closing:]}"
    return f"{text[: members[-1].end]},{text[members[-1].end : place]}{member}{text[place:]}"


def removed(text: str, keys: Keys) -> str:
    """Without the member at `keys`: the inverse of `appended`."""
    bare = without_comments(text)
    _, members, closing = _container(bare, keys[:-1])
    member = next(each for each in members if each.key == keys[-1])
    if member is not members[-1]:
        comma = bare.index(",", member.end)
        return text[: member.start] + (text[member.end : comma] + text[comma + 1 :]).lstrip()
    head, tail = text[: member.start].rstrip(), text[member.end :]
    after_comment = len(head) != len(bare[: member.start].rstrip())
    if len(members) > 1:
        comma = bare.index(",", members[-2].end)
        head = head[:comma] + head[comma + 1 :]
    elif not (after_comment or text[member.end : closing].strip()):
        tail = text[closing:]
    needs_break = after_comment and not tail.lstrip(" \t").startswith(("\r", "\n"))
    return head + line_end(text) * needs_break + tail


def _container(bare: str, keys: Keys) -> tuple[int, list[_Member], int]:
    """Where it opens, its members, and where it closes. The text is known to be valid."""
    opening = _skip(bare, 0)
    members, closing = _members(bare, opening)
    for key in keys:
        opening = next(each.value_start for each in members if each.key == key)
        members, closing = _members(bare, opening)
    return opening, members, closing


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    decode = json.JSONDecoder().raw_decode
    members: list[_Member] = []
    start = _skip(bare, opening + 1)
    while bare[start] not in "]}":
        key, key_end = decode(bare, start) if bare[opening] == "{" else (len(members), start)
        value_start = _skip(bare, key_end)
        members.append(_Member(key=key, start=start, value_start=value_start, end=decode(bare, value_start)[1]))
        start = _skip(bare, members[-1].end)
    return members, start


def _skip(bare: str, offset: int) -> int:
    found = _SEPARATORS.match(bare, offset)
    return found.end() if found else offset


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]
