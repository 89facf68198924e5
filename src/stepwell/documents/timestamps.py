"""Documents' timestamps: ISO 8601 with an offset, and the other ways in which people type one."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

_PROPER = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ,]+(\d\d?)(:.*))?")
# Not CST, IST or BST, which each stand for several offsets.
_ZONES = {
    "UTC": 0, "GMT": 0, "Z": 0, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2,
}  # fmt: skip
_ZONE = re.compile(rf"(?<![A-Za-z])({'|'.join(_ZONES)})$", re.I)
_DATES = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")
_WRITTEN_OUT = (
    *(f"{date}{time}" for date in _DATES for time in ("", " %H:%M", " %H:%M:%S")),
    "%a %b %d %H:%M:%S %Y %z",  # git log
    "%a %d %b %Y %H:%M:%S %z",  # e-mail
    "%Y-%m-%dT%I:%M %p",
)  # fmt: skip


def is_proper(text: str) -> bool:
    return bool(_PROPER.fullmatch(text)) and _parse(text) is not None


def repaired(text: str, committed: datetime | None = None) -> str | None:
    """The same moment in proper form; None if it is unreadable or ambiguous, as `01/02/2026` is.

    The commit that added the document lends a missing offset, and a missing time when it was made on that day.
    """
    zone = _ZONE.search(text)
    moment = _parse(text[: zone.start()].strip() if zone else text)
    if moment is None or not 1970 < moment.year < 9999:
        return None
    if committed and ":" not in text and committed.date() == moment.date():
        return committed.isoformat()
    if moment.tzinfo is None:
        offset = timezone(timedelta(hours=_ZONES[zone[1].upper()])) if zone else committed and committed.tzinfo
        moment = moment.replace(tzinfo=offset) if offset else moment.astimezone()
    return moment.isoformat()


def _parse(text: str) -> datetime | None:
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups()
        text = f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "")
    try:
        return datetime.fromisoformat(text.replace(" +", "+").replace(" -", "-"))
    except ValueError:
        pass
    for form in _WRITTEN_OUT:
        try:
            return datetime.strptime(text.replace(",", ""), form)
        except ValueError:
            continue
    return None
