"""A command that a project offers for one of the checks."""

from __future__ import annotations

from stepwell.model.record import Record

# For each check, what projects call it. The later names are tried where the first is missing or unfit.
NAMES = {
    "test": ("test", "tests", "test:ci", "test-ci", "test:run", "test:once", "test:unit", "test-unit"),
    "lint": ("lint", "lint:check", "lint:ci", "lint-check", "lint-ci"),
    "types": ("typecheck", "type-check", "check-types", "check:types"),
}


class Offer(Record):
    check: str
    command: str
    runs: str = ""  # the text of the recipes and scripts behind it, which tells whether it edits or watches
    junit: str = ""
