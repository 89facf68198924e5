"""Reads control-workflow's `config.sh` as text. It is never run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from typing import Any

from stepwell.exchange.incoming import SourceData
from stepwell.exchange.readers.source import Source


def _count(text: str) -> int:
    if not 0 < int(text) < 10**9:
        raise ValueError(text)
    return int(text)


_SETTINGS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "MAX_AUTO_ITERATIONS": ("run", "max_tasks", _count),
    "HALT_CONDITIONS": ("run", "halt_conditions", str.split),
    "COMMIT_TYPES": ("commit", "types", str.split),
    "PHASE_CLOSE_TAG_FORMAT": ("phases", "tag_format", str),
    "ISSUE_FILE_REQUIRED_FOR": ("issues", "tracked", str.split),
    "ISSUE_JOURNAL_ONLY": ("issues", "journal_only", str.split),
    "SNAPSHOT_RETENTION_COUNT": ("snapshots", "keep", _count),
    "SNAPSHOT_RETENTION_DAYS": ("snapshots", "days", _count),
    "STOP_SNAPSHOT_RETENTION_COUNT": ("snapshots", "keep_stops", _count),
}
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export )?(\w+)=((?:"[^"]*"|'[^']*'|.)*)|^[ \t]*[^#\s].*""", re.M)


def read(source: Source, source_data: SourceData) -> None:
    number, counted_to = 1, 0
    for line in _ASSIGNMENT.finditer(source.text):
        number, counted_to = number + source.text.count("\n", counted_to, line.start()), line.start()
        name = line[1] or f"{source.path}:{number}"
        if not line[1]:
            source_data.left_out.append((name, "shell code is never run"))
        elif setting := _SETTINGS.get(name.removeprefix("CONTROL_")):
            table, key, convert = setting
            try:
                (value,) = shlex.split(line[2].replace("\\\n", ""), comments=True)
                if re.search(r"[$`]", value):
                    raise ValueError(value)
                source_data.settings[table, key] = convert(value)
            except ValueError:
                source_data.left_out.append((name, "its value needs a shell, or is not one that Stepwell can use"))
        else:
            source_data.left_out.append((name, "Stepwell has no such setting"))
