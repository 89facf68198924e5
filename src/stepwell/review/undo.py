"""Taking a finished task back off the current branch, and off the runs' branches that hold it too."""

from __future__ import annotations

from functools import partial

from stepwell.audit import commit_kinds
from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.commit_message import EVIDENCE_TRAILER, shortened
from stepwell.model.errors import Refused
from stepwell.model.task import Task
from stepwell.model.text import some_of
from stepwell.review import joining, moves, permission
from stepwell.review.checking import Checker
from stepwell.review.committed import changed_tasks
from stepwell.review.finished import TAKES_BACK_TRAILER, Finished, finished_in, history_since, name_of, with_dependants
from stepwell.review.item import Outcome
from stepwell.review.landed import RUN_BRANCH, Branch, find_landed, read_branch, run_branches
from stepwell.review.removal import Removal
from stepwell.review.removal_commit import RemovalCommit
from stepwell.review.take_off import take_off
from stepwell.store.layout import TASKS
from stepwell.store.project import Project
from stepwell.store.records import history


def undo(project: Project, actor: Actor, ref: str, reason: str, shown: str | None, progress: Progress) -> Outcome:
    permission.require_outside_run(project, actor, "undo")
    with moves.one_at_a_time(project):
        with project.committing():  # it waits for what an interrupted command left running
            moves.require_free(project)
            task, head, branch = load_queue(project).find(ref), project.git.head(), moves.current_branch(project.git)
        place = branch or "the detached HEAD"
        if task.status != "done" or head is None:
            return _after_the_commit(project, actor, task, progress)
        removal = _removal(project, head, task)
        permission.require_as_shown(shown, removal.named[0].digest)
        permission.require_approval(project, actor, "undo", task.id, removal.tasks, place=place, reason=reason)
        moves.require_movable(project, head, removal.tree)
        _require_green(removal, Checker(project, actor, progress))
        _require_clean(removal, task)
        commit = RemovalCommit(project, actor, removal, reason)
        moves.move_checkout(project, head, branch, commit.hash, before=commit.keep)
        commit.log(place)
        permission.settle(project, removal.tasks)
        also = _leave_run_branches(project, actor, [each.task.id for each in removal.tasks], progress)
    lines = [f"Took back {commit.cause} on {place}, and reopened it.", *commit.lines(), *also]
    return Outcome(text="\n".join(dict.fromkeys(lines)), data={"id": task.id, "branch": branch, **commit.data()})


def _removal(project: Project, head: str, task: Task) -> Removal:
    queue = load_queue(project)
    done = finished_in(project.git, history_since(project.git, head, task.id), head)
    apart = {each.task.id: each for each in done if _is_apart(project, each)}
    going = with_dependants(queue, [task.id], [each for each in queue.tasks if each.status == "done"])
    for lost in (queue.by_id[task_id] for task_id in sorted(going - apart.keys(), key=lambda each: each != task.id)):
        who = name_of(lost) if lost.id == task.id else f"{name_of(lost)}, which waits for it,"
        message = f"Nothing was changed: the commits of {who} cannot be told apart from others, as after a squash."
        raise Refused("not-separable", message, f"Take the change back by hand, then `stepwell reopen {lost.id}`.")
    removal = Removal(project, head, queue, list(apart.values()), [task.id])
    _require_clean(removal, task)
    return removal


def _is_apart(project: Project, finished: Finished) -> bool:
    """Whether its commits are still its own, the one that closed it among them."""
    evidence = f"{finished.task.result} {finished.closing.get('work')}"
    closers = [commit for commit in finished.commits if evidence in commit.trailers(EVIDENCE_TRAILER)]
    # A title that ends in an issue's number would look like a forge's squash.
    messages = (commit.message.replace(shortened(finished.task.title), "title") for commit in finished.commits)
    if not closers or any(map(commit_kinds.is_squash, messages)):
        return False
    if sum(change.path.rpartition("/")[0] == TASKS for change in closers[-1].changes) < 2:
        return True
    before, after = changed_tasks(project.git, closers[-1].parents[0], closers[-1].hash)
    closed = {key for key, (task, _) in after.items() if task.result and not (key in before and before[key][0].result)}
    return closed <= {finished.task.id}


def _require_clean(removal: Removal, task: Task) -> None:
    if paths := removal.conflicts:
        touching = [each.name for each in removal.later if each.paths.intersection(paths)]
        message = f"Nothing was changed: taking back {name_of(task)} conflicts with later changes to {some_of(paths)}."
        by_hand = f"take the change back by hand and run `stepwell reopen {task.id}`."
        hint = f"First undo {some_of(touching[::-1])}, or {by_hand}" if touching else by_hand.capitalize()
        raise Refused("conflict", message, hint, paths=paths)


def _require_green(removal: Removal, checker: Checker) -> None:
    red = removal.add_what_turns_red(checker)
    checks.require_green(
        red, "Nothing was changed. Code that belongs to no task depends on this work: change that code first."
    )


def _after_the_commit(project: Project, actor: Actor, task: Task, progress: Progress) -> Outcome:
    """A retry finishes what an interruption left."""
    taken_back = project.git.ask("log", "-1", f"--format=%(trailers:key={TAKES_BACK_TRAILER},valueonly)") or ""
    if task.id in taken_back.split():
        also = _leave_run_branches(project, actor, taken_back.split(), progress)
        return Outcome(text="\n".join([f"{name_of(task)} was taken back already.", *also]), data={"id": task.id})
    is_landed = find_landed(run_branches(project), task.id)
    hint = f"`stepwell reject {task.id} --reason TEXT` takes it off the run's branch."
    message = f"{name_of(task)} is not done on this branch, so there is nothing to undo."
    raise Refused("not-done", message, hint if is_landed else "`stepwell list --all` shows what is done.")


def _leave_run_branches(project: Project, actor: Actor, ids: list[str], progress: Progress) -> list[str]:
    lines = []
    for branch in run_branches(project):
        if not _still_on(project, ids, branch):
            continue
        if branch.name == RUN_BRANCH and not branch.commits and _follow(project, actor, progress):
            lines.append(f"It has left {branch.name} too.")
        elif outcome := take_off(project, actor, branch.name, partial(_still_on, project, ids), "", progress):
            lines += outcome.text.split("\n")
            if branch.name == RUN_BRANCH:
                _follow(project, actor, progress)
    return lines


def _follow(project: Project, actor: Actor, progress: Progress) -> bool:
    """Stepwell's branch merges HEAD now. By the next run's start the task may be done anew, and conflict."""
    branch = read_branch(project, RUN_BRANCH)
    merged = branch and joining.merge_head(project, branch)
    if not (branch and merged) or (merged != branch.head and Checker(project, actor, progress).failures(merged)):
        return False
    return moves.move_branch(project, branch.name, branch.tip, merged)


def _still_on(project: Project, ids: list[str], branch: Branch) -> list[Finished]:
    """The closings that HEAD's last commit took back. One that was made since is new work."""
    git, found = project.git, {}
    for task_id in ids:
        for each in finished_in(git, history_since(git, branch.tip, task_id), branch.tip):
            if each.task.id == task_id and history.closing_at(git, f"{branch.head}^", each.task.path) == each.closing:
                found[task_id] = each
    return list(found.values())
