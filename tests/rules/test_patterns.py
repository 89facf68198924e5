"""Patterns must mean the same on every Python that Stepwell supports, and stay small on a long input."""

import re
import tracemalloc
from pathlib import Path

import pytest

import stepwell
from stepwell.exchange.export import earlier_export
from stepwell.install import json_text
from stepwell.skills import compiler, markers
from stepwell.store.records import frontmatter, phase_files

BRACKET = re.compile(r"\\.|(?P<opens>\((?:\?>)?)|(?P<closes>\))(?P<possessive>(?:[*+?]|\{+[\d,]+\}+)\+)?")


def repeats_a_plain_group_possessively(line):
    opened = []
    for bracket in BRACKET.finditer(line):
        if bracket["opens"]:
            opened.append(bracket["opens"])
        elif bracket["closes"] and (opened.pop() if opened else "") != "(?>" and bracket["possessive"]:
            return True
    return False


def test_only_an_atomic_group_has_a_possessive_quantifier():
    """Early 3.11 releases, such as Debian 12's, match `(?:ab)*+` wrongly (python/cpython#100061). Use `(?>ab)*+`."""
    assert all(map(repeats_a_plain_group_possessively, ["(?:ab)*+", "(?:(?>a)b)++", "ab){2,}+"]))
    assert not any(map(repeats_a_plain_group_possessively, [r"(?>(?:a++\)*+)*)", "(?>(?!a).)++"]))
    sources = Path(stepwell.__file__).parent.rglob("*.py")
    lines = (line for path in sources for line in path.read_text().splitlines())
    assert list(filter(repeats_a_plain_group_possessively, lines)) == []


@pytest.mark.parametrize(
    ("pattern", "start", "repeated", "end"),
    [
        (phase_files._COMMAND_LAST, "`", "a", "`"),
        (frontmatter._HEADING, "", "<!----> ", "# "),
        (json_text._STRING_OR_COMMENT, '"', "a\\n", '"'),
        (markers._TOKEN, "<a", " b", ">"),
        (compiler._MENTION, "/a", "-a", ""),
        (earlier_export._SESSION, "# Session Handoff: 1\n", "\n", ""),
    ],
    ids=["criterion", "heading", "json", "marker", "mention", "export"],
)
def test_a_repeat_needs_no_memory_for_each_round(pattern, start, repeated, end):
    text = start + repeated * 100_000 + end
    tracemalloc.start()
    try:
        assert pattern.match(text).end() == len(text)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
