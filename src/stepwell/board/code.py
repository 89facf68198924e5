"""Source code as coloured pieces of text."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

Piece = tuple[str, str]  # CSS classes, and text

# The first that fits counts.
_COLOURS = (
    (Token.Comment, "comment"),
    (Token.Keyword.Constant, "value"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "value"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Builtin, "value"),
    (Token.Name.Tag, "keyword"),
    (Token.Name.Attribute, "value"),
    (Token.Generic.Heading, "name"),
    (Token.Generic.Subheading, "name"),
)
_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COLOURED_LINE = 400  # some lexers take far more than linear time


@lru_cache(maxsize=256)
def lexer_for(*, path: str = "", language: str = "") -> Lexer | None:
    try:
        return get_lexer_for_filename(path, stripnl=False) if path else get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def coloured(lines: list[str], lexer: Lexer | None) -> list[list[Piece]]:
    """The pieces of each line. They always add up to the line, whatever the lexer makes of it."""
    short = [line if len(line) <= _LONGEST_COLOURED_LINE else "" for line in lines]
    rows: list[list[Piece]] = [[] for _ in lines]
    number = 0
    for kind, text in lexer.get_tokens("\n".join(short) + "\n") if lexer else ():
        for index, part in enumerate(text.split("\n")):
            number += bool(index)
            if part and number < len(rows):
                rows[number].append((_colour(kind), part))
    return [_joined(row) if text_of(row) == line else [("", line)] for row, line in zip(rows, lines, strict=True)]


def with_changes_marked(old: list[Piece], new: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Two versions of a line, with the words that differ marked, unless most do."""
    before, after = _WORD.findall(text_of(old)), _WORD.findall(text_of(new))
    if max(len(before), len(after)) > 100 or (match := SequenceMatcher(None, before, after)).ratio() < 0.6:
        return old, new
    blocks = match.get_matching_blocks()
    return (
        _marked(old, before, {block.a + step for block in blocks for step in range(block.size)}),
        _marked(new, after, {block.b + step for block in blocks for step in range(block.size)}),
    )


def text_of(pieces: list[Piece]) -> str:
    return "".join(text for _, text in pieces)


@lru_cache(maxsize=256)
def _colour(kind: _TokenType) -> str:
    return next((colour for family, colour in _COLOURS if is_token_subtype(kind, family)), "")


def _marked(pieces: list[Piece], words: list[str], kept: set[int]) -> list[Piece]:
    marks = ["" if index in kept else " changed" for index, word in enumerate(words) for _ in word]
    letters = [(colour, letter) for colour, text in pieces for letter in text]
    return _joined([((colour + mark).strip(), letter) for (colour, letter), mark in zip(letters, marks, strict=True)])


def _joined(pieces: list[Piece]) -> list[Piece]:
    return [(colour, text_of(list(run))) for colour, run in groupby(pieces, key=lambda piece: piece[0])]
