"""Turns imported tasks into task files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import count
from typing import Any

from stepwell.core.tasks import MAX_TITLE
from stepwell.exchange.apply import identity, order
from stepwell.exchange.apply.commands_as_text import disarm
from stepwell.exchange.apply.draft import Draft
from stepwell.exchange.apply.identity import Known
from stepwell.exchange.incoming import IncomingTask, SourceData, by_position
from stepwell.exchange.readers.entries import has_unknown_priority, has_unknown_status
from stepwell.model.errors import BadFile, Refused
from stepwell.model.queue import Queue
from stepwell.model.task import Task, is_step, step_key
from stepwell.model.text import clip, counted, one_line, some_of
from stepwell.store.layout import TASKS
from stepwell.store.records import task_files
from stepwell.store.records.frontmatter import Page
from stepwell.system import files


class TaskPlacer:
    def __init__(self, draft: Draft, queue: Queue) -> None:
        layout = draft.project.layout
        self.draft, self.report = draft, draft.report
        self.known = [_known(task, task_files.read_page(layout, task.path)) for task in queue.tasks]
        self.ids = {task.id.lower() for task in queue.tasks}
        self.steps = {task.step for task in queue.tasks if task.step}
        self.paths = {f"{TASKS}/{name}".lower() for name in files.names_in(layout.at(TASKS))}
        self.spare_steps: dict[str, Iterator[int]] = {}
        self.moments = order.fresh_moments()

    def place(self, source_data: SourceData, source: str) -> dict[str, str]:
        """Returns the id here for each id of the source, in lower case."""
        matched = identity.already_here(source_data, source, self.known, self.draft.project.root)
        new = identity.new_ids(source_data, matched, self.ids, self.steps)
        names = self._names(source_data, new | {index: task.id for index, task in matched.items()})
        stamps = order.creation_stamps(source_data, matched, self.moments)
        disarmed = [task_id for index, task_id in new.items() if disarm(source_data.tasks[index], task_id)]
        for index, task_id in new.items():
            if not source_data.tasks[index].exported:
                source_data.tasks[index].fields["created"] = stamps[index]
            self._add(source_data, source, source_data.tasks[index], task_id, names)
        for task in matched.values():
            self.draft.found("task", task.path)
        added = {task_id: source_data.tasks[index] for index, task_id in new.items()}
        remarks = {
            "in progress there, and pending here until `stepwell start`": [
                task_id for task_id, task in added.items() if task.under_way
            ],
            "with a status that Stepwell does not know, taken as pending": [
                task_id for task_id, task in added.items() if has_unknown_status(task) and task.status == "pending"
            ],
            "with a priority that Stepwell does not know, taken as medium": [
                task_id for task_id, task in added.items() if has_unknown_priority(task)
            ],
            "open under a finished one, and taken as pending": [
                task_id for task_id, task in added.items() if task.was_hidden
            ],
            "with acceptance commands, kept as text and never run (`stepwell edit ID --check CMD` adds one)": disarmed,
            "already here with another title or status, and left unchanged": [
                task.ref for index, task in matched.items() if _differs(source_data.tasks[index], task)
            ],
        }
        self.report.remarks += [
            f"{counted(len(ids), 'task')} {what}: {some_of(ids)}." for what, ids in remarks.items() if ids
        ]
        return names

    def _names(self, source_data: SourceData, ids: dict[int, str]) -> dict[str, str]:
        """A source may name a task that an earlier import brought, unless its ids are mere positions."""
        names: dict[str, str] = {}
        if not source_data.numbered:
            names |= {each.task.id.lower(): each.task.id for each in self.known if not each.mark}
            kin = (each for each in self.known if each.said("format") == source_data.format)
            names |= {each.said("id").lower(): each.task.id for each in kin}
        backwards = [
            (source_data.tasks[index], ids[index]) for index in sorted(ids, reverse=True)
        ]  # the first twin wins
        names |= {str(task.fields["step"]): task_id for task, task_id in backwards if task.fields.get("step")}
        names |= {task.id.lower(): task_id for task, task_id in backwards if task.id}
        names |= {by_position(index): task_id for index, task_id in ids.items()}
        return {
            old.lower(): names[new.lower()] for old, new in source_data.aliases.items() if new.lower() in names
        } | names

    def _add(
        self, source_data: SourceData, source: str, incoming: IncomingTask, task_id: str, names: dict[str, str]
    ) -> None:
        whole_title = one_line(incoming.title) or incoming.id or "Untitled"
        title = whole_title if incoming.exported else clip(whole_title, MAX_TITLE)
        refs = list(dict.fromkeys(incoming.after or ()))
        absent = [ref for ref in refs if ref.lower() not in names]
        after = list(dict.fromkeys(names[ref.lower()] for ref in refs if names.get(ref.lower(), task_id) != task_id))
        fields: dict[str, Any] = {"id": task_id, "title": title, "status": incoming.status, **incoming.fields}
        fields["after"] = after or ([] if incoming.after is not None and fields.get("step") else None)
        if step := fields.get("step"):
            fields["step"] = self._free_step(str(step))
            if incoming.renumbered:
                self.report.renamed.append({"from": f"step {incoming.id}", "to": f"step {fields['step']}"})
        if incoming.status not in ("blocked", "dropped"):
            fields.pop("reason", None)
        closed, unknown = fields.pop("closed", None), incoming.unknown
        if incoming.status == "done":
            fields["closed"] = self.draft.closing(closed)
        is_renamed = bool(incoming.id) and task_id not in (incoming.id, f"step-{incoming.id}")
        if not incoming.exported or ((is_renamed or absent or unknown) and "imported" not in fields):
            mark = {
                "format": source_data.format,
                "source": source,
                "id": incoming.id,
                "title": identity.digest(incoming.title),
            }
            fields["imported"] = {
                key: value for key, value in (mark | {"absent": absent, "fields": unknown}).items() if value
            }
        body = incoming.body if title == whole_title else f"{whole_title}\n\n{incoming.body}"
        if incoming.part_of:
            body = f"Part of: {clip(incoming.part_of, MAX_TITLE)}\n\n{body}".strip()
        path, text = task_files.new_task_text(fields, body)
        page = self._page(source_data, task_id, self._free_path(path), text)
        self.draft.add("task", page.path, text)
        self.report.tasks.append(task_id)
        self.report.statuses[incoming.status] += 1
        self.report.absent += [{"task": task_id, "after": ref} for ref in absent]
        if is_renamed:
            self.report.renamed.append({"from": incoming.id, "to": task_id})

    def _page(self, source_data: SourceData, task_id: str, path: str, text: str) -> Page:
        """Nothing is written that could not be read back."""
        try:
            page = Page(text, path)
            self.known.append(_known(task_files.task_of(page), page))
        except BadFile as error:
            message = f"{source_data.path}: task {task_id} cannot be a record: {error.problem.message}."
            raise Refused("bad-task", message, "Fix it in the source, or in a copy, and import again.") from None
        return page

    def _free_step(self, wanted: str) -> str:
        step, phase = wanted, wanted.partition(".")[0]
        if step in self.steps and is_step(step):
            spare = self.spare_steps.setdefault(phase, count(step_key(step)[2]))
            while step in self.steps:
                step = f"{phase}.{next(spare)}"
            self.report.renamed.append({"from": f"step {wanted}", "to": f"step {step}"})
        self.steps.add(step)
        return step

    def _free_path(self, path: str) -> str:
        """Id `a` with title `b c` and id `a-b` with title `c` would share a file."""
        stem, numbers = os.path.splitext(path)[0], count(2)
        while path.lower() in self.paths:
            path = f"{stem}-{next(numbers)}.md"
        self.paths.add(path.lower())
        return path


def _known(task: Task, page: Page) -> Known:
    mark = page.fields.get("imported")
    return Known(task, mark if isinstance(mark, dict) else {})


def _differs(incoming: IncomingTask, task: Task) -> bool:
    title = clip(one_line(incoming.title), MAX_TITLE)
    return incoming.status != task.status or title not in ("", clip(task.title, MAX_TITLE))
