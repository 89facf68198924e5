"""Frees the other worktrees whose task was taken from them. Their hooks read only stored state."""

from __future__ import annotations

import os

from stepwell.core.queue import load_queue
from stepwell.store.layout import Layout, find_repository
from stepwell.store.state import claims, gates, hook_state
from stepwell.system.files import names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.claim import Claim
    from stepwell.store.project import Project

_ENDINGS = {"done": "closed", "dropped": "dropped", "blocked": "blocked"}


def follow_claims(project: Project, held: dict[str, Claim]) -> None:
    """Make the other worktrees' stored state agree with the claims."""
    out_of_step = [each for each in _other_worktrees(project.layout) if not _is_in_step(each, held)]
    if not out_of_step or project.config_error:
        return
    # The claims may have been read before another worktree started its task.
    with project.writing(touches_tasks=False):
        held = claims.all_claims(project)
        for other in out_of_step:
            if _is_in_step(other, held):
                continue
            if guard := hook_state.read_guard(other):
                _free(project, other, guard, held.get(guard.task))
            elif lost := hook_state.take_lost(other):
                hook_state.write_guard(
                    other, hook_state.Guard(**lost.guard)
                )  # a take-over was refused, and gave the claim back


def _other_worktrees(layout: Layout) -> list[Layout]:
    """Only their untracked state is of use: git is not asked where their files are."""
    linked = f"{layout.common_dir}/worktrees"
    git_dirs = [layout.common_dir, *(f"{linked}/{name}" for name in names_in(linked))]
    return [Layout("", git_dir) for git_dir in git_dirs if git_dir != layout.git_dir]


def _is_in_step(other: Layout, held: dict[str, Claim]) -> bool:
    if guard := hook_state.read_guard(other):
        claim = held.get(guard.task)
        # A worktree that was moved, or that a container cannot see, has lost nothing.
        return bool(claim and (not os.path.isdir(claim.worktree) or _is_started_in(other, claim)))
    lost = hook_state.read_lost(other)
    return not (lost and (claim := held.get(lost.guard["task"])) and _is_started_in(other, claim))


def _is_started_in(other: Layout, claim: Claim) -> bool:
    holder = find_repository(claim.worktree)
    return bool(claim.started_at and holder and holder.git_dir == other.git_dir)


def _free(project: Project, other: Layout, guard: hook_state.Guard, claim: Claim | None) -> None:
    task = load_queue(project).by_id.get(guard.task)
    if claim:
        cause = f"taken over by {claim.owner} in {claim.worktree}"
    else:
        cause = f"{_ENDINGS.get(task.status if task else '', 'released')} from another worktree"
    reason = (
        f"Task {guard.ref} is no longer in progress in this worktree: it was {cause}. "
        "Do not go on with it. No file here was changed, and `stepwell next` shows other work."
    )
    gates.delete_waiting_elsewhere(project, guard.task, but_in=claim.worktree if claim else "")
    hook_state.write_lost(other, hook_state.Lost(reason=reason, guard=guard.replace(at_gate=False).as_dict()))
    hook_state.write_guard(other, None)
