"""Taking landed work off a run's branch, with one forward commit. A run may be landing more meanwhile."""

from __future__ import annotations

from collections.abc import Callable

from stepwell.core import checks
from stepwell.core.checks import Progress
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.text import some_of
from stepwell.review import permission
from stepwell.review.checking import Checker
from stepwell.review.finished import Finished
from stepwell.review.item import Outcome
from stepwell.review.landed import Branch, find_landed, queue_with, read_branch, run_branches
from stepwell.review.moves import move_branch, one_at_a_time
from stepwell.review.removal import Removal
from stepwell.review.removal_commit import RemovalCommit
from stepwell.store.project import Project
from stepwell.store.state import sent_back

Choice = Callable[[Branch], list[Finished]]
"""The tasks to take off a branch as it stands."""


def reject(project: Project, actor: Actor, ref: str, reason: str, shown: str | None, progress: Progress) -> Outcome:
    permission.require_outside_run(project, actor, "reject")
    with one_at_a_time(project):
        found = find_landed(run_branches(project), ref)
        if found is None:
            hint = f"If it is on this branch now, `stepwell undo {ref}` takes it back."
            raise Refused("subject-changed", f"Task {ref} was accepted or taken off meanwhile.", hint)
        branch, finished = found
        task_id = finished.task.id
        permission.require_as_shown(shown, finished.digest)
        permission.require_approval(project, actor, "reject", task_id, [finished], place=branch.name, reason=reason)

        def chosen(now: Branch) -> list[Finished]:
            return [each for each in now.landed if each.key == finished.key]

        outcome = take_off(project, actor, branch.name, chosen, reason, progress)
    return outcome or Outcome(text=f"{finished.name} left {branch.name} meanwhile.", data={"id": task_id})


def take_off_reopened(project: Project, actor: Actor, progress: Progress = checks.silent) -> list[str]:
    """Finish what `reopen`, or an interrupted `reject` or `undo`, left on any run's branch. Gives lines to show."""
    if not sent_back.closings(project):
        return []
    with one_at_a_time(project):
        return finish_reopened(project, actor, progress)


def finish_reopened(project: Project, actor: Actor, progress: Progress) -> list[str]:
    """The same, for a caller that holds the lock."""

    def chosen(branch: Branch) -> list[Finished]:
        return [each for each in branch.landed if each.task.id in branch.reopened]

    names = [branch.name for branch in run_branches(project) if branch.reopened]
    outcomes = (take_off(project, actor, name, chosen, "", progress) for name in names)
    return [line for outcome in outcomes if outcome for line in outcome.text.split("\n")]


def take_off(
    project: Project, actor: Actor, name: str, choose: Choice, reason: str, progress: Progress
) -> Outcome | None:
    """None when there is nothing to take off. Hold `one_at_a_time`."""
    checker = Checker(project, actor, progress)
    while (branch := read_branch(project, name)) and (chosen := choose(branch)):
        ids = [each.task.id for each in chosen]
        finished = [*(each for each in chosen if each not in branch.landed), *branch.landed]
        removal = Removal(project, branch.tip, queue_with(project, finished), finished, ids)
        removal.add_what_no_longer_applies()
        result, warnings = _check(removal, checker)
        if project.git.resolve(f"refs/heads/{name}") != branch.tip:
            continue
        commit = RemovalCommit(project, actor, removal, reason)
        commit.keep()
        if not move_branch(project, name, branch.tip, commit.hash):
            continue
        commit.log(name)
        permission.settle(project, removal.tasks)
        if forced := removal.conflicts:
            warnings.append(f"Other commits changed the same lines of {some_of(forced)}. Those lines went back too.")
        lines = [f"Took {commit.cause} off {name}, and reopened it.", *commit.lines(), *warnings]
        return Outcome(text="\n".join(lines), data={"id": ids[0], "branch": name, "checks": result, **commit.data()})
    return None


def _check(removal: Removal, checker: Checker) -> tuple[str, list[str]]:
    """Whatever the checks say, the work goes: a person has said no to it."""
    try:
        red = removal.add_what_turns_red(checker) or checker.failures(removal.tree)
    except Refused as refusal:
        return "unknown", [f"The branch could not be checked without it. {refusal}"]
    if red:
        return "red", [f"The branch is red, and no later task is the cause. {checks.describe_failure(red[0])}"]
    return "green", []
