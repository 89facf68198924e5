"""Beginning work on a task in this worktree: its baseline, and the work that it had when it was suspended."""

from __future__ import annotations

from stepwell.core import baselines, saved_work, task_branch
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.store.project import Project
from stepwell.store.state import claims, suspensions
from stepwell.system.shell import quote


def begin(project: Project, actor: Actor, task: Task, *, in_progress: bool, with_conflicts: bool) -> bool:
    """Whether it had been suspended. One that is `in_progress` has saved work only if `suspend` was cut off."""
    saved, place = saved_work.saved_for(project, task.id), suspensions.worktrees(project).get(task.id)
    if saved or place:
        from stepwell.core.commits import require_settled

        require_not_in_run(actor, task)
        require_settled(project)
    if not in_progress:
        earlier = claims.read_baseline(project, task.id, worktree=place)
        # Its files are under the ref. If one of them is changed here, that is somebody else's doing.
        earlier = earlier.replace(own_files=[]) if earlier and saved else earlier
        baseline = baselines.at_start(project, actor, task, earlier)
        if earlier and place:
            _require_its_commits(project, task, earlier, baseline)
        claims.save_baseline(project, task.id, baseline)
    if saved:
        saved_work.bring_back(project, task, saved, with_conflicts=with_conflicts)
    if place:
        suspensions.delete(project, task.id)
    return bool(saved or place)


def require_not_in_run(actor: Actor, task: Task) -> None:
    if actor.in_run:
        hint = f"`stepwell start {task.id}` brings its work back."
        raise Refused("suspended", f"Task {task.ref} is suspended, so a run leaves it alone.", hint, task=task.id)


def _require_its_commits(project: Project, task: Task, earlier: Baseline, now: Baseline) -> None:
    branch = earlier.branch
    lacks_them = earlier.has_commits and earlier.commits and now.base is None
    if branch and lacks_them and branch != now.branch and task_branch.exists(project, branch):
        message = f"Task {task.ref} has commits on {branch}, which this branch lacks."
        hint = f"Run `git switch {quote(branch)}`, or merge that branch. Then run `stepwell start {task.id}` again."
        raise Refused("branch-switched", message, hint, task=task.id)
