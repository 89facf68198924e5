"""Quoting a word for the shell."""

from __future__ import annotations


def quote(word: str) -> str:
    """As `shlex.quote`, which imports `re`: too slow for a hook."""
    return "'" + word.replace("'", "'\\''") + "'"
