"""What each address gives. Who may ask is the server's business."""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote

from stepwell.board.data import descriptions, project_data
from stepwell.board.page import served_page
from stepwell.board.review_data import item_data, work_data
from stepwell.board.task_data import task_data
from stepwell.model.actor import Actor
from stepwell.review.items import list_items
from stepwell.store.project import Project

Answer = str | dict[str, Any] | None  # a page, JSON, or nothing at that address


def open_route(project: Project, actor: Actor, path: str, query: str) -> Answer:
    """These need no secret."""
    if path == "/":
        return served_page({"project": project_data(project, actor, list_items(project))})
    if path == "/project.json":
        more = {"descriptions": descriptions(project)} if query == "with=descriptions" else {}
        return {**project_data(project, actor, list_items(project)), **more}
    if path.startswith("/tasks/"):
        return task_data(project, unquote(path.removeprefix("/tasks/")))
    return None


def review_route(project: Project, actor: Actor, path: str, *, may_act: bool) -> Answer:
    """`path` is what follows the secret."""
    if path in ("", "state.json"):
        items = list_items(project)
        state = {"project": project_data(project, actor, items), "items": list(map(item_data, items))}
        return state if path else served_page({**state, "may_act": may_act})
    if path.startswith("work/"):
        return work_data(project, unquote(path.removeprefix("work/")))
    return None
