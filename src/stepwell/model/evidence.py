"""The result of running a check, and the rule for when it counts as failed."""

from __future__ import annotations

from stepwell.model.record import Record


class Evidence(Record):
    """One run of a check, tied to the content it ran on."""

    name: str
    command: str
    work: str  # the work hash, or with `paths` a digest of that part of it
    paths: list[str] = []
    failure: str | None  # why it is red; None when green
    tests: int | None  # how many executed, where the runner says
    seconds: float
    at: str
    log: str
    reused: bool = False

    @property
    def green(self) -> bool:
        return self.failure is None


def verdict(
    *, exit_code: int | None, timeout: float, tests: int | None, needs_tests: bool, reported: str = ""
) -> str | None:
    """Why a run is red, or None. `exit_code` is None after a time-out; `reported` is what the runner says failed."""
    if exit_code is None:
        return f"timed out after {timeout:g} s"
    if needs_tests and tests == 0:
        return "no test executed"
    if exit_code:
        return f"exit code {exit_code}"
    return f"{reported}, though the exit code was 0" if reported else None
