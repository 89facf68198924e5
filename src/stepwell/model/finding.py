from __future__ import annotations

from stepwell.model.record import Record


class Finding(Record):
    """Drift. A `notice` says that the world moved; an `alarm` says that the record is wrong."""

    type: str
    level: str
    expected: str
    actual: str
    fix: str
