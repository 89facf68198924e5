"""What the caller of `done` asks for."""

from __future__ import annotations

from stepwell.model.config import Config
from stepwell.model.errors import WrongUsage
from stepwell.model.record import Record


class DoneRequest(Record):
    ref: str | None = None
    subject: str | None = None
    kind: str | None = None  # the commit's type
    include: list[str] = []  # paths from the root
    no_changes: str | None = None
    waive: list[str] = []
    reason: str | None = None
    take_over: bool = False
    tests: list[str] = []  # an issue's regression tests
    test_command: str | None = None

    def require_valid(self, config: Config) -> None:
        if self.waive and not (self.reason or "").strip():
            raise WrongUsage("`--waive` needs `--reason`.", "Say why the check cannot be met.")
        if self.no_changes is not None and not self.no_changes.strip():
            raise WrongUsage("`--no-changes` needs a reason.", "Say why the task is done without a change.")
        require_type(config, self.kind)


def require_type(config: Config, kind: str | None) -> None:
    if kind and kind not in config.commit.types:
        raise WrongUsage(f"`{kind}` is not a commit type.", f"Use one of {', '.join(config.commit.types)}.")
