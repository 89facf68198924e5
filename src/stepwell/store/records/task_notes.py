"""Reading `work/<id>/`, a task's folder."""

from __future__ import annotations

from stepwell.model.errors import BadFile
from stepwell.model.record import Record
from stepwell.store.layout import WORK
from stepwell.store.records import templated
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.store.layout import Layout

CONTEXT, ACTIVE_CONTEXT, PLAN = "TASK-CONTEXT.md", "ACTIVE-CONTEXT.md", "PLAN.md"


class Notes(Record):
    """What has been written in a task's folder. A file that nobody wrote in is empty here."""

    folder: str
    context: str = ""
    active_context: str = ""
    plan: str = ""


def folder_of(task_id: str) -> str:
    return f"{WORK}/{task_id}"


def read_written(layout: Layout, task_id: str, name: str) -> str | None:
    """The whole text of a file in the folder; None if it is missing or nobody wrote in it. Raises BadFile."""
    path = f"{folder_of(task_id)}/{name}"
    return files.read_text(layout.at(path), path) if templated.is_written(layout.at(path)) else None


def read_notes(layout: Layout, task_id: str) -> Notes:
    def note(name: str) -> str:
        try:
            return templated.substance(read_written(layout, task_id, name) or "")
        except BadFile as error:
            return f"Unreadable: {error.problem}"

    return Notes(folder=folder_of(task_id), context=note(CONTEXT), active_context=note(ACTIVE_CONTEXT), plan=note(PLAN))


def without_context(layout: Layout, task_ids: list[str]) -> list[str]:
    return [each for each in task_ids if not templated.is_written(layout.at(f"{folder_of(each)}/{CONTEXT}"))]
