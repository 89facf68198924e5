"""The keys of `.stepwell/config.toml`, with their defaults. Their comments become docs/reference/configuration.md."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

FORMAT = 1


class Check(Record):
    name: str
    command: str  # the command, which /bin/sh runs in the repository's root
    timeout: float = 600  # seconds after which the check's processes are ended and it fails
    tests: bool = False  # whether the check fails when no test ran, as the check named `test` always does
    junit: str = ""  # the JUnit XML that it writes, as a file, folder or pattern; the known runners need none
    exclusive: bool = False  # it waits while an exclusive check runs in any worktree, as for a shared test database
    parallel: bool = False  # it runs at the same time as the other checks that have this set
    paths: list[str] = []  # git pathspecs of the files that it reads; other changes do not make it run again

    @property
    def needs_tests(self) -> bool:
        return self.tests or self.name == "test"


class CommitConfig(Record):
    auto: bool = True  # if false, `x` stops once the checks pass, and leaves `done` to you
    # which [commit messages](#commit-styles) are accepted: `task`, `steps`, `conventional` or `off`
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
    default_model: str = "sonnet"  # the model that `p:` fills in, and that `status` shows for a task with none
    guard_tests: bool = True  # an agent needs approval to close a task that removes or skips tests
    keep_all: bool = False  # `done` keeps all six files of the task's folder, not only those written in


class ProofConfig(Record):
    enabled: bool = True  # false turns off the extra test runs that proof needs
    seconds: float = 600  # the time in seconds that one task's extra test runs may take
    # the kinds of flag for which an agent needs a person's approval; `init --strict` writes all but `flaky`
    require: list[Literal["unproven", "expectation-changed", "flaky", "unreviewed", "tests-unknown"]] = []


class PhasesConfig(Record):
    tag_format: str = "phase-{n}-{name}-closed"  # the tag of a closed phase


class IssuesConfig(Record):
    tracked: list[str] = ["blocker", "major"]  # severities whose issues are tasks, and need a regression test
    journal_only: list[str] = ["minor"]  # severities whose issues are only a line in the journal


class SnapshotsConfig(Record):
    keep: int = 50  # how many snapshots from compactions and session ends are kept
    days: float = 14  # for how many days those snapshots are kept
    keep_stops: int = 10  # how many of the snapshots taken at an agent's stops are kept


class DocumentsConfig(Record):
    folder: str = "cdocs"  # where documents live; a change there does not make checks run again


class SkillsConfig(Record):
    prefix: str = ""  # text that is put before the name of every installed skill
    exclude: list[str] = []  # packs (core, verbs, roles, cdocs) or single skills that are not installed


class RunConfig(Record):
    host: str = "auto"  # the host to run; `auto` takes the first that is set up and on PATH
    host_args: list[str] = []  # more arguments for the host's command line
    agent_command: str = ""  # a shell command to run instead of a host
    allowed_tools: list[str] = ["edit", "checks", "stepwell"]  # what the agent may do; other entries are host rules
    setup: str = ""  # a shell command that prepares a new worktree, for example by building the project
    check_jobs: int | None = None  # how many checks run at once, and the merge train's length; by default `-j`
    review: bool = False  # a fresh, read-only agent judges each task's diff before it lands, as with `--review`
    review_command: str = ""  # a shell command to review with instead of that agent
    notify: str = ""  # a shell command that gets the report on stdin when the run ends, or needs a person
    max_tasks: int = 20  # the most tasks that one run attempts, or that `/work-next` starts in one session
    max_cost: float = 50  # the most that one run may cost, in US dollars
    max_hours: float = 10  # the most hours that one `run` command may take
    task_cost: float = 5  # the most that one task may cost in a run, in US dollars, with its repairs and reviews
    task_minutes: float = 30  # the most minutes that one attempt's agent may take, and likewise its `setup`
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
