from __future__ import annotations

from stepwell.model.record import Record


class Phase(Record):
    """What the queue needs of a phase file. Its goal, criteria and deferred items are in the file's body."""

    number: str
    title: str
    path: str = ""
    closed: bool = False
