"""Exports tasks as a `session.md` checklist. Other fields go in a comment under each, for `import` to read."""

from __future__ import annotations

from stepwell.exchange.export.gather import Export, WholeTask, json_text
from stepwell.model.taskline import BOXES, MODELS, TaskLine, format_task_line, parse_task_line
from stepwell.model.text import one_line, printable
from stepwell.system import clock

CARRIED = "<!-- stepwell "
_BOX_OF = {status: box for box, status in reversed(BOXES.items())}


def render_session(export: Export) -> str:
    sections = {
        "Pending Tasks": [each for each in export.tasks if each.task.is_open],
        "Completed Tasks": [each for each in export.tasks if not each.task.is_open],
    }
    order = {task.id: place for place, task in enumerate(export.queue.open_tasks())}
    sections["Pending Tasks"].sort(key=lambda each: order[each.task.id])
    parts = [f"# Session Handoff: {clock.stamp()[:10]}"]
    for heading, tasks in sections.items():
        parts += [f"## {heading}", "\n".join(_item(each, export.queue.status_of(each.task)) for each in tasks)]
    if export.phases:
        parts.append(_comment({"phases": export.phases}))
    return "\n\n".join(filter(None, parts)) + "\n"


def _item(whole: WholeTask, status: str) -> str:
    task = whole.task
    is_span = task.command and "`" not in task.command and task.command == printable(one_line(task.command))
    line = TaskLine(
        title=task.title,
        command=task.command if is_span else None,
        model=task.model if task.model in MODELS else None,
        restart=task.restart,
    )
    if parse_task_line(printable(format_task_line(line))) != line:
        line = line.replace(title=printable(task.title).replace("*", "").strip() or task.id)
    shown = {"status", *(key for key in line.field_names if getattr(line, key) == getattr(task, key, None))}
    carried = {key: value for key, value in whole.fields.items() if key not in shown or key in ("key", "worktree")}
    box = _BOX_OF.get(status, " ") if task.status == "pending" else _BOX_OF[task.status]
    below = [_comment(carried), *(whole.body.replace("\r", "\n").split("\n") if whole.body else ())]
    return "\n".join([f"- [{box}] {format_task_line(line)}", *(each and f"  {each}" for each in below)])


def _comment(values: dict[str, object]) -> str:
    return CARRIED + json_text(values).replace(">", "\\u003e") + " -->"
