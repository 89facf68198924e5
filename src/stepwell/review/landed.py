"""The work that runs have landed on their branches, and that this branch does not have yet."""

from __future__ import annotations

from stepwell.audit.commit_reader import PastCommit, read_commits
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.review.committed import tasks_named
from stepwell.review.finished import Finished, finished_in
from stepwell.store.project import Project
from stepwell.store.state import run_results, sent_back

RUN_BRANCH = "stepwell/run"
ACCEPTED_TRAILER = "Stepwell-Accepted"


class Branch(Record):
    """A run's branch at one moment, seen from HEAD."""

    name: str
    tip: str
    head: str
    commits: list[PastCommit] = []  # those that HEAD lacks, newest first
    landed: list[Finished] = []  # in the order in which they landed
    reopened: dict[str, str] = {}  # the reason for each of those that a person has sent back

    @property
    def waiting(self) -> list[Finished]:
        return [each for each in self.landed if each.task.id not in self.reopened]


def run_branches(project: Project) -> list[Branch]:
    """Stepwell's own, then those that runs were given with `--onto`."""
    names = list(dict.fromkeys([RUN_BRANCH, *_landed_onto(project).values()]))
    asked = "".join(f"{each}\n" for each in ("HEAD", *(f"refs/heads/{name}" for name in names)))
    head, *tips = project.git.run("cat-file", "--batch-check=%(objectname)", feed=asked).split("\n")
    standing = [(name, tip) for name, tip in zip(names, tips, strict=True) if " " not in head + tip]
    return [_read(project, name, tip, head) for name, tip in standing]


def read_branch(project: Project, name: str) -> Branch | None:
    head, tip = project.git.head(), project.git.resolve(f"refs/heads/{name}")
    return _read(project, name, tip, head) if head and tip else None


def find_landed(branches: list[Branch], ref: str) -> tuple[Branch, Finished] | None:
    """By id, else by step number. Work that was reopened is found too."""
    everything = [(branch, each) for branch in branches for each in branch.landed]
    found = [pair for pair in everything if pair[1].task.id == ref] or [
        pair for pair in everything if pair[1].task.step == ref
    ]
    if len(ids := {each.task.id for _, each in found}) > 1:
        raise Refused("ambiguous-step", f"Step {ref} names more than one task: {' and '.join(ids)}.", "Give the id.")
    return found[0] if found else None


def queue_with(project: Project, finished: list[Finished]) -> Queue:
    """This worktree's queue, with these tasks as their branch has them. An agent may have added some there."""
    queue = load_queue(project)
    tasks = list({**queue.by_id, **{each.task.id: each.task for each in finished}}.values())
    return Queue(tasks, phases=queue.phases, problems=[], claims={}, parked={}, done_elsewhere={}, worktree="")


def _landed_onto(project: Project) -> dict[str, str]:
    """Each task's branch. Work that was taken off counts, since a run with `--push` may fetch it again."""
    results = (each for state in ("landed", "repair", "taken-off") for each in run_results.in_state(project, state))
    return {each.task: each.run_branch for each in results if each.run_branch}


def _read(project: Project, name: str, tip: str, head: str) -> Branch:
    commits = read_commits(project.git, "--date-order", f"{head}..{tip}") if tip != head else []
    landed = finished_in(project.git, commits, tip)
    if name != RUN_BRANCH:  # people may close tasks on that branch too
        onto = _landed_onto(project)
        landed = [each for each in landed if onto.get(each.task.id) == name]
    if landed:
        here = tasks_named(project.git, head, {each.task.id: each.commits for each in landed})
        merged = {(task_id, str(page.closing.get("at"))) for task_id, (_, page) in here.items()} | _accepted(commits)
        landed = [each for each in landed if each.key not in merged]
    reasons = sent_back.closings(project) if landed else {}
    reopened = {each.task.id: reasons[each.key] for each in landed if each.key in reasons}
    return Branch(name=name, tip=tip, head=head, commits=commits, landed=landed, reopened=reopened)


def _accepted(commits: list[PastCommit]) -> set[tuple[str, str]]:
    """The closings of which HEAD has had a copy, even if it was reverted since."""
    lacking = {commit.hash for commit in commits}
    merges = (commit for commit in commits if len(commit.parents) == 2 and commit.parents[1] not in lacking)
    named = (each.partition(" ") for commit in merges for each in commit.trailers(ACCEPTED_TRAILER))
    return {(task_id, closed_at) for task_id, _, closed_at in named}
