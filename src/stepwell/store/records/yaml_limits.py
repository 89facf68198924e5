"""YAML that must not reach the parser: deep nesting overflows its stack, and aliases of aliases fill the memory."""

from __future__ import annotations

import re

from stepwell.model.lazy_pattern import lazy_pattern

MAX_DEPTH = 200
MAX_EXPANDED_CHARACTERS = 32 * 1024 * 1024

_TOO_DEEP = lazy_pattern(rf"^(?: |[-?:][ \t]){{{MAX_DEPTH}}}", re.M)
_ANCHOR_OR_ALIAS = lazy_pattern(r"(?<![^\s\[{,])([&*])([^\s\[\]{},]+)")


def past_limit(text: str) -> tuple[int, str] | None:
    """The line, and what is wrong with it."""
    if deep := _TOO_DEEP.search(text):
        return text.count("\n", 0, deep.start()) + 1, f"is nested deeper than the limit of {MAX_DEPTH}"
    if "&" in text and "*" in text and (line := _line_of_runaway_alias(text)):
        return line, f"its aliases expand past the limit of {MAX_EXPANDED_CHARACTERS // 2**20} MiB"
    return None


def _line_of_runaway_alias(text: str) -> int | None:
    sizes: dict[str, int] = {}
    open_anchors: dict[str, int] = {}  # each takes in the lines that are indented further than its own
    total = 0
    for number, line in enumerate(text.split("\n"), 1):
        content = line.lstrip(" -")
        if content.strip():
            indent = len(line) - len(content)
            open_anchors = {name: at for name, at in open_anchors.items() if at < indent}
        size = len(line)
        for mark, name in _ANCHOR_OR_ALIAS.findall(line):
            if mark == "&":
                sizes[name], open_anchors[name] = 0, len(line) - len(content)
            else:
                size += size if name in open_anchors else sizes.get(name, 0)
            if total + size > MAX_EXPANDED_CHARACTERS:
                return number
        for name in open_anchors:
            sizes[name] += size
        total += size
    return None
