"""Helpers for users' text, such as shortening it or making a slug of it."""

from __future__ import annotations

_CONTROL = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    return text.replace("\r\n", "\n").translate(_CONTROL)


def slug(text: str, limit: int = 40) -> str:
    import unicodedata

    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = "".join(letter if letter.isalnum() else " " for letter in letters).split()
    return "-".join(words)[:limit].rstrip("-")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some_of(names: list[str], limit: int = 5) -> str:
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest} more" if rest > 0 else "")


def did_you_mean(word: str, known: list[str]) -> str:
    """A sentence to append to a message, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, known, n=1)
    return f" Did you mean `{close[0]}`?" if close else ""
