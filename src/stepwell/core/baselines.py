"""A task's baseline through its life: taken at the start, and kept true as other work arrives around it.

Whatever has happened, its `origin` and `work` hold all that is not the task's, and nothing that is.
"""

from __future__ import annotations

from stepwell.core import acceptance, task_branch, task_commits
from stepwell.core.content import Content, has_commits, read_content, split_changes, work_over
from stepwell.core.proof.scratch.ignored import lendable_paths
from stepwell.model.actor import Actor
from stepwell.model.claim import Baseline
from stepwell.model.task import Task
from stepwell.store.layout import RECORDS, is_under
from stepwell.store.project import Project
from stepwell.store.state import claims
from stepwell.system import trees
from stepwell.system.spawn import meanwhile


def present(project: Project) -> Baseline:
    content = read_content(project)
    return Baseline(
        head=content.head, branch=content.branch, work=content.work, dirty=content.dirty, checks=project.config.checks
    )


def at_start(project: Project, actor: Actor, task: Task, earlier: Baseline | None) -> Baseline:
    """`earlier` is the baseline with which the task was put down."""
    ignored = meanwhile(lambda: lendable_paths(project.git))
    branches = meanwhile(lambda: task_branch.local_branches(project))
    is_first = claims.read_baseline(project, task.id) is None
    committed = meanwhile(lambda: acceptance.ever_committed(project, task) if is_first else [])
    baseline = present(project).replace(
        acceptance_commands=task.acceptance_commands,
        type=task.type,
        ignored=ignored(),
        require=list(project.config.proof.require),
        branches=branches(),
    )
    acceptance.owe(project, task, committed())
    # By putting a task down, an agent can neither shed its checks nor make what it wrote look older than the task.
    if actor.in_agent and (first := earlier or claims.baseline_elsewhere(project, task.id)):
        baseline = baseline.replace(acceptance_commands=first.acceptance_commands, type=first.type)
        if earlier or not actor.in_run:
            baseline = baseline.replace(checks=first.checks, require=first.require)
    return _carried_on(project, task, earlier, baseline) if earlier else baseline


def current(project: Project, actor: Actor, task: Task) -> Baseline | None:
    """Of the task in progress. It follows the task to a new branch, and moves past commits that were pulled in."""
    stored = claims.read_baseline(project, task.id)
    if stored is None or actor.in_run:  # a run's worktree gets no other work
        return stored
    branch, head = task_branch.checked_out(project), project.git.head()
    baseline = task_branch.followed(project, task.id, stored, branch)
    if task_branch.is_elsewhere(project, baseline, branch):
        # Only for the moment: the person may well switch back.
        return _brought_here(project, task, baseline) if task_branch.has_start(project, baseline) else baseline
    # An issue's fix may be one that was pulled in, and its regression test is tried on the code from before that.
    if not task.severity:
        baseline = past_pulls(project, task.id, baseline, branch, head)
    if baseline != stored:
        with project.writing(touches_tasks=False):
            claims.save_baseline(project, task.id, baseline)
    return baseline


def past_pulls(project: Project, task_id: str, baseline: Baseline, branch: str | None, head: str | None) -> Baseline:
    """With the commits that came in since the start, and are not the task's, as part of the starting code."""
    if not head or head == baseline.head:
        return baseline
    commits = task_commits.since_start(project, task_id, baseline.replace(branch=branch), head)
    return _moved(project, baseline, head, commits.own).replace(has_commits=True) if commits.has_others else baseline


def put_down(project: Project, task_id: str, stored: Baseline, content: Content) -> Baseline:
    """With a note of the task's work so far, which tells it from whatever is done meanwhile."""
    baseline = task_branch.followed(project, task_id, stored, content.branch)
    if task_branch.is_elsewhere(project, baseline, content.branch):
        commits = _on_its_branch(project, task_id, baseline)
        has_any = baseline.has_commits or bool(commits)
    else:
        commits = task_commits.own_commits(project, task_id, baseline.replace(branch=content.branch))
        has_any = has_commits(project, content, baseline)
    return baseline.replace(own_files=split_changes(content, baseline, [])[0], commits=commits, has_commits=has_any)


def move_here(project: Project, task: Task) -> None:
    """Let the task in progress go on from this branch. Its checks, and the files that were dirty before it, stay."""
    if stored := claims.read_baseline(project, task.id):
        branch = task_branch.checked_out(project)
        baseline = task_branch.followed(project, task.id, stored, branch)
        if task_branch.is_elsewhere(project, baseline, branch):
            baseline = _brought_here(project, task, baseline)
        claims.save_baseline(
            project, task.id, baseline.replace(branch=branch, branches=task_branch.local_branches(project))
        )


def _on_its_branch(project: Project, task_id: str, baseline: Baseline) -> list[str]:
    return task_commits.since_start(project, task_id, baseline, f"refs/heads/{baseline.branch}").own


def _brought_here(project: Project, task: Task, baseline: Baseline) -> Baseline:
    """On another branch, the task's work is what was carried over: merged, picked or squashed."""
    head = project.git.head()
    if head is None:
        return baseline.replace(head=None, base=None, work=read_content(project).work, has_commits=False)
    known = baseline.replace(commits=_on_its_branch(project, task.id, baseline))
    commits = task_commits.since_start(project, task.id, known, head, by_trailer=True).own
    moved, has_start = _moved(project, baseline, head, commits), task_branch.has_start(project, baseline)
    since = baseline.head if has_start else task_branch.last_switched_to(project) or head
    has_any = moved.base is not None or _may_be_done_here(project, known, since, head)
    return (known if task.severity and has_start else moved).replace(has_commits=has_any)


def _may_be_done_here(project: Project, baseline: Baseline, since: str | None, head: str) -> bool:
    """Whether commits without a trailer could hold the work. Not if they touch no file that its own branch changed."""

    def changed(start: str | None, tip: str) -> set[str]:
        return {path for path in trees.differences(project.git, start, tip) if not is_under(path, RECORDS)}

    here = changed(since, head)
    is_left_behind = baseline.commits and task_branch.exists(project, baseline.branch)
    return bool(here & changed(baseline.head, f"refs/heads/{baseline.branch}") if is_left_behind else here)


def _carried_on(project: Project, task: Task, earlier: Baseline, fresh: Baseline) -> Baseline:
    commits = task_commits.since_start(project, task.id, earlier, "HEAD", by_trailer=True).own
    own = [path for path in earlier.own_files if path in fresh.dirty]
    baseline = fresh.replace(has_commits=earlier.has_commits)
    if not (commits or own):
        return baseline
    base = task_commits.without(project, fresh.head, commits) if fresh.head else None
    touched = {*own, *(trees.differences(project.git, fresh.head, base) if base else ())}
    dirty = {path: entry for path, entry in fresh.dirty.items() if path not in own}
    dirty = {
        path: entry for path, entry in earlier.dirty.items() if path in touched and _is_kept(project, entry)
    } | dirty
    work = work_over(project, base or fresh.head, dirty, nested_as=fresh.work)
    return baseline.replace(base=base, commits=commits, dirty=dirty, work=work)


def _moved(project: Project, baseline: Baseline, head: str, commits: list[str]) -> Baseline:
    base = task_commits.without(project, head, commits)
    dirty = {path: entry for path, entry in baseline.dirty.items() if _is_kept(project, entry)}
    work = work_over(project, base or head, dirty, nested_as=baseline.work)
    return baseline.replace(head=head, base=base, commits=commits, work=work)


def _is_kept(project: Project, entry: str) -> bool:
    """Git prunes, after two weeks, a file's content that no commit holds."""
    return not entry.startswith("1") or entry.startswith("16") or project.git.ask("cat-file", "-e", entry[7:]) == ""
