"""The one brief for a task, whichever way the agent came by it: `start`, `x`, `r`, `/work-next`, MCP or `run`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from stepwell.core import notes
from stepwell.model.errors import BadFile, Problem
from stepwell.model.flow import Flow
from stepwell.model.note import AGENT, NOTE, SENT_BACK, Note, open_questions
from stepwell.model.record import Record
from stepwell.model.task import Task
from stepwell.model.text import clip, one_line
from stepwell.planning.decision_files import Decision, load_decisions
from stepwell.planning.spec_rules import rules_in
from stepwell.status import note_text
from stepwell.status.brief_parts import Part, fit
from stepwell.status.workflow_text import stage_instructions, stage_line, stage_rules
from stepwell.store.layout import AMENDMENTS, DECISIONS, LEARNINGS, PHASES, SPEC, Layout
from stepwell.store.project import Project
from stepwell.store.records import phase_files, task_files, task_notes
from stepwell.store.records.task_notes import ACTIVE_CONTEXT, CONTEXT, PLAN
from stepwell.store.state import flow_runs, sent_back, verdicts
from stepwell.system import files

LIMIT = 4000
_UNATTENDED_TEXT, _FAILURE = 20_000, 8_000  # nobody helps an unattended agent to find the rest
_LESSONS = 8
CLOSE_IT = 'Do the task, then run `stepwell done -m "subject"`: it runs the checks and makes the commit.'
_AFTER_STAGES = 'Work through the stages, and stop at a gate. In the last, run `stepwell done -m "subject"`.'
IF_STUCK = (
    'If you need the person\'s answer, run `stepwell ask "question"` and stop. '
    'If you cannot finish, run `stepwell block --reason "why"`.'
)
KEEP_LESSONS = 'Keep what later tasks must know with `stepwell note --learning "lesson"`.'


class Occasion(Record):
    """What differs between the ways in."""

    heading: str  # such as `Started task`
    finish: str = ""  # by default, how an agent with a person at hand finishes
    prefix: str = ""
    checkout: Layout | None = None  # under `run`: the person's, whose notes need not be committed
    failure: str = ""  # under `run`: what became of the attempt before


def task_brief(project: Project, task: Task, occasion: Occasion) -> str:
    layout, unattended = project.layout, occasion.checkout is not None
    places = [occasion.checkout, layout] if occasion.checkout else notes.places_of(project, task.id)
    written, problems = notes.read(task.id, *places)
    by_id = {note.id: note for note in (*sent_back.notes(project, task.id), *written)}
    written = [by_id[key] for key in sorted(by_id)]
    folder, flow = task_notes.read_notes(layout, task.id), flow_runs.read_flow(project, task.id)
    body = files.normalised(task_files.read_page(layout, task.path).body).strip()
    listing = f"`stepwell note --list {task.id}`"
    agents = [note_text.describe_note(each) for each in reversed(written) if each.kind == NOTE and not each.is_persons]
    parts = [
        Part(text=clip(occasion.failure, _FAILURE), counts=False),
        Part(text="\n".join(_sent_back(project, task, written, flow)), cap=900, rest=listing),
        Part(text="\n".join(map(note_text.describe_unanswered, open_questions(written))), cap=400, rest=listing),
        Part(text="\n".join(note_text.persons_notes(written)), cap=700, rest=listing),
        *_task(task, body, occasion.heading, unattended),
        _spec(layout, problems),
        _goal(layout, task, problems),
        _amendments(layout, problems),
        _decisions(layout, f"{task.title} {' '.join(task.tags)} {body[:5000]}", problems),
        *_folder(folder, unattended),
        Part(text="\n".join(agents), cap=400, rest=listing, grows=False),
        _lessons(places),
    ]
    unreadable = "\n".join(f"Unreadable: {each}" for each in problems)
    parts += [
        Part(text=unreadable, cap=300, rest="`stepwell validate`", grows=False),
        *(_stage(flow) if flow else ()),
        Part(text="" if unattended else f"What you write in {folder.folder}/{ACTIVE_CONTEXT} comes back on resume."),
        Part(text=occasion.finish or f"{_AFTER_STAGES if flow else CLOSE_IT} {IF_STUCK} {KEEP_LESSONS}"),
    ]
    return occasion.prefix + fit(parts, LIMIT - len(occasion.prefix))


def _task(task: Task, body: str, heading: str, unattended: bool) -> list[Part]:
    commands = "\n".join(f"- `{each}`" for each in task.acceptance_commands)
    return [
        Part(text=f"{heading} {task.ref}: {task.title}\nFile: {task.path}"),
        _long_text("", f"Begin with: `{task.command}`" if task.command else "", 520, task.path, unattended),
        _long_text("", body, 1200, task.path, unattended),
        Part(label="Acceptance commands, which must pass:", text=commands),
    ]


def _folder(folder: task_notes.Notes, unattended: bool) -> list[Part]:
    context, plan, working = (f"{folder.folder}/{name}" for name in (CONTEXT, PLAN, ACTIVE_CONTEXT))
    whole_plan = _long_text(f"The plan ({plan}):", folder.plan, 0, plan, unattended)
    return [
        Part(label=f"Your working notes ({working}):", text=folder.active_context, cap=600, rest=working),
        _long_text(f"The planner's context ({context}):", folder.context, 600, context, unattended),
        whole_plan if unattended else Part(text=folder.plan and f"The plan is in {plan}."),
    ]


def _long_text(label: str, text: str, cap: int, path: str, unattended: bool) -> Part:
    return Part(label=label, text=text, cap=_UNATTENDED_TEXT if unattended else cap, rest=path, counts=not unattended)


def _sent_back(project: Project, task: Task, written: list[Note], flow: Flow | None) -> Iterator[str]:
    """The last reason, and the person's last if a reviewer's came after it."""
    reasons = [each for each in written if each.kind == SENT_BACK]
    persons = [each for each in reasons[:-1] if each.is_persons and not reasons[-1].is_persons]
    reviews = verdicts.of_task(project, task.id)[-1:] if reasons else []
    for note in (*reasons[-1:], *persons[-1:]):
        is_settled = note_text.is_settled(note, flow.plan_approved_at if flow else "")
        is_settled |= note.writer == AGENT and any(each.approves and each.at > note.at for each in reviews)
        yield ("Since revised and approved. " if is_settled else "") + note_text.describe_note(note)


def _spec(layout: Layout, problems: list[Problem]) -> Part:
    try:
        spec = files.read_if_present(layout.at(SPEC), SPEC)
    except BadFile as error:
        problems.append(error.problem)
        spec = None
    if rules := rules_in(files.normalised(spec or "")):
        return Part(label=f"Rules of the spec ({SPEC}):", text=rules, cap=1000, rest=SPEC)
    return Part(text=f"The spec is in {SPEC}." if spec else "")


def _goal(layout: Layout, task: Task, problems: list[Problem]) -> Part:
    names = files.names_in(layout.at(PHASES)) if task.phase else []
    for name in names:
        if name.endswith(".md") and name.removesuffix(".md").partition("-")[0].lower().lstrip("0") == (
            task.phase or ""
        ).lstrip("0"):
            path = f"{PHASES}/{name}"
            try:
                goal = one_line(phase_files.text_of(task_files.read_page(layout, path)).goal)
            except BadFile as error:
                problems.append(error.problem)
                break
            return Part(text=goal and f"Goal of phase {task.phase}: {goal}", cap=350, rest=path, grows=False)
    return Part(text="")


def _amendments(layout: Layout, problems: list[Problem]) -> Part:
    if not files.names_in(layout.at(AMENDMENTS)):
        return Part(text="")
    from stepwell.planning.spec_files import load_amendments  # it imports the Markdown parser

    amendments, unreadable = load_amendments(layout)
    problems += unreadable
    rows = "\n".join(f"- {clip(each.title, 150)}" for each in reversed(amendments))
    label = f"Amendments, which override the spec, newest first ({AMENDMENTS}/):"
    return Part(label=label, text=rows, cap=450, rest=f"{AMENDMENTS}/", grows=False)


def _decisions(layout: Layout, subject: str, problems: list[Problem]) -> Part:
    decisions, unreadable = load_decisions(layout)
    problems += unreadable
    accepted = _nearest_first([each for each in decisions if each.status == "accepted"], subject)
    rows = "\n".join(f"- {each.ref} {clip(each.title, 150)}" for each in accepted)
    return Part(label=f"Accepted decisions ({DECISIONS}/):", text=rows, cap=600, rest=f"{DECISIONS}/", grows=False)


def _nearest_first(decisions: list[Decision], subject: str) -> list[Decision]:
    """Few of many fit. Those whose titles share rare words with the task come first, and then the newest."""

    def words(text: str) -> set[str]:
        return {word.removesuffix("s") for word in re.findall(r"\w{4,}", text.lower())}

    wanted = words(subject)
    shared = {each.path: words(each.title) & wanted for each in decisions}
    uses = Counter(word for each in shared.values() for word in each)
    return sorted(decisions, key=lambda each: (-sum(1 / uses[word] for word in shared[each.path]), -each.number))


def _lessons(places: list[Layout]) -> Part:
    lessons, total = notes.recent_lessons(_LESSONS, *places)
    rows = "\n".join(f"- {clip(one_line(each.text), 300)}" for each in lessons)
    has_more = total > len(lessons) or "\u2026" in rows
    return Part(
        label="Lessons from earlier work:", text=rows, cap=700, rest=f"{LEARNINGS}/", grows=False, has_more=has_more
    )


def _stage(flow: Flow) -> list[Part]:
    status = "`stepwell flow status`"
    return [
        Part(text=stage_line(flow)),
        Part(text=stage_instructions(flow), cap=700, rest=status),
        Part(text=stage_rules(flow)),
    ]
