"""The parts of the spec that bind every task: its sections headed Rules, Invariants or Constraints."""

from __future__ import annotations

import re

from stepwell.store.records.markdown_lines import headings, without_comments

# `Business rules` and `Constraints (hard)` are such sections; `Rules engine` is not.
_NAMES_RULES = re.compile(r"\b(?:rules|invariants|constraints)[*_ ]*(?:$|[(:,&/]|(?:and|for|of|that)\b)", re.I)
_UNDERLINED = re.compile(r"^(\w.{0,200})\n(?:(=)=+|--+)[ \t]*$", re.M)


def rules_in(spec: str) -> str:
    """`spec` has plain line ends. It is only scanned: a full parse of a large spec would take seconds."""
    text = "\n" + _UNDERLINED.sub(lambda found: f"{'#' if found[2] else '##'} {found[1]}", spec)
    sections, opened = [], None
    for heading in headings(text):
        if opened and heading.level <= opened.level:
            sections.append(text[opened.end : heading.start])
            opened = None
        if opened is None and _NAMES_RULES.search(heading.text.strip("*_").replace("_", " ")):
            opened = heading
    if opened:
        sections.append(text[opened.end :])
    lines = (line.rstrip() for section in sections for line in without_comments(section).split("\n"))
    return "\n".join(filter(None, lines))
