"""Which branch a task belongs to."""

from __future__ import annotations

from stepwell.model.text import slug
from stepwell.store.state import answer_cache, claims

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.claim import Baseline
    from stepwell.model.task import Task
    from stepwell.store.project import Project

_SWITCH = "checkout: moving from "


def local_branches(project: Project) -> list[str]:
    def ask() -> list[str]:
        return project.git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    key = answer_cache.refs_signature(project.layout, "refs/heads")
    branches: list[str] = answer_cache.remembered(project.layout, "branches", key, ask)
    return branches


def checked_out(project: Project) -> str | None:
    """None on a detached HEAD."""
    return project.git.branch()


def exists(project: Project, branch: str | None) -> bool:
    return bool(branch and project.git.resolve(f"refs/heads/{branch}"))


def followed(project: Project, task_id: str, baseline: Baseline, present: str | None) -> Baseline:
    """A branch that was made and switched to before the task's first commit is the task's.

    No hook sees the switch, and HEAD may have moved on since. So it is read from the reflog.
    """
    if baseline.has_commits or baseline.commits:
        return baseline
    branches = local_branches(project)
    new = set() if baseline.branches is None else set(branches) - set(baseline.branches)
    if not new:
        return baseline
    from stepwell.core.task_commits import since_start

    log = project.git.ask("log", "--walk-reflogs", f"--grep-reflog=^{_SWITCH}", "--format=%H %gs", "HEAD", "--")
    switches = [(words[0], words[-3], words[-1]) for line in (log or "").split("\n") if (words := line.split())]
    for commit, source, target in reversed(switches or [("HEAD", baseline.branch or "", present or "")]):
        if (
            target in new
            and source == (baseline.branch or baseline.head)
            and has_start(project, baseline, commit)
            and not since_start(project, task_id, baseline, commit, by_trailer=True).own
        ):
            new.remove(target)
            baseline = baseline.replace(branch=target, branches=[*(baseline.branches or ()), target])
    return baseline


def last_switched_to(project: Project) -> str | None:
    """The commit at which the present branch stood when it was checked out."""
    return project.git.ask("log", "-1", "--walk-reflogs", f"--grep-reflog=^{_SWITCH}", "--format=%H", "HEAD", "--")


def is_elsewhere(project: Project, baseline: Baseline, present: str | None) -> bool:
    """Whether `present` is not the task's branch. That may have been renamed, or a detached HEAD given a name."""
    if present == baseline.branch:
        return False
    return exists(project, baseline.branch) or not has_start(project, baseline)


def has_start(project: Project, baseline: Baseline, tip: str = "HEAD") -> bool:
    return baseline.head is None or project.git.is_ancestor(baseline.head, tip)


def is_on_its_branch(project: Project, task_id: str) -> bool:
    """For a commit that is about to be made. A branch that has become the task's is stored as such."""
    stored, present = claims.read_baseline(project, task_id), checked_out(project)
    if stored is None:
        return True
    baseline = followed(project, task_id, stored, present)
    if baseline != stored:
        with project.writing(touches_tasks=False):
            claims.save_baseline(project, task_id, baseline)
    return not is_elsewhere(project, baseline, present)


def name_for(task: Task) -> str:
    return f"{task.id}-{slug(task.title) or 'task'}"


def switch_to_own(project: Project, task: Task) -> None:
    """To the branch that is named after the task, which is made here unless it exists."""
    name = name_for(task)
    if checked_out(project) != name:
        project.git.run("switch", "--quiet", *([] if exists(project, name) else ["--create"]), name)
