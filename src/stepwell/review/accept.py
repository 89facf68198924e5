"""Bringing landed work into the current branch. The result is built and checked aside, so a refusal changes nothing."""

from __future__ import annotations

from stepwell.core import checks, commits
from stepwell.core.checks import Progress
from stepwell.core.content import work_of
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.evidence import Evidence
from stepwell.model.phase import PHASE_TRAILER
from stepwell.model.text import counted, some_of
from stepwell.review import joining, moves, needs, permission
from stepwell.review.checking import Checker
from stepwell.review.finished import Finished, name_of, with_dependencies
from stepwell.review.item import Outcome
from stepwell.review.landed import ACCEPTED_TRAILER, Branch, find_landed, queue_with, run_branches
from stepwell.review.take_off import finish_reopened
from stepwell.store.project import Project
from stepwell.store.state import events

Chosen = list[tuple[Branch, list[Finished]]]


def accept(
    project: Project, actor: Actor, refs: list[str], shown: dict[str, str] | None, progress: Progress
) -> Outcome:
    permission.require_outside_run(project, actor, "accept")
    with moves.one_at_a_time(project):
        with project.committing():  # it waits for what an interrupted command left running
            moves.require_free(project)
            here = moves.current_branch(project.git)
        place, gate = here or "the detached HEAD", refs[0] if len(refs) == 1 else "landed"
        branches = run_branches(project)
        chosen = _choose(project, branches, refs)
        if chosen or any(branch.reopened for branch in branches):
            permission.require_approval(project, actor, "accept", gate, _tasks(chosen), place=place)
        allowed = [each.key for each in _tasks(chosen)]
        if earlier := finish_reopened(project, actor, progress):
            chosen = _choose(project, run_branches(project), refs)
        tasks = _tasks(chosen)
        _require_as_seen(tasks, allowed, shown, is_all=not refs)
        if not chosen:
            nothing = f"That is on {place} already." if refs else "No landed work waits to be accepted."
            return Outcome(text="\n".join([*earlier, nothing]), data={"accepted": [], "branch": here, "commit": None})
        commit, remarks = _bring_in(project, actor, chosen, here, progress)
        permission.settle(project, tasks, gate, "landed")
    for each in tasks:
        events.record(project.layout, actor, "transition", f"accepted into {place}", task=each.task.id, commit=commit)
    headline = f"Accepted {counted(len(tasks), 'task')} into {place}{':' if tasks else '.'}"
    lines = [*earlier, headline, *(f"  {each.task.ref}  {each.task.title}" for each in tasks), *remarks]
    data: dict[str, object] = {"accepted": [each.task.id for each in tasks], "branch": here, "commit": commit}
    return Outcome(text="\n".join(lines), data=data)


def _tasks(chosen: Chosen) -> list[Finished]:
    return [each for _, tasks in chosen for each in tasks]


def _choose(project: Project, branches: list[Branch], refs: list[str]) -> Chosen:
    if not refs:
        return [(each, each.waiting) for each in branches if each.waiting or _closes_a_phase(each)]
    named = {finished.task.id for ref in refs if (finished := _landed(project, branches, ref))}
    chosen = []
    for branch in branches:
        if own := [each.task.id for each in branch.waiting if each.task.id in named]:
            queue = queue_with(project, branch.landed)
            ids = with_dependencies(queue, own, [each.task for each in branch.waiting])
            chosen.append((branch, [each for each in branch.waiting if each.task.id in ids]))
    return chosen


def _closes_a_phase(branch: Branch) -> bool:
    """With nothing taken off since, which would have opened it again."""
    return any(commit.trailers(PHASE_TRAILER) for commit in branch.commits[:1])


def _landed(project: Project, branches: list[Branch], ref: str) -> Finished | None:
    """None for a task that is done here already, so that a retry succeeds."""
    found = find_landed(branches, ref)
    if found and found[1] in found[0].waiting:
        return found[1]
    task = found[1].task if found else load_queue(project).find(ref)
    if task.status == "done" and not found:
        return None
    why = "was reopened" if found else "has no landed work"
    raise Refused("not-landed", f"{name_of(task)} {why}.", "`stepwell review` lists what can be accepted.")


def _require_as_seen(
    tasks: list[Finished], allowed: list[tuple[str, str]], shown: dict[str, str] | None, *, is_all: bool
) -> None:
    """A live run lands more all the time, and nothing may come in that the person was not asked about."""
    for each in tasks:
        permission.require_as_shown(None if each.key in allowed else "", each.digest)
        if shown is not None:
            permission.require_as_shown(shown.get(each.task.id, "" if is_all else None), each.digest)


def _bring_in(
    project: Project, actor: Actor, chosen: Chosen, here: str | None, progress: Progress
) -> tuple[str, list[str]]:
    head = new = chosen[0][0].head
    remarks, copies = [], []
    for branch, tasks in chosen:
        if tasks == branch.landed:
            new = joining.merge_all(project, new, branch)
            remarks += _other_commits(branch)
        else:
            new, copy = joining.merge_some(project, new, branch, tasks)
            copies += [(branch, tasks, copy)] if copy else []
    moves.require_movable(project, head, new)
    if not _was_verified(project, new, _tasks(chosen)):
        _require_green(Checker(project, actor, progress), new, chosen)
    for branch, tasks, copy in copies:
        _note_accepted(project, branch, tasks, copy)
    moves.move_checkout(project, head, here, new)
    return new, remarks


def _other_commits(branch: Branch) -> list[str]:
    """As when the run began on another branch than this one."""
    others = [each.subject for each in branch.commits if len(each.parents) == 1 and "\nStepwell-" not in each.message]
    return [f"{branch.name} also brought {counted(len(others), 'other commit')}: {some_of(others, 3)}."] * bool(others)


def _was_verified(project: Project, commit: str, tasks: list[Finished]) -> bool:
    """The evidence may be on another machine, whose worker landed the task."""
    verified = {each.closing.get("work") for each in tasks if each.task.result in ("verified", "waived")}
    return work_of(project, commit) in verified


def _require_green(checker: Checker, commit: str, chosen: Chosen) -> None:
    red = _failures(checker, commit, chosen)
    if not red:
        return
    head, nothing = chosen[0][0].head, "Nothing was changed, since your branch would be red"
    checker.explain("to find why the result is red")
    for branch, tasks in chosen:
        needed = needs.needed_by(
            checker.project, head, branch, tasks, lambda tree: not _failures(checker, tree, chosen)
        )
        if needed:
            hint = f"{nothing} without {needs.names(needed)}. {needs.advice(needed, tasks)}"
            message = "\n\n".join(map(checks.describe_failure, red))
            raise Refused("checks-red", message, hint, needs=[each.task.id for each in needed])
    if checker.failures(commit) and not checker.new_failures(commit, head):
        checks.require_green(red, "Nothing was changed. Your branch is red without this work too: fix that first.")
    redo = "`stepwell reject ID --reason TEXT` has a task done again."
    part = " `stepwell accept ID` takes a part." * (len(_tasks(chosen)) > 1)
    checks.require_green(red, f"{nothing} with this work. {redo}{part}")


def _failures(checker: Checker, tree: str, chosen: Chosen) -> list[Evidence]:
    """An acceptance command that a later task made obsolete was red on the run's branch too, and does not count."""
    red = checker.failures(tree)
    for branch, tasks in chosen:
        red = red or checker.new_failures(tree, branch.tip, [each.task for each in tasks])
    return red


def _note_accepted(project: Project, branch: Branch, tasks: list[Finished], copy: str) -> None:
    """The run's branch merges the copies and keeps its content, so that git takes them for a common ancestor."""
    text = f"chore(state): note the acceptance of {some_of([each.task.ref for each in tasks], 3)}"
    message = commits.own_message(project, text, [(ACCEPTED_TRAILER, " ".join(each.key)) for each in tasks])
    while (tip := project.git.resolve(f"refs/heads/{branch.name}")) and not project.git.is_ancestor(copy, tip):
        merge = moves.commit_tree(project.git, f"{tip}^{{tree}}", [tip, copy], message)
        moves.move_branch(project, branch.name, tip, merge)
