"""What a session's brief says of the task's folder, the run folder, and tasks that need planning."""

from __future__ import annotations

from stepwell.model.text import clip, counted
from stepwell.store.records.task_notes import ACTIVE_CONTEXT, CONTEXT, PLAN
from stepwell.store.state import run_folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.queue import Queue
    from stepwell.store.records.task_notes import Notes


def notes_parts(notes: Notes | None, limit: int) -> list[str]:
    """`limit` is for each excerpt."""
    if notes is None:
        return []
    labelled = (
        ("Your working notes", ACTIVE_CONTEXT, notes.active_context),
        ("The planner's context", CONTEXT, notes.context),
    )
    parts = [
        f"{label} ({'all of it is in ' if len(text) > limit else ''}{notes.folder}/{name}):\n{clip(text, limit)}"
        for label, name, text in labelled
        if text
    ]
    return [*parts, f"The plan is in {notes.folder}/{PLAN}."] if notes.plan else parts


def run_folder_line(session: str | None) -> str:
    if session is None:
        return ""
    return (
        f"A handoff keeps what you write in {run_folders.folder_of(session)}/ (THOUGHTS.md, RESULTS.md, DECISIONS.md)."
    )


def planner_part(queue: Queue, unprepared: list[str]) -> str:
    """`unprepared` are the ids of the first few open tasks that have no context."""
    stock = counted(queue.by_id.count_open(), "open task")
    lines = [
        f"You are the planner: leave tasks to executors, and keep the queue stocked. It has {stock}.",
        "Add with `stepwell add TITLE --priority P --after ID`; reorder with `stepwell edit`. "
        f"`stepwell prepare ID` lays out {CONTEXT}: what you write there reaches the executor.",
    ]
    lacking = (f"{task_id} ({clip(queue.by_id[task_id].title, 50)})" for task_id in unprepared)
    return "\n".join([*lines, f"No context yet: {', '.join(lacking)}."] if unprepared else lines)
