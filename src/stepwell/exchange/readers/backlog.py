"""Backlog.md: a Markdown file for each task, in `tasks`, `completed`, `drafts` or `archive`."""

from __future__ import annotations

import os
import re

from stepwell.exchange.incoming import IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source, natural
from stepwell.store.records.frontmatter import Page
from stepwell.system import files

_FOLDERS = ("tasks", "completed", "drafts", "archive")
_FILE_NAME = re.compile(r"[a-z][\w-]*-[0-9][0-9.]* - .*\.md", re.I)
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.S)
_BARE_NAME = re.compile(r"^([ \t]*- +|\w+: +)(@[^\n\"]*?)[ \t]*$|(?<=[\[,]) ?(@[\w.-]+)(?=[,\]])", re.M)


def recognises(source: Source) -> bool:
    if source.is_folder:
        return any(
            _FILE_NAME.fullmatch(name)
            for folder in (source, *map(source.at, _FOLDERS))
            if folder.is_folder
            for name in files.names_in(folder.path)
        )
    head = _FRONTMATTER.match(source.text)
    return bool(head and all(re.search(rf"^{key}:", head[1], re.M) for key in ("id", "title")))


def read(source: Source) -> SourceData:
    source_data, sources = SourceData(name="backlog"), []
    for path in source.files_below() if source.is_folder else ["."]:
        file, folder = source.at(path), path.rpartition("/")[0]
        is_placed = not folder or (folder.split("/")[0] in _FOLDERS and "milestones" not in folder)
        is_task = path.endswith(".md") and is_placed and (_FILE_NAME.fullmatch(file.name) or recognises(file))
        if is_task or not source.is_folder:
            sources.append(file)
        else:
            source_data.left_out.append((file.path, "not a task's file"))
    # An archived task's id can be given out again, and then belongs to the live one.
    source_data.tasks = [
        _task(file) for file in sorted(sources, key=lambda file: (_is_archived(file), natural(file.name)))
    ]
    source_data.tasks.sort(key=_ordinal)
    ids = {natural(task.id): task.id for task in source_data.tasks}
    source_data.aliases = {
        ref: _present_id(ref, task.id, ids) for task in source_data.tasks for ref in task.after or ()
    }
    return source_data


def _task(source: Source) -> IncomingTask:
    text = source.text
    if head := _FRONTMATTER.match(text):
        text = _BARE_NAME.sub(lambda name: f'{name[1] or ""}"{name[2] or name[3]}"', head[0]) + text[head.end() :]
    page = Page(text, source.path)
    task = entries.task_from({**source.plain(page.fields), "id": page.text_of("id"), "title": page.text_of("title")})
    task.after, task.body = page.texts_of("dependencies"), page.body
    task.unknown.pop("dependencies", None)
    if _is_archived(source) and task.status != "done":
        task.status, task.under_way, task.fields["reason"] = "dropped", False, "archived"
    elif task.status == "pending" and task.id.lower().startswith("draft-"):
        entries.set_status(task, "draft")
    return task


def _is_archived(source: Source) -> bool:
    return "archive" in os.path.abspath(source.path).split("/")[-3:-1]


def _ordinal(task: IncomingTask) -> float:
    """Its place on the board, where it was given one."""
    ordinal = task.unknown.get("ordinal")
    return ordinal if isinstance(ordinal, int | float) and task.status != "dropped" else float("inf")


def _present_id(ref: str, own_id: str, ids: dict[str, str]) -> str:
    """References can keep a prefix that the project has since changed: `task-76` for `BACK-76`."""
    prefix, _, number = ref.rpartition("-")
    own_prefix = own_id.rpartition("-")[0]
    is_old = prefix.lower() in ("", "task") and own_prefix.lower() not in ("", "draft")
    renamed = f"{own_prefix}-{number}" if is_old else ref
    return ids.get(natural(ref)) or ids.get(natural(renamed)) or renamed
