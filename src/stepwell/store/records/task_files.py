"""One task, one file."""

from __future__ import annotations

from collections.abc import Mapping

from stepwell.model.closing import result_of
from stepwell.model.errors import BadFile
from stepwell.model.task import PRIORITIES, STATUSES, Task, is_id, is_step
from stepwell.model.text import one_line, slug
from stepwell.store.layout import TASKS, Layout
from stepwell.store.records import frontmatter
from stepwell.store.records.frontmatter import Page
from stepwell.system import clock, files

_YES_NO = {"true": True, "yes": True, "false": False, "no": False}


def read_page(layout: Layout, path: str) -> Page:
    return Page(files.read_text(layout.at(path), path), path)


def task_of(page: Page) -> Task:
    task_id, title = page.text_of("id"), page.text_of("title")
    status = _choice(page, "status", STATUSES)
    if not (task_id and title and status):
        missing = "id" if not task_id else "title" if not title else "status"
        raise BadFile(page.path, page.line_of(missing), f"`{missing}` is missing or empty")
    if not is_id(task_id):
        raise page.error("id", "`id` may hold only letters, digits, dots, hyphens and underscores")
    step = (page.text_of("step") or "").lower()
    if step and not is_step(step):
        raise page.error("step", f"`step` must look like 2.3 or 7b.2, not `{step}`")
    optional = {
        "priority": _choice(page, "priority", PRIORITIES),
        "step": step or None,
        "after": page.texts_of("after"),
        "severity": (page.text_of("severity") or "").lower() or None,
        "workflow": (page.text_of("workflow") or "").lower() or None,
        "halt": None if page.fields.get("halt") is False else page.text_of("halt"),
        "restart": _YES_NO.get(_choice(page, "restart", tuple(_YES_NO)) or ""),
        "created": _created(page),
        "result": result_of(page.closing),
        **{key: page.text_of(key) for key in ("command", "model", "reason")},
    }
    task = Task(id=task_id, title=one_line(title), status=status, path=page.path)
    return task.replace(**{key: value for key, value in optional.items() if value is not None})


def new_task_text(fields: Mapping[str, object], body: str = "") -> tuple[str, str]:
    """The path and text of a task's file."""
    name = "-".join(filter(None, (str(fields["id"]), slug(str(fields["title"])))))
    return f"{TASKS}/{name}.md", frontmatter.compose(fields, body)


def update(layout: Layout, task: Task, changes: Mapping[str, object]) -> Task:
    text = read_page(layout, task.path).edited(changes)
    changed = task_of(Page(text, task.path))
    files.write(layout.at(task.path), text)
    return changed


def _choice(page: Page, key: str, choices: tuple[str, ...]) -> str | None:
    text = page.text_of(key)
    if text is not None and text.lower() not in choices:
        raise page.error(key, f"`{key}` must be one of {', '.join(choices)}, not `{text}`")
    return text and text.lower()


def _created(page: Page) -> str | None:
    text = page.text_of("created")
    try:
        return text and clock.stamp(clock.seconds_of(text) + 5e-7, precise=True)
    except (ValueError, OverflowError):
        raise page.error("created", f"`created` must be a date such as 2026-01-31, not `{text}`") from None
