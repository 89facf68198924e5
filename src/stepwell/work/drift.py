"""Comparing the record with git."""

from __future__ import annotations

from stepwell.model.finding import Finding
from stepwell.model.text import clip, counted
from stepwell.work.memory import describe_dirty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.store.project import Project
    from stepwell.store.state import State
    from stepwell.system.git import Status

_ACCEPT = "stepwell drift --accept"


def find_drift(project: Project, queue: Queue, state: State | None, status: Status) -> list[Finding]:
    """`state` is None when STATE.md cannot be read."""
    if state is None:
        return []
    moves = {
        "branch-mismatch": (state.branch, _other_branch(state, status)),
        "commit-mismatch": (state.commit, _new_commits(project, state, status)),
        "uncommitted-mismatch": (state.uncommitted, None if queue.active else _new_dirt(state, status)),
    }
    return [
        Finding(type=kind, level="notice", expected=expected, actual=actual, fix=_ACCEPT)
        for kind, (expected, actual) in moves.items()
        if actual
    ]


def _other_branch(state: State, status: Status) -> str | None:
    return None if state.branch == (status.branch or "none") else status.branch or "detached HEAD"


def _new_dirt(state: State, status: Status) -> str | None:
    dirty = describe_dirty(status)
    return dirty if state.uncommitted == "none" != dirty else None


def _new_commits(project: Project, state: State, status: Status) -> str | None:
    recorded = state.commit.split()[0]
    if status.head is None or status.head.startswith(recorded) or recorded == "none":
        return None
    trailers = "%(trailers:key=Stepwell-Task,key=Stepwell-Records,separator=%x20)"
    log = project.git.ask("log", "-200", f"--format={trailers}%x00%h %s", "--end-of-options", f"{recorded}..HEAD", "--")
    if not log:
        return f"{status.head[:12]}, which does not follow from it here"
    others = [line[1:] for line in log.split("\n") if line.startswith("\0")]
    return f"{counted(len(others), 'new commit')}, last {clip(others[0], 80)}" if others else None
