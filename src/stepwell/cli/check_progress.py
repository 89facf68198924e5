"""What a person or an agent sees while checks run. It goes to stderr, so that stdout stays one JSON object."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from stepwell.core.check_progress import LiveProgress, Progress
from stepwell.model.config import Check
from stepwell.model.lazy_pattern import lazy_pattern
from stepwell.system.process import read_tail

Say = Callable[[str], None]

_EVERY_SECONDS = 15
_TAIL_BYTES = 4096
_ESCAPES = lazy_pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|[]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])")
_ERASE_BELOW = "\r\x1b[J"


def for_stderr(say: Say) -> Progress:
    return _Rows(say) if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else _Lines(say)


def last_line(output: str) -> str:
    """The last that has any text, as text alone. A progress bar's newest state counts as a line."""
    for line in reversed(re.split(r"[\r\n]", _ESCAPES.sub("", output))):
        if text := "".join(filter(str.isprintable, " ".join(line.split()))).strip():
            return text
    return ""


def _announcement(check: Check) -> str:
    return f"Running {check.name}: {check.command}"


def _is_in_background() -> bool:
    """Such a job would draw over the shell's prompt."""
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) not in (0, os.getpgrp())
    except OSError:  # it is not this process's own terminal
        return False


class _Lines:
    """For a pipe or a log: a line now and then."""

    def __init__(self, say: Say) -> None:
        self._say = say
        self._next: dict[str, float] = {}

    def __call__(self, check: Check, elapsed: float) -> None:
        if elapsed == 0 or elapsed >= self._next.get(check.name, 0):
            self._next[check.name] = elapsed + _EVERY_SECONDS
            which = f" {check.name}" if check.parallel else ""
            running = f"  still running{which}, {elapsed:.0f} s of at most {check.timeout:g}"
            self._say(running if elapsed else _announcement(check))


class _Rows(LiveProgress):
    """For a terminal: a row for each check that has run for a second, drawn in place and gone at its end.

    The cursor rests at the first row's start, so whatever is typed meanwhile is erased with the rows.
    """

    def __init__(self, say: Say) -> None:
        self._say = say
        self._logs: dict[str, str] = {}
        self._rows: dict[str, str] = {}
        self._is_drawn = False

    def __call__(self, check: Check, elapsed: float) -> None:
        if elapsed == 0:
            self._draw([])
            self._say(_announcement(check))
        elif check.name in self._logs:
            try:
                output = last_line(read_tail(self._logs[check.name], _TAIL_BYTES))
            except FileNotFoundError:
                output = "waiting for its turn"
            self._rows[check.name] = f"  {last_line(check.name)}, {elapsed:.0f} s{output and ': '}{output}"
        self._draw_rows()

    @contextmanager
    def following(self, check: Check, log: str) -> Iterator[None]:
        self._logs[check.name] = log
        try:
            yield
        finally:
            self._logs.pop(check.name, None)
            self._rows.pop(check.name, None)
            self._draw_rows()

    def _draw_rows(self) -> None:
        self._draw([self._rows[name] for name in self._logs if name in self._rows])

    def _draw(self, rows: list[str]) -> None:
        if not (rows or self._is_drawn) or _is_in_background():
            return
        from rich.cells import set_cell_size

        with suppress(OSError):  # the terminal is gone, and the checks must still be ended
            columns, height = os.get_terminal_size(sys.stderr.fileno())
            fitting = [set_cell_size(row, (columns or 80) - 1).rstrip() for row in rows[: max((height or 24) - 1, 1)]]
            back = f"\x1b[{len(fitting) - 1}A" if len(fitting) > 1 else ""
            sys.stderr.write(_ERASE_BELOW + "\n".join(fitting) + f"{back}\r")
            sys.stderr.flush()
            self._is_drawn = bool(fitting)
