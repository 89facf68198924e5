"""Merging a changelog line by line. Each letter stands for a line."""

import random

import pytest

from stepwell.model.line_merge import is_changelog, merge_lines


def merged(base, ours, theirs):
    lines = merge_lines(list(base), list(ours), list(theirs))
    return None if lines is None else "".join(lines)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("h", "ha", "hb", "hab"),
        ("h", "hb", "habc", "habc"),
        ("hab", "h", "habc", "hc"),
        ("a", "ab", "", "b"),
        ("ha", "hx", "hx", "hx"),
        ("ha", "hx", "h", None),
        ("ha", "hx", "hy", None),
    ],
)
def test_merging(base, ours, theirs, result):
    assert merged(base, ours, theirs) == result


def test_any_entry_comes_out_wherever_the_entries_were_put():
    chance = random.Random(1)
    for _ in range(200):
        versions = ["h"]
        for entry in "12345678":
            place = chance.randint(0, len(versions[-1]))
            versions.append(versions[-1][:place] + entry + versions[-1][place:])
        number = chance.randint(1, 8)
        assert merged(versions[number], versions[-1], versions[number - 1]) == versions[-1].replace(str(number), "")


def test_code_is_no_changelog():
    assert all(map(is_changelog, ("CHANGELOG.md", "docs/changes.rst", "NEWS")))
    assert not any(map(is_changelog, ("history.py", "news/views.md", "changelog.test.ts")))
