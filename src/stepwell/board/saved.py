"""The board as a file that works alone. It may be published, so it holds code and agents' words only when asked to."""

from __future__ import annotations

from typing import Any

from stepwell.board.comments import without_quotes
from stepwell.board.data import descriptions, project_data
from stepwell.board.page import saved_page
from stepwell.board.review_data import item_data, work_data
from stepwell.board.task_data import every_task_data
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.review.items import list_items
from stepwell.store.project import Project
from stepwell.system import clock

FINISHED_WITH_DIFFS = 50
_ONLY_WITH_DIFFS: dict[str, object] = {"diff": None, "diff_is_cut": False, "since_rejected": None, "last_message": []}


def saved_board(project: Project, actor: Actor, *, diffs: bool) -> str:
    items = list_items(project)
    whole, details = project_data(project, actor, items), every_task_data(project)
    ids = [item.id for item in items]
    if diffs:
        ids += _last_finished(whole["tasks"], details)
    work = {each: _work(project, each) for each in ids}
    for detail in details.values():
        del detail["body"]  # the page shows `description`
    return saved_page(
        {
            "project": whole,
            "details": details,
            "items": list(map(item_data, items)),
            "work": work if diffs else {each: _without_diffs(found) for each, found in work.items()},
            "descriptions": descriptions(project),
            "saved": {"at": clock.stamp(), "diffs": diffs},
        }
    )


def _work(project: Project, ref: str) -> dict[str, Any]:
    try:
        return work_data(project, ref)
    except Refused as refusal:  # such as a plan that cannot be read, which must not cost the whole page
        return {"work": None, "error": str(refusal)}


def _without_diffs(found: dict[str, Any]) -> dict[str, Any]:
    if work := found["work"]:
        work = {**work, **_ONLY_WITH_DIFFS, "rejected_for": without_quotes(work["rejected_for"] or "")}
    return {**found, "work": work, "notes": []}


def _last_finished(cards: list[dict[str, Any]], details: dict[str, dict[str, Any]]) -> list[str]:
    ids = [card["id"] for card in cards if card.get("result") not in (None, "imported") and card["id"] in details]
    return sorted(ids, key=lambda each: details[each]["timeline"][-1:])[-FINISHED_WITH_DIFFS:]
