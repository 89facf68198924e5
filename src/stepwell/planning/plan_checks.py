"""The acceptance commands under a plan's step. Only a line that can mean nothing else becomes one."""

from __future__ import annotations

import re

from stepwell.model.record import Record
from stepwell.store.records import markdown
from stepwell.store.records.markdown import Item

LABEL = re.compile(r"[*_]*checks?[*_]*:[*_]*\s*", re.I)
_ONE_SPAN = re.compile(
    rf"{LABEL.pattern}(?P<ticks>`+)(?!`)(?P<code>(?:(?!(?<!`)(?P=ticks)(?!`)).)+)(?P=ticks)\.?", re.I
)
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]?\]\s+)?")


class StepChecks(Record):
    commands: list[str]
    taken: list[Item]  # their items, which are no part of the step's description
    unclear: list[str]  # lines that look like one and are not


def checks_under(text: str) -> StepChecks:
    lines, commands, taken = text.split("\n"), [], []
    for item in markdown.items(text):
        # From the line itself, because the spaces inside a command matter.
        span = _ONE_SPAN.fullmatch(_unmarked(lines[item.start]))
        if span and span["code"].strip() and _ONE_SPAN.fullmatch(item.text):
            commands.append(span["code"].strip())
            taken.append(item)
    read = {item.start for item in taken}
    others = (line for number, line in enumerate(lines) if number not in read)
    prose = set(markdown.without_fences(text).split("\n"))
    unclear = [line.strip() for line in others if line in prose and LABEL.match(_unmarked(line))]
    return StepChecks(commands=commands, taken=[item for item in taken if not item.rest], unclear=unclear)


def _unmarked(line: str) -> str:
    marker = _MARKER.match(line)
    return line[marker.end() if marker else 0 :].strip()
