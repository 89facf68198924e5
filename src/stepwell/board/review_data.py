"""What waits for a person, and the work behind it, as JSON. Only the address with the secret gives this out."""

from __future__ import annotations

from typing import Any

from stepwell.board.closings import check_lines, proof_data
from stepwell.board.diffs import diff_data
from stepwell.board.prose import prose_tree
from stepwell.core import notes
from stepwell.core.queue import load_queue
from stepwell.model.errors import BadFile, Refused
from stepwell.review.detail import detail_of
from stepwell.review.item import Detail, Item
from stepwell.review.unseen import visible
from stepwell.store.project import Project
from stepwell.store.records import history, task_notes


def item_data(item: Item) -> dict[str, Any]:
    return {**item.as_dict(), "proof": proof_data(item.proof)}


def work_data(project: Project, ref: str) -> dict[str, Any]:
    """`work` is None if there is nothing of that name to judge. Any task can have a plan and notes."""
    try:
        detail = detail_of(project, ref)
    except Refused as refusal:
        if refusal.code not in ("nothing-to-review", "no-such-task"):
            raise
        detail = None
    task = load_queue(project).by_id.get(ref)
    found = {"work": detail and detail_data(detail), **(_papers(project, ref) if task else {})}
    if task and detail and detail.item.kind == "landed":  # its closing is not on this branch yet
        found["evidence"] = check_lines(history.closing_at(project.git, f"refs/heads/{detail.item.branch}", task.path))
    return found


def _papers(project: Project, task_id: str) -> dict[str, Any]:
    places = notes.places_of(project, task_id)
    try:
        plan = task_notes.read_written(places[-1], task_id, task_notes.PLAN) or ""
    except BadFile as error:
        plan = f"Unreadable: {error.problem}"
    return {
        "plan": prose_tree(plan),
        "notes": [
            {"kind": note.kind, "writer": note.writer, "by": note.by, "at": note.at, "text": prose_tree(note.text)}
            for note in notes.of_task(task_id, *places)
        ],
    }


def detail_data(detail: Detail) -> dict[str, Any]:
    gate = detail.gate
    return {
        "item": item_data(detail.item),
        "digest": detail.digest,
        "gate": gate and {"context": gate.context, "recommendation": gate.recommendation},
        "description": prose_tree(detail.body.strip()),
        "failure": detail.failure and visible(detail.failure),
        "plan": None if detail.plan is None else prose_tree(detail.plan),
        "diff": None if detail.diff is None else diff_data(detail.diff),
        "diff_is_cut": detail.diff_is_cut,
        "since_rejected": None if detail.since_rejected is None else diff_data(detail.since_rejected),
        "rejected_for": detail.rejected_for,
        "remarks": detail.remarks,
        "verdict": detail.verdict and detail.verdict.as_dict(),
        "attempts": detail.attempts,
        "last_message": prose_tree(detail.last_message or ""),
    }
