"""An owner's expiring hold on a task, and the state of the worktree when the task was started."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.config import Check


class Claim(Record):
    task: str
    owner: str
    kind: str  # as Actor.kind
    worktree: str
    claimed_at: float
    started_at: float | None = None
    taken_from: str | None = None
    expired: bool = False
    session_ended: bool = False

    def passes_to(self, actor: Actor, worktree: str) -> bool:
        """Whether `actor` may have this claim without `--take-over`."""
        if self.expired or (self.owner == actor.owner and self.worktree == worktree):
            return True
        if self.owner == actor.owner:
            return self.started_at is None
        if self.worktree != worktree:
            return False
        from_terminal = self.kind == "terminal" and actor.session is not None
        return self.session_ended or (from_terminal and self.taken_from != actor.owner)


class Baseline(Record):
    """How the worktree stood when its task started. `head` moves on when the task is restarted, or at a pull."""

    head: str | None
    branch: str | None
    work: str
    dirty: dict[str, str]  # path to mode and blob, for files that already differed from HEAD
    checks: list[Check]
    acceptance_commands: list[str] = []  # the task's, before its first start: only these can prove it
    type: str | None = None  # likewise
    ignored: list[str] | None = None  # the ignored paths that scratch worktrees may borrow; None for any
    require: list[str] = []  # `[proof] require`, which an agent cannot shed during the task
    own_files: list[str] = []  # the task's uncommitted work, noted when it is set aside
    has_commits: bool = False  # work was committed before `head`
    commits: list[str] = []  # the task's own, as last noted: when it was set aside, or when `head` moved
    base: str | None = None  # where `head` holds some of those, a commit with its code less theirs
    branches: list[str] | None = None  # the local branches that there were

    @property
    def origin(self) -> str | None:
        """The commit that the task's change is a diff from."""
        return self.base or self.head
