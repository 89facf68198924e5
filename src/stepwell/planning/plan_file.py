"""Reading a plan: one Markdown file that holds the spec, the phases and their steps."""

from __future__ import annotations

import re

from stepwell.model.errors import BadFile
from stepwell.model.phase import PhaseText
from stepwell.model.record import Record
from stepwell.model.task import is_number, is_step
from stepwell.model.text import one_line
from stepwell.planning.plan_checks import LABEL, StepChecks, checks_under
from stepwell.store.records import markdown, phase_files
from stepwell.store.records.markdown import Item, Section
from stepwell.store.records.task_fields import FIELDS
from stepwell.system import files

MAX_STEPS = 2000
STEP_KEYS = tuple(key for key, field in FIELDS.items() if field.in_plans)

_DASH = r"(?:[:.)\u2014\u2013-]+\s*)"
_PHASE = re.compile(rf"phase\s+(?P<number>\d+[a-z]?)(?![\w]|\.\d)[*_]*\s*{_DASH}?(?P<title>.*)", re.I)
_STEPS = re.compile(r"(?:steps|tasks)\b")
_STEP_NUMBER = re.compile(rf"\**(?:step )?(?P<number>\d+[a-z]?\.\d+[a-z]?)\**(?=[\s:.]|$)(?!\.\d)\s*{_DASH}?", re.I)
_HALT = re.compile(r"\s*(?:\*\*\[HALT\](?P<bold>[^*]*)\*\*|\[HALT(?:[: ](?P<inside>[^\]]*))?\])\s*", re.I)
_SETTING = re.compile(rf"[*_]*(?P<key>{'|'.join(STEP_KEYS)})[*_]*:[*_]*\s*(?P<value>.*)", re.I)
_SHAPE = "`stepwell plan apply --help` shows the format."


class PlannedStep(Record):
    title: str
    number: str | None  # as the plan gives it
    body: str
    settings: dict[str, object]  # frontmatter keys; `after` holds what the plan wrote
    checks: StepChecks
    ticked: bool
    line: int


class PlannedPhase(Record):
    number: str
    title: str
    text: PhaseText
    steps: list[PlannedStep]
    line: int


class Plan(Record):
    path: str
    spec: str
    phases: list[PlannedPhase]


def parse_plan(text: str, path: str, halt_conditions: list[str]) -> Plan:
    text = files.normalised(text).replace("\r", "\n")
    if line := markdown.conflict_line(text):
        raise BadFile(path, line, "has an unresolved merge conflict")
    lines = text.split("\n")
    phases: dict[str, PlannedPhase] = {}
    spec: list[str] = []
    end = 0
    for section in markdown.sections(text):
        heading = _PHASE.fullmatch(one_line(section.title).strip("*_"))
        if heading and section.start < end:
            if heading["number"].lower() == list(phases)[-1]:
                continue
            raise BadFile(path, section.start + 1, "a phase stands inside another", "Give their headings one level.")
        if heading:
            phase = _Reader(path, halt_conditions).phase(section, heading["number"].lower(), heading["title"])
            if phase.number in phases:
                message = f"phase {phase.number} is on line {phases[phase.number].line} too"
                raise BadFile(path, phase.line, message)
            phases[phase.number] = phase
            spec += lines[end : section.start]
            end = section.end
        elif section.start >= end and _STEPS.fullmatch(section.name) and markdown.items(section.text):
            hint = "Put them under a heading like `## Phase 1: Title`, one level below it."
            raise BadFile(path, section.start + 1, "these steps are in no phase", hint)
    if not phases:
        raise BadFile(path, 1, "has no heading like `## Phase 1: Title`", _SHAPE)
    if sum(len(phase.steps) for phase in phases.values()) > MAX_STEPS:
        raise BadFile(path, 1, f"has more than the limit of {MAX_STEPS:,} steps", "Split it into several plans.")
    return Plan(path=path, spec="\n".join([*spec, *lines[end:]]).strip(), phases=list(phases.values()))


class _Reader:
    def __init__(self, path: str, halt_conditions: list[str]) -> None:
        self.path, self.halt_conditions = path, halt_conditions

    def phase(self, section: Section, number: str, title: str) -> PlannedPhase:
        if not (title.strip() and is_number(number)):
            raise BadFile(self.path, section.start + 1, f"phase {number} has no title", _SHAPE)
        parts = _parts(section.text)
        has_steps_heading = any(_STEPS.match(part.name) for part in parts)
        goal, steps, criteria, deferred = [], [], [], []
        for part in parts:
            start = section.text_start + part.text_start
            headings = [part.replace(start=part.start - part.text_start), *markdown.sections(part.text)]
            for heading in headings:
                if _STEP_NUMBER.match(heading.title):
                    line = start + heading.start + 1
                    raise BadFile(self.path, line, "a step must be a list item, not a heading", _SHAPE)
            if phase_files.CRITERIA_HEADING.match(part.name):
                criteria += phase_files.criteria_in(part.text)
            elif phase_files.DEFERRED_HEADING.match(part.name):
                deferred += phase_files.deferred_in(part.text)
            elif _STEPS.match(part.name) or not (part.title or has_steps_heading):
                found = markdown.items(part.text)
                steps += [self._step(item, number, start) for item in found]
                goal.append(_without(part.text, found))
            else:
                goal.append(part.text if part.name in ("", "goal") else f"### {part.title}\n{part.text}")
        prose = "\n\n".join(filter(None, (each.strip() for each in goal)))
        text = PhaseText(goal=prose, criteria=criteria, deferred=deferred)
        return PlannedPhase(number=number, title=title.strip(" *_"), text=text, steps=steps, line=section.start + 1)

    def _step(self, item: Item, phase: str, offset: int) -> PlannedStep:
        line = offset + item.start + 1
        numbered = _STEP_NUMBER.match(item.text)
        number = numbered and numbered["number"].lower()
        if number and not (is_step(number) and number.startswith(f"{phase}.")):
            hint = f"Number it {phase}.N, or leave the number out. If it is part of the title, begin with a word."
            raise BadFile(self.path, line, f"step {number} stands in phase {phase}", hint)
        title, halt = self._halt(item.text[numbered.end() if numbered else 0 :])
        if not title:
            raise BadFile(self.path, line, "this step has no title")
        settings: dict[str, object] = {"halt": halt} if halt else {}
        found = [(each, match) for each in markdown.items(item.rest) if (match := _SETTING.fullmatch(each.text))]
        for _, match in found:
            settings[match["key"].lower()] = self._value(match["key"].lower(), match["value"].strip(), line)
        checks = checks_under(item.rest)
        if LABEL.match(title) and "`" in title:  # meant for the step above, and not indented
            checks = checks.replace(unclear=[*checks.unclear, title])
        body = _without(item.rest, [*(each for each, _ in found if not each.rest), *checks.taken])
        return PlannedStep(
            title=title,
            number=number,
            body=body,
            settings=settings,
            checks=checks,
            ticked=item.ticked,
            line=line,
        )

    def _halt(self, text: str) -> tuple[str, str | None]:
        """The title without its marker, and the reason."""
        marker = _HALT.search(text)
        if not marker:
            return text, None
        before = text[: marker.start()].rstrip(" :\u2014\u2013-")
        after = re.sub(rf"^{_DASH}", "", text[marker.end() :])
        if reason := (marker["bold"] or marker["inside"] or "").strip():
            return one_line(f"{before} {after}"), reason
        if before:
            return before, after or before
        word = re.match(rf"(\w+)\s*{_DASH}?", after)
        if word and word[1] in self.halt_conditions:
            return after[word.end() :] or word[1], word[1]
        return after, after

    def _value(self, key: str, value: str, line: int) -> object:
        word = value.strip("`").lower()
        if key == "after":
            return [] if word in ("none", "nothing", "[]") else [value]
        choices = ("yes", "true", "no", "false") if key == "restart" else FIELDS[key].choices
        if not value or (choices and word not in choices):
            wanted = f"one of {', '.join(choices)}" if choices else "given a value"
            raise BadFile(self.path, line, f"this step's `{key}` must be {wanted}")
        if key == "restart":
            return word in ("yes", "true")
        return word if choices or key == "workflow" else re.sub(r"^`([^`]*)`$", r"\1", value)


def _parts(text: str) -> list[Section]:
    """What stands before the first heading, then each outermost section."""
    text = phase_files.labels_as_headings(text)
    found = markdown.sections(text)
    known = (_STEPS, phase_files.CRITERIA_HEADING, phase_files.DEFERRED_HEADING)
    starts: list[Section] = []
    for section in found:
        if not starts or section.start >= starts[-1].end or any(each.match(section.name) for each in known):
            starts.append(section)
    lines = text.split("\n")
    lead = Section(title="", level=0, text="", start=0, text_start=0, end=0)
    ends = [*(section.start for section in starts), len(lines)]
    return [
        section.replace(text="\n".join(lines[section.text_start : end]))
        for section, end in zip([lead, *starts], ends, strict=True)
    ]


def _without(text: str, taken: list[Item]) -> str:
    gone = {line for item in taken for line in range(item.start, item.end)}
    return "\n".join(line for number, line in enumerate(text.split("\n")) if number not in gone).strip()
