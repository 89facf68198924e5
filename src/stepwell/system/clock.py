"""Writing and reading timestamps, in UTC."""

from __future__ import annotations

import time


def stamp(seconds: float | None = None, *, precise: bool = False) -> str:
    """UTC in ISO 8601. `precise` adds microseconds, so that stamps made in a row sort in order."""
    seconds = time.time() if seconds is None else seconds
    fraction = f".{int(seconds % 1 * 1e6):06d}" if precise else ""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(int(seconds))) + fraction + "Z"


def name_stamp() -> str:
    """The present moment, for the names of files that must sort by time."""
    return as_name(stamp(precise=True))


def as_name(precise_stamp: str) -> str:
    return precise_stamp.replace("-", "").replace(":", "").replace(".", "")


def seconds_of(text: str) -> float:
    """An ISO 8601 date or time; UTC unless it says otherwise. Raises ValueError."""
    from datetime import UTC, datetime

    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
