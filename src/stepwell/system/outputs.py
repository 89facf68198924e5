"""What a command's output flag may replace: an empty file, one that Stepwell wrote, or any file when forced."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from stepwell.model.errors import Refused
from stepwell.model.text import some_of

IsOurs = Callable[[str, bytes], bool]
"""Given a path and its content, whether the command wrote that file on an earlier run."""

_LARGEST_OUTPUT = 256 * 1024 * 1024


def require_replaceable(paths: Iterable[str], is_ours: IsOurs, *, force: bool, code: str = "exists") -> None:
    """Call it with all of a command's files before writing any."""
    present = [path for path in paths if os.path.exists(path)]
    if special := [path for path in present if not os.path.isfile(path)]:
        raise Refused(code, f"Not a regular file: {some_of(special)}.", "Choose another place for the output.")
    if not force and (foreign := [path for path in present if not _is_expendable(path, is_ours)]):
        message = f"This would replace {some_of(foreign)}, which this command did not write or which was edited since."
        raise Refused(code, message, "Choose another place for the output, or add --force.")


def _is_expendable(path: str, is_ours: IsOurs) -> bool:
    size = os.path.getsize(path)
    return size == 0 or (size <= _LARGEST_OUTPUT and is_ours(path, Path(path).read_bytes()))
