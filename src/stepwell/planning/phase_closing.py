"""The closing of a phase: its record, the tasks made from its deferred items, and its commit."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stepwell.core import approvals, commits, tasks
from stepwell.core.checks import Progress
from stepwell.core.closing.operation import Closing, Write
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.commit_message import RECORDS_TRAILER
from stepwell.model.errors import Refused
from stepwell.model.phase import PHASE_TRAILER, Phase, tag_name
from stepwell.model.queue import Queue
from stepwell.model.task import Task, number_key
from stepwell.model.text import clip
from stepwell.planning import phases
from stepwell.planning.phase_progress import require_finished, retry_command
from stepwell.store.project import Project
from stepwell.store.records import phase_files, task_files
from stepwell.store.records.frontmatter import Page
from stepwell.system import clock, files

_REASON = re.compile(r" (?:\u2014|\u2013|--?) ")


class PhaseClosing(Closing):
    def __init__(self, project: Project, actor: Actor, progress: Progress, phase: Phase) -> None:
        super().__init__(project, actor, progress)
        self.phase = phase.replace(tag=None)
        self.tag, self.text = tag_name(project.config, self.phase), phases.read_text(project, phase)
        self.red_hint = f"Fix the cause, commit, and run {retry_command(phase)} again."
        self.carried: list[Task] = []
        self._paths: list[str] = []

    def record(self) -> dict[str, Any]:
        record = super().record()
        criteria = [
            {"text": each.text, "result": "green" if each.command else "approved"} for each in self.text.criteria
        ]
        return {**record, "checks": record["checks"][: len(self.checks)], "criteria": criteria, "tag": self.tag}

    @contextmanager
    def written(self, record: dict[str, Any], write: Write) -> Iterator[list[str]]:
        project, phase = self.project, self.phase
        with project.writing():
            queue = load_queue(project)
            require_finished(project, queue, phase, self.content)
            page = task_files.read_page(project.layout, phase.path)
            if phase_files.text_of(page) != self.text:
                message = f"{phase.path} changed while the checks ran."
                raise Refused("unsettled", message, f"Run {retry_command(phase)} again.")
            self.carried, texts = _carry_deferred(queue, phase, self.text.deferred)
            texts[phase.path] = page.edited({"closed": record})
            files.write(retry_mark(project), phase.number)
            write(texts)
        later = {task.phase for task in self.carried}
        others = (each for each in queue.phases if each.number in later)
        records: list[Phase | Task] = [phase, *others, *queue.steps_of(phase.number), *self.carried]
        self._paths = commits.changed_under(project, [each.path for each in records])
        yield self._paths
        self.phase = phase_files.phase_of(Page(texts[phase.path], phase.path))

    def message(self, record: dict[str, Any]) -> str:
        subject = f"{phases.commit_type(self.project, 'chore')}({self.phase.ref}): close {self.phase.title}"
        trailers = [(RECORDS_TRAILER, str(len(self._paths))), (PHASE_TRAILER, self.phase.number)]
        return commits.own_message(self.project, subject, trailers)

    def unsettled(self) -> Refused:
        hint = f"Commit what it changed with `stepwell commit`, then run {retry_command(self.phase)} again."
        return Refused("unsettled", "A git hook changed the code after the checks ran.", hint)


def retry_mark(project: Project) -> str:
    """Names the phase being closed: once its file says `closed`, a bare `phase close` would take the next one."""
    return project.retry_mark("closing-phase")


def _carry_deferred(queue: Queue, phase: Phase, deferred: list[str]) -> tuple[list[Task], dict[str, str]]:
    """A task for each item, and the files of those that are new. Ids follow from the text, so none is made twice."""
    later = (each for each in queue.phases if number_key(each.number) > number_key(phase.number))
    target = next((each for each in later if not each.closed), None)
    carried, texts = [], {}
    for item in dict.fromkeys(deferred):
        task_id = "d" + approvals.digest(phase.number, item)[:7]
        if task_id not in queue.by_id:
            fields = {
                "id": task_id,
                "title": clip(_REASON.split(item, 1)[0], tasks.MAX_TITLE),
                "status": "pending",
                "step": target and tasks.next_step(queue, target.number),
                "created": clock.stamp(precise=True),
            }
            path, text = task_files.new_task_text(fields, f"Deferred from phase {phase.number}: {item}")
            texts[path] = text
            queue = queue.with_task(task_files.task_of(Page(text, path)))
        carried.append(queue.by_id[task_id])
    return carried, texts
