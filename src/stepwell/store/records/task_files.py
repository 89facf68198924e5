"""One task, one file."""

from __future__ import annotations

from collections.abc import Mapping

from stepwell.model.task import Task
from stepwell.model.text import slug
from stepwell.store.layout import TASKS, Layout
from stepwell.store.records import frontmatter
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.task_fields import FIELDS
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read_page(layout: Layout, path: str) -> Page:
    return Page(files.read_text(layout.at(path), path), path)


def task_of(page: Page) -> Task:
    values: dict[str, Any] = {"path": page.path}
    for key, field in FIELDS.items():
        # Only what the file says is set, which keeps the index small.
        if field.read and key.partition(".")[0] in page.fields and (value := field.read(page, field)) is not None:
            values[field.attribute or key] = value
        elif field.required:
            raise page.error(key, f"`{key}` is missing or empty")
    return Task(**values)


def new_task_text(fields: Mapping[str, object], body: str = "") -> tuple[str, str]:
    """The path and text of a task's file."""
    name = "-".join(filter(None, (str(fields["id"]), slug(str(fields["title"])))))
    return f"{TASKS}/{name}.md", frontmatter.compose(fields, body)


def update(layout: Layout, task: Task, changes: Mapping[str, object], body: str | None = None) -> Task:
    text = read_page(layout, task.path).edited(changes)
    if body is not None:
        text = Page(text, task.path).with_body(frontmatter.as_body(body))
    changed = task_of(Page(text, task.path))
    files.write(layout.at(task.path), text)
    return changed
