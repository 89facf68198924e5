"""The flags in the closings that a range of commits brings in. They are for a person to read, and fail nothing."""

from __future__ import annotations

from collections.abc import Iterator

from stepwell.audit.closing_commits import standing_closings
from stepwell.audit.range_history import Past
from stepwell.model.finding import NOTICE
from stepwell.model.proof import proof_of
from stepwell.model.record import Record
from stepwell.model.task import Task


class FlagNotice(Record):
    level: str = NOTICE
    task: str
    title: str
    commit: str
    kind: str
    detail: str
    to_clear: str


def flags_in(past: Past) -> Iterator[FlagNotice]:
    for version, commits in standing_closings(past):
        task, proof = version.record, proof_of(version.closing)
        if not (isinstance(task, Task) and proof):
            continue
        for flag in proof.flags:
            yield FlagNotice(
                task=task.id, title=task.title, commit=commits[-1].hash, **flag.as_dict(), to_clear=flag.way_to_clear
            )
