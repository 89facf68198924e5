"""The keys of `.stepwell/config.toml`, with their defaults. Numbers must be above zero."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

FORMAT = 1


class Check(Record):
    name: str
    command: str
    timeout: float = 600
    tests: bool = False
    junit: str = ""

    @property
    def needs_tests(self) -> bool:
        return self.tests or self.name == "test"


class CommitConfig(Record):
    auto: bool = True
    style: Literal["task", "steps", "conventional", "off"] = "task"
    types: list[str] = [
        "feat", "fix", "test", "docs", "refactor", "chore", "perf", "build", "ci", "style", "revert", "redesign",
    ]  # fmt: skip


class ClaimsConfig(Record):
    lease_minutes: float = 60


class TasksConfig(Record):
    default_model: str = "sonnet"
    guard_tests: bool = True
    keep_all: bool = False


class PhasesConfig(Record):
    tag_format: str = "phase-{n}-{name}-closed"


class IssuesConfig(Record):
    tracked: list[str] = ["blocker", "major"]
    journal_only: list[str] = ["minor"]


class SnapshotsConfig(Record):
    keep: int = 50
    days: float = 14
    keep_stops: int = 10


class DocumentsConfig(Record):
    folder: str = "cdocs"


class SkillsConfig(Record):
    prefix: str = ""
    exclude: list[str] = []


class RunConfig(Record):
    max_tasks: int = 20
    halt_conditions: list[str] = [
        "new_adr_needed", "blocker_no_hypothesis", "ambiguous_failing_test", "manual_smoke_test",
        "user_acceptance", "secret_needed", "destructive_action", "iteration_budget_hit",
    ]  # fmt: skip


class Config(Record):
    checks: list[Check] = []
    shortcuts: dict[str, str] = {}
    commit: CommitConfig = CommitConfig()
    claims: ClaimsConfig = ClaimsConfig()
    tasks: TasksConfig = TasksConfig()
    phases: PhasesConfig = PhasesConfig()
    issues: IssuesConfig = IssuesConfig()
    snapshots: SnapshotsConfig = SnapshotsConfig()
    documents: DocumentsConfig = DocumentsConfig()
    skills: SkillsConfig = SkillsConfig()
    run: RunConfig = RunConfig()
