"""The opening of an agent's brief: why it has the task, when that is not the first time."""

from __future__ import annotations

from stepwell.model.text import some_of
from stepwell.runner.attempt import Attempt

_CAUSES = {
    "failed": "This is the second and last attempt. {where} The first failed:",
    "conflict": "This is a repair: the work on this task no longer fits what has landed since. {where} The cause:",
    "red": "This is a repair: the work on this task was green alone, and is red with what has landed since. {where}",
    "changes": "A reviewer has sent the work on this task back. {where} The review:",
}


def what_came_before(attempt: Attempt, red_branch: str) -> str:
    where = "The worktree is at the branch's tip, and holds the earlier changes uncommitted."
    where = where if attempt.carried else "You start afresh."
    parts = [attempt.answer and f"{attempt.answer} {where}"]
    if attempt.conflicts:
        parts.append(
            f"Resolve the conflicts in {some_of(attempt.conflicts, 30)}. Keep what both sides meant, and remove the "
            "conflict markers; you need no git command. A binary or deleted file has no markers, so check it by hand."
        )
    if attempt.cause:
        parts.append(f"{_CAUSES[attempt.cause].format(where=where)}\n{attempt.earlier_failure}")
    if red_branch:
        parts.append(f"The branch was red before this task began, and nothing lands until it is green:\n{red_branch}")
    return "\n\n".join(filter(None, parts))
