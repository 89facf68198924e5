"""Patterns must mean the same on every Python that Stepwell supports."""

import re
from pathlib import Path

import stepwell

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_group_has_a_possessive_quantifier():
    """Early 3.11 releases, such as Debian 12's, match `(?:ab)*+` wrongly (python/cpython#100061). Use `(?>(?:ab)*)`."""
    assert POSSESSIVE_GROUP.search("(?:ab)*+") and not POSSESSIVE_GROUP.search(r"(?>(?:a++\)*+)*)")
    sources = Path(stepwell.__file__).parent.rglob("*.py")
    assert [line for path in sources for line in path.read_text().splitlines() if POSSESSIVE_GROUP.search(line)] == []
