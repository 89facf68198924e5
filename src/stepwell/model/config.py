"""The keys of `.stepwell/config.toml`, with their defaults. Their comments become docs/reference/configuration.md."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

FORMAT = 1


class Check(Record):
    name: str
    command: str  # run by /bin/sh in the repository's root
    timeout: float = 600  # seconds; past them its process group is ended and the check is red
    tests: bool = False  # red when no test executed, as the check named `test` always is
    junit: str = ""  # the JUnit XML that it writes, as a file, folder or pattern; the known runners need none
    exclusive: bool = False  # it waits while an exclusive check runs in any worktree, as for a shared test database
    parallel: bool = False  # it runs side by side with the other checks that are marked so
    paths: list[str] = []  # git pathspecs of all that it depends on; then a change elsewhere does not make it run again

    @property
    def needs_tests(self) -> bool:
        return self.tests or self.name == "test"


class CommitConfig(Record):
    auto: bool = True  # false makes `x` stop at green checks, and leaves `done` to you
    # which commit messages pass: `task`, `steps`, `conventional` or `off`
    style: Literal["task", "steps", "conventional", "off"] = "task"
    # the types that a Conventional Commit may have
    types: list[str] = [
        "feat", "fix", "test", "docs", "refactor", "chore", "perf", "build", "ci", "style", "revert", "redesign",
    ]  # fmt: skip
    # the subject of a task's commits, made of `{type}`, `{ref}` and `{message}`; `"{message}"` gives `-m` as typed
    subject: str = "{type}({ref}): {message}"
    records_subject: str = "{type}({ref}): {message}"  # the same for Stepwell's own commits
    signoff: bool = False  # every commit that Stepwell makes ends with your `Signed-off-by`


class ClaimsConfig(Record):
    lease_minutes: float = 60  # how long a claim holds after its owner's last hook or command


class TasksConfig(Record):
    default_model: str = "sonnet"  # what `p:` fills in, and STATUS shows for a task with no model
    guard_tests: bool = True  # an agent needs approval to close a task that deleted tests or executes fewer
    keep_all: bool = False  # `done` keeps all six files of the task's folder, not only those written in


class ProofConfig(Record):
    enabled: bool = True  # false turns off the extra test runs that proof needs
    seconds: float = 600  # the most that the extra runs of one closing may take
    # the kinds of flag for which an agent needs a person's approval; `init --strict` writes all but `flaky`
    require: list[Literal["unproven", "expectation-changed", "flaky", "unreviewed", "tests-unknown"]] = []


class PhasesConfig(Record):
    tag_format: str = "phase-{n}-{name}-closed"  # the tag of a closed phase


class IssuesConfig(Record):
    tracked: list[str] = ["blocker", "major"]  # severities that make a task, closed only by a regression test
    journal_only: list[str] = ["minor"]  # severities that make only a journal line


class SnapshotsConfig(Record):
    keep: int = 50  # snapshots kept from compactions and session ends
    days: float = 14  # how long a snapshot is kept
    keep_stops: int = 10  # snapshots kept from stops


class DocumentsConfig(Record):
    folder: str = "cdocs"  # where documents live; it is left out of the work hash


class SkillsConfig(Record):
    prefix: str = ""  # put before the name of every installed skill
    exclude: list[str] = []  # packs (core, verbs, roles, cdocs) or single skills that are not installed


class RunConfig(Record):
    host: str = "auto"  # `auto` takes the first that is set up and on PATH
    host_args: list[str] = []  # more arguments for the host's command line
    agent_command: str = ""  # a shell command to run instead of a host
    allowed_tools: list[str] = ["edit", "checks", "stepwell"]  # what the agent may do; other entries are host rules
    setup: str = ""  # a shell command that prepares a new worktree, such as a build; what it does not install is lent
    check_jobs: int | None = None  # checks that run at once, and candidates in the merge train; by default `-j`
    review: bool = False  # a fresh, read-only agent judges each task's diff before it lands, as with `--review`
    review_command: str = ""  # a shell command to review with instead of that agent
    notify: str = ""  # a shell command that gets the report on stdin when the run ends, or needs a person
    max_tasks: int = 20  # tasks attempted in one run, or started in one session by `/work-next`
    max_cost: float = 50  # US dollars for one run
    max_hours: float = 10  # hours for one run
    task_cost: float = 5  # US dollars for one task in one run, its repairs and reviews included
    task_minutes: float = 30  # minutes for one attempt's agent, and for its setup
    usd_per_million_tokens: float = 5  # the price assumed for hosts that report only tokens
    rate_limit_seconds: float = 60  # the first wait after a rate limit; it doubles, up to 30 times this
    worker_seconds: float = 60  # a worker that is silent for this long loses its tasks to another
    remote: str = "origin"  # where `run --push` pushes
    # the reasons for which an agent must stop and leave a task to a person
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
    proof: ProofConfig = ProofConfig()
    phases: PhasesConfig = PhasesConfig()
    issues: IssuesConfig = IssuesConfig()
    snapshots: SnapshotsConfig = SnapshotsConfig()
    documents: DocumentsConfig = DocumentsConfig()
    skills: SkillsConfig = SkillsConfig()
    run: RunConfig = RunConfig()

    @property
    def longest_timeout(self) -> float:
        """For a command that is no configured check, such as a criterion or a regression test."""
        return max([Check.timeout, *(check.timeout for check in self.checks)])
