"""A diff as files, hunks and coloured rows. What is too large to read is summarised, and says so."""

from __future__ import annotations

import codecs
import re
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

from pygments.lexer import Lexer
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from stepwell.board import code
from stepwell.review.unseen import visible

MAX_FILES = 300
MAX_FILE_LINES = 1500
MAX_LINES = 5000
MAX_LINE_LENGTH = 2000

_FILE_START = re.compile(r"^(?=diff --git )", re.M)


@lru_cache(maxsize=4)  # the page asks again every few seconds
def diff_data(diff: str) -> dict[str, Any]:
    """`whole` is false when some text of the diff is not shown."""
    texts = [text for text in _FILE_START.split(diff) if text.strip()]
    files, room = [], MAX_LINES
    for text in texts[:MAX_FILES]:
        files.append(file := _file(text, min(room, MAX_FILE_LINES)))
        room -= sum(len(hunk["rows"]) for hunk in file["hunks"])
    more = len(texts) - len(files)
    return {"files": files, "more_files": more, "whole": not more and not any(file["left_out"] for file in files)}


def _file(text: str, room: int) -> dict[str, Any]:
    fits = text.count("\n") <= room
    try:
        [file] = PatchSet(text, metadata_only=not fits)
    except (UnidiffParseError, ValueError):
        name = visible(text.partition("\n")[0].removeprefix("diff --git "))
        why = "This part of the diff is cut short or cannot be read, so it is not shown."
        return {"path": name, "facts": [], "added": 0, "removed": 0, "hunks": [], "left_out": why}
    path = _unquoted(file.path)
    lexer = code.lexer_for(path=path.rpartition("/")[2]) if fits and len(file) else None
    # Line ends are worth showing only where they differ.
    is_crlf = all(line.value.endswith("\r\n") for hunk in file for line in hunk if line.line_type != "\\")
    hunks = [_hunk(hunk, lexer, "\r\n" if is_crlf else "\n") for hunk in file] if fits else []
    left_out = None
    if len(file) and not fits:
        left_out = f"{file.added + file.removed:,} changed lines are not shown, to keep this page readable."
    elif any(len(line.value) > MAX_LINE_LENGTH + 1 for hunk in file for line in hunk):
        left_out = f"Lines are cut after {MAX_LINE_LENGTH:,} characters."
    counts = {"added": file.added, "removed": file.removed}
    return {"path": path, "facts": _facts(file), **counts, "hunks": hunks, "left_out": left_out}


def _facts(file: PatchedFile) -> list[str]:
    modes = (file.source_mode, file.target_mode)
    facts = {
        "new": file.source_file == "/dev/null",
        "deleted": file.target_file == "/dev/null",
        f"renamed from {_unquoted(file.source_file)[2:]}": file.is_rename,
        f"mode {modes[0]} to {modes[1]}": None not in modes and modes[0] != modes[1],
        "binary": file.is_binary_file,
        "symbolic link": file.is_symlink,
        "submodule": file.is_submodule,
    }
    return [fact for fact, holds in facts.items() if holds]


def _unquoted(path: str) -> str:
    """Git quotes unusual names as C does."""
    if path.startswith('"'):
        path = (
            codecs.decode(path[1:-1].encode(errors="replace"), "unicode_escape")
            .encode("latin-1")
            .decode(errors="replace")
        )
    return visible(path)


def _hunk(hunk: Hunk, lexer: Lexer | None, line_end: str) -> dict[str, Any]:
    texts = [visible(line.value.removesuffix(line_end)[:MAX_LINE_LENGTH]) for line in hunk]
    pieces = [[("comment", text.strip())] for text in texts]  # stays so for "No newline at end of file"
    # Each side is coloured by itself, since the two mixed are not valid code.
    for signs in ((" ", "-"), (" ", "+")):
        side = [index for index, line in enumerate(hunk) if line.line_type in signs]
        for index, row in zip(side, code.coloured([texts[index] for index in side], lexer), strict=True):
            pieces[index] = row
    runs = [(sign, list(run)) for sign, run in groupby(range(len(hunk)), key=lambda index: hunk[index].line_type)]
    for (first, removed), (second, added) in pairwise(runs):
        if (first, second) == ("-", "+"):
            for old, new in zip(removed, added, strict=False):
                pieces[old], pieces[new] = code.with_changes_marked(pieces[old], pieces[new])
    rows = [
        {"sign": line.line_type, "old": line.source_line_no, "new": line.target_line_no, "pieces": row}
        for line, row in zip(hunk, pieces, strict=True)
    ]
    return {"start": hunk.target_start, "section": visible(hunk.section_header.strip()), "rows": rows}
