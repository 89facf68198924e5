"""The problems that `drift`, `audit` and `validate` report."""

from __future__ import annotations

from stepwell.model.record import Record

NOTICE, ALARM = "notice", "alarm"
WARNING, ERROR = "warning", "error"
WIPE, ALTERED = "commit-deletes-project", "evidence-mismatch"
ACCEPT = "stepwell drift --accept"
DEEPEN = "git fetch --unshallow --tags"


class Finding(Record):
    """A `notice` says that the world moved, or that history cannot tell; an `alarm`, that the record is wrong."""

    type: str
    level: str
    expected: str
    actual: str
    fix: str  # one command
    hint: str | None = None  # when another command is the better one
    path: str | None = None  # the record that it is about
    commit: str | None = None  # the commit that it is about

    def as_dict(self) -> dict[str, str]:
        return {key: value for key, value in super().as_dict().items() if value is not None}


class Fault(Record):
    """What `validate` finds at one line of a file. Only an `error` fails it."""

    check: str
    severity: str
    path: str
    line: int = 1
    message: str
    fix: str
