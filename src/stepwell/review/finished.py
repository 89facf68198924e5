"""Finished tasks with the commits that hold their work, as git's history tells."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from stepwell.audit import commit_kinds
from stepwell.audit.commit_reader import PastCommit, read_commits
from stepwell.core.subjects import digest
from stepwell.model.commit_message import EVIDENCE_TRAILER, TASK_TRAILER
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.review.committed import tasks_named
from stepwell.system.git import Git

TAKES_BACK_TRAILER = "Stepwell-Takes-Back"


class Finished(Record):
    task: Task
    closing: dict[str, Any]
    body: str = ""
    commits: list[PastCommit]  # oldest first

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Finished) and other.key == self.key

    @property
    def key(self) -> tuple[str, str]:
        """A closing is known by its time, which survives a rebase or a squash."""
        return self.task.id, str(self.closing.get("at"))

    @property
    def name(self) -> str:
        return name_of(self.task)

    @property
    def paths(self) -> set[str]:
        return {change.path for commit in self.commits for change in commit.changes}

    @property
    def digest(self) -> str:
        return digest(*self.key, str(self.closing.get("work")))


def name_of(task: Task) -> str:
    return f"{task.ref} ({task.title})"


def finished_in(git: Git, history: list[PastCommit], tip: str) -> list[Finished]:
    """The tasks that these commits closed and that are still done at `tip`, in the order of their last commits."""
    standing = standing_commits(history)
    if not standing:
        return []
    age = {commit.hash: number for number, commit in enumerate(history)}
    found = [
        Finished(task=task, closing=page.closing, body=page.body.strip(), commits=standing[task.id])
        for task, page in tasks_named(git, tip, standing).values()
        if task.status == "done"
    ]
    return sorted(found, key=lambda each: -age[each.commits[-1].hash])


def history_since(git: Git, tip: str, task_id: str) -> list[PastCommit]:
    """Newest first: the commits of any task, and what took some back, from this task's first commit on."""
    trailer = f"--grep=^[[:space:]]*{TASK_TRAILER}: {task_id.replace('.', '[.]')}[[:space:]]*$"
    own = git.run("rev-list", "--topo-order", "--extended-regexp", trailer, tip, "--").split("\n")
    if not own[0]:
        return []
    greps = (f"--grep={words}" for words in (TASK_TRAILER, TAKES_BACK_TRAILER, "This reverts commit"))
    earlier = git.run("rev-parse", f"{own[-1]}^@").split()
    return read_commits(git, "--date-order", "-F", *greps, tip, *(f"^{commit}" for commit in earlier))


def standing_commits(history: list[PastCommit]) -> dict[str, list[PastCommit]]:
    """Each task's own commits that nothing has taken back, oldest first. `history` is newest first."""
    reverted: set[str] = set()
    taken_back: set[str] = set()
    standing: dict[str, dict[str, PastCommit]] = {}
    for commit in history:
        if commit.hash in reverted or len(commit.parents) != 1:
            continue
        reverted.update(commit_kinds.reverted_by(commit.message))
        taken_back.update(commit.trailers(TAKES_BACK_TRAILER))
        named = list(dict.fromkeys(commit.trailers(TASK_TRAILER)))
        if len(named) == 1 and named[0] not in taken_back:
            # Accepting some tasks of a run leaves a copy of each closing commit beside the original.
            same = commit.message if commit.trailers(EVIDENCE_TRAILER) else commit.hash
            standing.setdefault(named[0], {})[same] = commit
    return {task_id: list(reversed(commits.values())) for task_id, commits in standing.items()}


def with_dependants(queue: Queue, task_ids: Iterable[str], among: list[Task]) -> set[str]:
    waiting_for: dict[str, list[str]] = {}
    for task in among:
        for needed in queue.dependencies(task):
            waiting_for.setdefault(needed, []).append(task.id)
    return _reachable(task_ids, lambda task_id: waiting_for.get(task_id, []))


def with_dependencies(queue: Queue, task_ids: Iterable[str], among: list[Task]) -> set[str]:
    tasks = {task.id: task for task in among}
    return _reachable(task_ids, lambda task_id: tasks.keys() & queue.dependencies(tasks[task_id]))


def _reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found
