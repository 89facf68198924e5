"""Whether a person has answered the question that a task was parked for."""

from __future__ import annotations

from stepwell.core import notes
from stepwell.model.queue import Queue
from stepwell.store.project import Project
from stepwell.store.state import parked, run_results
from stepwell.store.state.run_results import RunResult


def answered_questions(project: Project) -> list[str]:
    """The tasks that are still parked, although their question has an answer in this checkout."""
    still_parked, results = parked.reasons(project), run_results.in_state(project, "parked")
    return [each.task for each in results if each.task in still_parked and is_answered(project, each)]


def mark_answered(project: Project, queue: Queue) -> None:
    """For display: a person is not shown a question that they have answered."""
    queue.parked |= dict.fromkeys(answered_questions(project), "answered, waits for the next `stepwell run`")


def is_answered(project: Project, result: RunResult) -> bool:
    if not (result.question and has_commit(project, result)):
        return False
    asked = notes.in_commit(project, str(result.commit), result.task)
    return notes.open_question(result.task, project.layout, besides=asked) is None


def has_commit(project: Project, result: RunResult) -> bool:
    """Another worker's work is in this clone only once it has been fetched."""
    return bool(result.commit and project.git.resolve(f"{result.commit}^{{commit}}"))
