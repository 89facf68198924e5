"""Replacing a task that has grown by its parts."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from stepwell.core import acceptance, approvals, claiming, tasks
from stepwell.core.proof.regression import is_owed
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.gate import Gate
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task, step_key
from stepwell.store.project import Project
from stepwell.store.records import batch, task_files
from stepwell.store.records.frontmatter import Page
from stepwell.store.state import events
from stepwell.system import clock, files

MAX_PARTS = 26
_INHERITED = ("priority", "halt", "workflow", "type", "model", "tags", "link")

Changes = dict[str, dict[str, Any]]  # by id, the keys to set in a task's file


class Split(Record):
    whole: Task  # as it was
    parts: list[Task]
    paths: list[str]  # every file that was written


def split(project: Project, actor: Actor, ref: str, titles: Sequence[str], *, take_over: bool = False) -> Split:
    if not 2 <= len(titles) <= MAX_PARTS:
        hint = 'Give each a title: `stepwell split ID "First part" "Second part"`.'
        raise WrongUsage(f"A task is split into 2 to {MAX_PARTS} parts.", hint)
    titles = [tasks.checked_title(title) for title in titles]
    queue = load_queue(project)
    task = _splittable(project, actor, queue, ref, take_over)
    if actor.in_agent and (task.severity or is_owed(project, actor, task)):
        approvals.require(project, actor, _gate(task, titles))
    acceptance.remember(project, task, with_history=True)
    with project.writing():
        queue = load_queue(project)
        task = _splittable(project, actor, queue, task.id, take_over)
        texts, parts = _written_out(project, queue, task, titles)
        before = batch.write_all(project.layout, texts)
        try:
            parts[0], parts[-1] = acceptance.hand_over(project, parts[0], parts[-1])
        except BaseException:
            batch.put_back(project.layout, before)
            raise
    events.record(project.layout, actor, "transition", f"split: {', '.join(each.id for each in parts)}", task=task.id)
    for part in parts[1:]:
        events.record(project.layout, actor, "transition", f"added: {part.title}", task=part.id)
    return Split(whole=task, parts=parts, paths=list(texts))


def _splittable(project: Project, actor: Actor, queue: Queue, ref: str, take_over: bool) -> Task:
    task = queue.find(ref)
    if not task.is_open:
        raise Refused(
            "not-open", f"Task {task.ref} is {task.status}.", f"`stepwell reopen {task.id}` makes it pending again."
        )
    claiming.require_not_done_elsewhere(queue, task)
    claiming.require_right(project, actor, queue.claims.get(task.id), take_over)
    return task


def _gate(task: Task, titles: Sequence[str]) -> Gate:
    return Gate(
        kind="split",
        target=task.id,
        subject=approvals.digest(task.title, *titles),
        context=f"Issue {task.ref} ({task.title}) would become: {'; '.join(titles)}. Only the first stays an issue.",
        question=f"May the agent split issue {task.ref}?",
        recommendation="Approve if the first part's regression test will still show that the bug is gone.",
    )


def _written_out(
    project: Project, queue: Queue, task: Task, titles: Sequence[str]
) -> tuple[dict[str, str], list[Task]]:
    """The text of each file to write, the new ones first, and the parts."""
    page, ids = task_files.read_page(project.layout, task.path), [task.id]
    while len(ids) < len(titles):
        ids = list(dict.fromkeys([*ids, tasks.new_id(queue)]))
    steps, changes = _steps(queue, task, len(titles) - 1)
    for each, after in _dependants(queue, {task.id: ids[-1], **{moved: moved for moved in changes}}).items():
        changes.setdefault(each, {})["after"] = after
    source = page.fields.get("imported")
    # The commit that closes a GitHub issue's task closes the issue, and that must wait for the last part.
    moved = {"imported": source} if isinstance(source, dict) and source.get("format") == "github" else {}
    inherited = {key: value for key in _INHERITED if key in page.fields and (value := getattr(task, key))}
    texts = {}
    for number, title in enumerate(titles[1:], 1):
        fields = {"id": ids[number], "title": title, "status": "pending", "step": steps[number - 1]}
        timed = {"after": [ids[number - 1]], "created": just_after(task.created, number)}
        body = f"{_origin(task, number, len(titles))} The description is in {task.path}."
        last = moved if number == len(titles) - 1 else {}
        path, text = task_files.new_task_text({**fields, **inherited, **timed, **last}, body)
        texts[path] = text
    first, line_end = page.edited({"title": titles[0], **dict.fromkeys(moved)}), files.line_end(page.text)
    remark = f"{_origin(task, 0, len(titles))} The rest is left to {', '.join(ids[1:])}."
    first = first.rstrip("\r\n") + line_end * 2 + remark + line_end
    parts = [task_files.task_of(Page(text, path)) for path, text in {task.path: first, **texts}.items()]
    for other, keys in changes.items():
        path = queue.by_id[other].path
        if other != task.id:
            texts[path] = task_files.read_page(project.layout, path).edited(keys)
    return {**texts, task.path: first}, parts


def just_after(created: str, microseconds: int) -> str | None:
    """Tasks of one priority go by age. The extra half keeps a float's rounding from making two of them alike."""
    return clock.stamp(clock.seconds_of(created) + (microseconds + 0.5) / 1e6, precise=True) if created else None


def _origin(task: Task, index: int, count: int) -> str:
    return f'This is part {index + 1} of {count} of "{task.title}".'


def _steps(queue: Queue, task: Task, count: int) -> tuple[list[str | None], Changes]:
    """Step 2.3 is followed by 2.3a and 2.3b. Steps that have those letters already move down."""
    if not (task.step and task.phase):
        return [None] * count, {}
    key, stem = step_key(task.step), task.step.rstrip(ascii_lowercase)
    free = [stem + letter for letter in ascii_lowercase if letter > key[3]]
    later = [step for step in queue.steps_of(task.phase) if step.step in free]
    if count + len(later) > len(free):
        hint = f"Add the rest with `stepwell add TITLE --phase {task.phase} --after {task.id}`."
        raise Refused(
            "no-step-left",
            "Parts are numbered with letters, "
            f"and there are only {len(free) - len(later)} letters left after {task.step}.",
            hint,
        )
    moved = zip(later, free[count:], strict=False)
    return [*free[:count]], {step.id: {"step": new} for step, new in moved if step.ref < new}


def _dependants(queue: Queue, heirs: dict[str, str]) -> dict[str, list[str]]:
    """The new `after` of each open task that names one of these."""
    found = {}
    for task in queue.open_tasks():
        written = task.after or []
        after = [heirs.get(each, ref) for ref, each in zip(written, queue.dependencies(task), strict=False)]
        if after != written:
            found[task.id] = list(dict.fromkeys(after))
    return found
