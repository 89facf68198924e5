"""Merging a file whose lines do not depend on each other, such as a changelog."""

from __future__ import annotations

from difflib import SequenceMatcher

_NAMES = ("changelog", "changes", "history", "news", "releases", "release_notes", "release-notes")
_ENDINGS = ("", "md", "rst", "txt", "adoc")


def is_changelog(path: str) -> bool:
    name, _, ending = path.rpartition("/")[2].lower().partition(".")
    return name in _NAMES and ending in _ENDINGS


def merge_lines(base: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """Every line that either side added, and none that either removed. None when they disagree about one line."""
    (we_kept, we_added, we_reworded), (they_kept, they_added, they_reworded) = _edits(base, ours), _edits(base, theirs)
    merged: list[str] = []
    for place in range(len(base) + 1):
        first, second = we_added.get(place, []), they_added.get(place, [])
        merged += first if _holds(first, second) else second if _holds(second, first) else [*first, *second]
        if place in we_kept and place in they_kept:
            merged.append(base[place])
        elif place not in we_kept and place not in they_kept and we_reworded.get(place) != they_reworded.get(place):
            return None
    return merged


def _edits(base: list[str], side: list[str]) -> tuple[set[int], dict[int, list[str]], dict[int, list[str]]]:
    """Which lines of the base are still there, the new lines that stand before each, and what replaced each."""
    kept: set[int] = set()
    added: dict[int, list[str]] = {}
    reworded: dict[int, list[str]] = {}
    for kind, start, end, side_start, side_end in SequenceMatcher(None, base, side).get_opcodes():
        if kind == "equal":
            kept.update(range(start, end))
        else:
            added[start] = side[side_start:side_end]
        if kind == "replace":
            reworded |= dict.fromkeys(range(start, end), added[start])
    return kept, added, reworded


def _holds(lines: list[str], some: list[str]) -> bool:
    rest = iter(lines)
    return all(line in rest for line in some)
