"""Applying a plan. Every file is worked out and checked before the first is written.

Each record keeps a digest of the text that the plan gave it, which tells an edit of the plan from an edit by hand.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from stepwell.core import acceptance, approvals, tasks
from stepwell.core.queue import load_queue
from stepwell.core.tasks import checked_title
from stepwell.model.actor import Actor
from stepwell.model.errors import BadFile, Refused
from stepwell.model.gate import Gate
from stepwell.model.phase import Phase, PhaseText
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.model.task import Task, step_key
from stepwell.model.text import one_line
from stepwell.planning import phases, plan_steps
from stepwell.planning.plan_file import STEP_KEYS, Plan, PlannedPhase
from stepwell.planning.plan_steps import References, Slot
from stepwell.store.layout import SPEC
from stepwell.store.project import Project
from stepwell.store.records import batch, markdown, phase_files, task_files
from stepwell.store.records.acceptance_fields import commands_in, entries_in
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.markdown_lines import COMMENT
from stepwell.store.records.workflow_files import load_workflow
from stepwell.store.state import events
from stepwell.system import clock, files

REMOVED = "removed from the plan"
_SPEC_MARK = re.compile(r"\n*<!-- plan: (\w+) -->\n?")


class Change(Record):
    action: str  # added, changed or dropped
    what: str
    path: str


class CommandChange(Record):
    action: str  # added or removed
    task: str
    step: str
    command: str


class Applied(Record):
    changes: list[Change]
    commands: list[CommandChange]  # acceptance commands
    notes: list[str]  # what was left as it is, although the plan differs
    steps: list[Task]


def apply_plan(project: Project, actor: Actor, plan: Plan, *, dry_run: bool = False, force: bool = False) -> Applied:
    """`force` lets the plan's text replace text that was edited by hand."""
    with project.writing():
        queue = load_queue(project)
        for problem in queue.problems:
            raise problem.refusal("Fix it first: it may be part of the plan.")
        draft = _Draft(project, actor, plan, queue, force)
        draft.add_spec()
        for phase in plan.phases:
            draft.add_phase(phase)
        steps = draft.add_steps()
        if not (dry_run or draft.unapproved):
            batch.write_all(project.layout, draft.texts)
            draft.settle_commands()
    if draft.unapproved and not dry_run:
        approvals.require(project, actor, draft.unapproved[0])
        return apply_plan(project, actor, plan, force=force)  # it was approved just now
    if draft.changes and not dry_run:
        events.record(project.layout, actor, "transition", f"applied {plan.path}: {len(draft.changes)} records")
    return Applied(changes=draft.changes, commands=draft.commands, notes=draft.notes, steps=steps)


class _Draft:
    def __init__(self, project: Project, actor: Actor, plan: Plan, queue: Queue, force: bool) -> None:
        self.project, self.actor, self.plan, self.queue, self.force = project, actor, plan, queue, force
        self.name = plan.path.rpartition("/")[2]
        self.closed = {phase.number for phase in queue.phases if phase.closed}
        self.texts: dict[str, str] = {}
        self.changes: list[Change] = []
        self.notes: list[str] = []
        self.tasks = dict(queue.by_id)
        self.commands: list[CommandChange] = []
        self.unapproved: list[Gate] = []

    @cached_property
    def author(self) -> dict[str, str]:
        return {**acceptance.signature(self.project, self.actor), "plan": self.name}

    def settle_commands(self) -> None:
        for change in self.commands:
            gone = [change.command] if change.action == "removed" else []
            acceptance.settle(self.project, self.tasks[change.task], gone)

    def add_spec(self) -> None:
        old = files.read_if_present(self.project.layout.at(SPEC), SPEC)
        present = files.normalised(old or "")
        mark = _SPEC_MARK.search(present)
        present = _SPEC_MARK.sub("\n", present)
        # A plan that adds phases to a project has a title, and no spec of its own.
        is_only_a_title = not re.sub(r"^#.*", "", self.plan.spec, flags=re.M).strip()
        if not self.plan.spec or (is_only_a_title and present.strip()):
            return
        if self._takes(SPEC, present, self.plan.spec, mark and mark[1]):
            text = f"{self.plan.spec}\n\n<!-- plan: {_digest(self.plan.spec)} -->\n"
            self._put(SPEC, text.replace("\n", files.line_end(old or "")), "changed" if old else "added", "the spec")

    def add_phase(self, planned: PlannedPhase) -> None:
        what, wanted = f"phase {planned.number}: {planned.title}", _terms(planned.text)
        mark = {"file": self.name, "text": _digest(wanted)}
        if not any(phase.number == planned.number for phase in self.queue.phases):
            title = checked_title(planned.title)
            self._put(*phase_files.new_phase_text(planned.number, title, planned.text, {"plan": mark}), "added", what)
            return
        phase = phases.find_phase(self.queue, planned.number)
        page = original = task_files.read_page(self.project.layout, phase.path)
        present = _terms(phase_files.text_of(page))
        if phase.closed:
            if _digest(wanted) not in (_digest(present), _mark(page).get("text")) or phase.title != planned.title:
                self.notes.append(f"Phase {phase.number} is closed, and stays as it is.")
            return
        if self._takes(phase.path, present, wanted, _mark(page).get("text")):
            criteria = phase_files.bullets([criterion.text for criterion in planned.text.criteria])
            body = markdown.with_section(
                files.normalised(page.body), phase_files.GOAL, markdown.nested(planned.text.goal)
            )
            page = Page(page.with_body(markdown.with_section(body, phase_files.CRITERIA, criteria)), page.path)
            page = Page(page.edited({"plan": mark}), page.path)
        if phase.title != planned.title:
            page = Page(page.edited({"title": checked_title(planned.title)}), page.path)
        text = phases.with_deferred(page, planned.text.deferred)
        if text != original.text:
            self._put(phase.path, text, "changed", what)

    def add_steps(self) -> list[Task]:
        queue, listed = self.queue, {phase.number for phase in self.plan.phases}
        candidates = (task for task in queue.tasks if task.step or task.reason == REMOVED)
        pages = {task.id: task_files.read_page(self.project.layout, task.path) for task in candidates}
        ours = {task_id for task_id, page in pages.items() if _mark(page).get("file") == self.name}
        planned = ours | {each for each, page in pages.items() if _mark(page) and queue.by_id[each].phase in listed}
        movable = {each for each in planned if queue.by_id[each].phase not in self.closed}
        slots = plan_steps.place(self.plan, queue, planned, movable)
        references = References(self.plan, queue, slots)
        for slot in slots:
            self._add_step(slot, pages.get(slot.id), references)
        placed = {slot.id for slot in slots}
        for number in sorted(listed - self.closed):
            others = [task for task in queue.steps_of(number) if task.id not in placed]
            self._settle_others(number, others, {slot.number for slot in slots if slot.phase == number}, planned, pages)
        for phase in queue.phases:
            self._note_unlisted(phase, listed)
        self._require_order(slots)
        return [self.tasks[slot.id] for slot in slots]

    def _add_step(self, slot: Slot, page: Page | None, references: References) -> None:
        step, task = slot.step, slot.task
        settings: dict[str, Any] = dict(step.settings)
        if settings.get("after"):
            settings["after"] = references.resolve(slot, settings["after"][0])
        if workflow := settings.get("workflow"):
            try:
                load_workflow(self.project.layout, workflow)
            except Refused as refusal:
                raise BadFile(self.plan.path, step.line, refusal.message, refusal.hint) from None
        if step.ticked and not (task and task.status == "done"):
            self.notes.append(f"Step {slot.number} is ticked in the plan, but only `stepwell done` closes a step.")
        if task and (task.status == "done" or slot.phase in self.closed) and task.phase == slot.phase:
            if task.title != step.title:
                self.notes.append(f"Step {task.ref} is {task.status} as `{task.title}`. New work needs a new number.")
            return
        if slot.phase in self.closed:
            hint = "Move the step to an open phase."
            raise BadFile(self.plan.path, step.line, f"this step is new, but phase {slot.phase} is closed", hint)
        self.notes += [
            f"Step {slot.number} gets no acceptance command from this line, which stays text: {line}\n"
            "  To make it one, write `- check:` and one code span alone on a line, indented directly under the step."
            for line in step.checks.unclear
        ]
        mark = {"file": self.name, "text": _digest(step.body), "keys": " ".join(sorted(settings))}
        mark = {key: value for key, value in mark.items() if value}
        if not (task and page):
            fields = {"id": slot.id, "title": step.title, "status": "pending", "step": slot.number, **settings}
            fields |= self._command_fields(slot, None)
            fields |= {"created": clock.stamp(precise=True), "plan": mark}
            self._put_task(*task_files.new_task_text(fields, step.body), "added")
            return
        old = _mark(page)
        unset = {key: None for key in str(old.get("keys", "")).split() if key in STEP_KEYS}
        wanted = {"title": step.title, "step": slot.number, **unset, **settings}
        if task.status == "dropped" and task.reason == REMOVED:
            wanted |= {"status": "pending", "reason": None}
        tasks.keep_obligations(self.actor, task, wanted)
        wanted |= self._command_fields(slot, page)
        text = page.text
        if self._takes(task.path, page.body, step.body, old.get("text")):
            text = page.with_body(f"\n{step.body}\n" if step.body else "")
        elif _digest(page.body) != mark["text"]:
            mark["text"] = old.get("text", _digest(""))
        changes = {key: value for key, value in (wanted | {"plan": mark}).items() if page.fields.get(key) != value}
        if changes.get("step") == task.step:
            changes.pop("step", None)
        if (text := Page(text, task.path).edited(changes) if changes else text) != page.text:
            self._put_task(task.path, text, "changed")

    def _command_fields(self, slot: Slot, page: Page | None) -> dict[str, Any]:
        """A plan removes only the acceptance commands that a plan added."""
        wanted = slot.step.checks.commands
        present, entries = (commands_in(page), entries_in(page)) if page else ([], {})
        added = [command for command in dict.fromkeys(wanted) if command not in present]
        gone = [command for command in present if command not in wanted and "plan" in entries.get(command, {})]
        if not (added or gone):
            return {}
        remover = self.author["by"]
        if gone and slot.task and self.actor.in_agent:
            kept = [command for command in (*present, *added) if command not in gone]
            remover = self._approver(acceptance.removal_gate(slot.task, gone, kept))
        for action, commands in (("removed", gone), ("added", added)):
            self.commands += [
                CommandChange(action=action, task=slot.id, step=slot.number, command=command) for command in commands
            ]
        return acceptance.changed_fields(page, added=added, author=self.author, gone=gone, by=remover)

    def _approver(self, gate: Gate) -> str:
        answer = approvals.answered(self.project, gate)
        if answer and answer.verdict == "approved":
            return answer.by or ""
        self.unapproved.append(gate)
        self.notes.append(f"This needs a person's approval: {gate.question}")
        return ""

    def _settle_others(
        self, phase: str, others: list[Task], used: set[str], planned: set[str], pages: Mapping[str, Page]
    ) -> None:
        """Steps that the plan no longer has are dropped. Those added by other means move out of its way."""
        taken = used | {task.ref for task in others}
        spare = plan_steps.free_numbers(phase, max(used, key=step_key, default=None), taken)
        for task in others:
            changes: dict[str, object] = {}
            if task.id in planned and task.is_open:
                if task.id in self.queue.claims and not self.queue.claims[task.id].expired:
                    hint = f"Put it back in the plan, or run `stepwell release {task.id}` first."
                    raise Refused("claimed", f"The plan no longer has step {task.ref}, which someone holds.", hint)
                changes = {"status": "dropped", "reason": REMOVED}
                # Rewording a step must not be an agent's way round its halt.
                tasks.keep_obligations(self.actor, task, {"halt": None, "severity": None})
                if self.actor.in_agent and (gate := acceptance.drop_gate(self.project, task)):
                    self._approver(gate)
            if task.ref in used:
                changes["step"] = None if changes or task.status == "dropped" else next(spare)
            if changes:
                action = "dropped" if "status" in changes else "changed"
                self._put_task(task.path, pages[task.id].edited(changes), action)

    def _note_unlisted(self, phase: Phase, listed: set[str]) -> None:
        if phase.number in listed or phase.closed:
            return
        if _mark(task_files.read_page(self.project.layout, phase.path)).get("file") == self.name:
            self.notes.append(
                f"Phase {phase.number} is not in the plan. To remove it, drop its steps and delete its file."
            )

    def _require_order(self, slots: list[Slot]) -> None:
        queue = Queue(
            list(self.tasks.values()), phases=[], problems=[], claims={}, parked={}, done_elsewhere={}, worktree=""
        )
        lines = {slot.id: slot.step.line for slot in slots}
        if circle := queue.cycle_from([slot.id for slot in slots]):
            line = next((lines[each] for each in circle if each in lines and self.tasks[each].after), 1)
            message = f"steps wait for each other: {' -> '.join(self.tasks[each].ref for each in circle)}"
            raise BadFile(self.plan.path, line, message, "A step with no `after` waits for the step before it.")
        for slot in slots:
            task = self.tasks[slot.id]
            for other in (queue.by_id.get(each) for each in task.after or () if task.is_open):
                if other and other.is_open and other.step and step_key(other.step)[:2] > step_key(slot.number)[:2]:
                    message = f"step {task.ref} waits for {other.ref}, whose phase cannot begin before this one closes"
                    raise BadFile(self.plan.path, slot.step.line, message)

    def _takes(self, path: str, present: str, wanted: str, given_before: object) -> bool:
        """Whether the plan's text replaces the present one."""
        if _digest(present) == _digest(wanted):
            return False
        if self.force or not present.strip() or _digest(present) == given_before:
            return True
        if _digest(wanted) != (given_before or _digest("")):
            self.notes.append(f"{path} has text of its own, which stays. `--force` replaces it with the plan's.")
        return False

    def _put_task(self, path: str, text: str, action: str) -> None:
        task = task_files.task_of(Page(text, path))
        self.tasks[task.id] = task
        self._put(path, text, action, f"{f'step {task.step}' if task.step else f'task {task.id}'}: {task.title}")

    def _put(self, path: str, text: str, action: str, what: str) -> None:
        self.texts[path] = text
        self.changes.append(Change(action=action, what=what, path=path))


def _mark(page: Page) -> dict[str, Any]:
    mark = page.fields.get("plan")
    return mark if isinstance(mark, dict) else {}


def _terms(text: PhaseText) -> str:
    goal = COMMENT.sub(_kept_if_open, markdown.nested(text.goal))
    return "\n".join([goal, *(f"- {criterion.text}" for criterion in text.criteria)])


def _digest(text: str) -> str:
    return "t" + approvals.digest(one_line(text))[:11]


def _kept_if_open(comment: re.Match[str]) -> str:
    """A goal may mention `<!--`, and the text after it still counts."""
    return "" if comment[0].endswith("-->") else comment[0]
