"""Reads control-workflow's phases from the plan's table, each phase's README.md and its steps.md."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from stepwell.exchange.incoming import IncomingPhase, IncomingTask, SourceData
from stepwell.exchange.readers.checklist import Item, read_checklist
from stepwell.exchange.readers.control_records import label, without_title
from stepwell.exchange.readers.source import Source
from stepwell.model.task import is_step, number_key, step_key
from stepwell.model.text import slug
from stepwell.store.records import markdown

_NUMBER = r"0*([0-9]{1,9}[a-z]?)\b"
_DASH = r"[-\u2014\u2013: ]*"
_STEP = re.compile(rf"[*`]*([0-9]+[a-z]?\.[\w.]*\w)[*`.]*(?:$|(?=[ :]){_DASH})(.*)")
_HALT = re.compile(rf"\*\*\[HALT\]:? ?([^*]*)\*\*{_DASH}|\[HALT\]:? ?((?:[a-z]+_\w+)?){_DASH}")
_ROW = re.compile(rf"^\|[ *]*{_NUMBER}[ *]*\|([^|\n]+)\|(.*)", re.M)
# As a bullet it would count as a deferred item, and become a task.
_PLACEHOLDER = re.compile(r"^[-*] [_*]*(\((?:filled in|none|to be)[^)>\n]*\))[_*]*$", re.M | re.I)


@dataclass
class _Draft:
    number: str
    title: str = ""
    outcome: str = ""  # from the plan's table
    texts: list[str] = field(default_factory=list)
    steps: list[IncomingTask] = field(default_factory=list)


class Plan:
    def __init__(self) -> None:
        self.drafts: dict[tuple[str, str], _Draft] = {}  # by number and folder: numbers restart after a reinstall
        self.rows: dict[str, _Draft] = {}
        self.cursor = self.last_tag = ""
        self.is_complete = False

    def note_cursor(self, state: str) -> None:
        phase = label(state, "Current phase")
        cursor = re.match(rf"[`*]*(?:phase[- ])?{_NUMBER}", phase, re.I)
        self.cursor = cursor[1].lower() if cursor else ""
        self.last_tag = label(state, "Last phase tag").partition(" ")[0].strip("`")
        self.is_complete = not cursor and bool(re.search(r"complete|\ball\b.*\bclosed", phase))

    def add_table(self, source: Source) -> None:
        for number, name, cells in _ROW.findall(source.text):
            outcome = cells.strip("| ").rpartition("|")[2].strip()
            self.rows.setdefault(number, _Draft(number, name.strip(" *`"), outcome))

    def add_readme(self, source: Source) -> None:
        draft = self._draft(source)
        named = re.match(rf"phase {_NUMBER}{_DASH}(.*)", read_checklist(source).title, re.I)
        draft.title = draft.title or (named[2] if named else "")
        draft.texts.insert(0, _PLACEHOLDER.sub(r"<!-- \1 -->", without_title(source.text)))

    def add_steps(self, source: Source) -> None:
        draft, checklist = self._draft(source), read_checklist(source)
        items = [item for item in checklist.items if not _is_detail(item)]
        steps = [_step(item) for item in items]
        by_id = {step.id: step for step in steps if step.id}
        # What is left of the file once the steps' own lines and their details are taken out goes to the phase.
        lines: list[str | None] = list(source.text.split("\n"))
        for item in items:
            lines[item.line - 1 : item.last_line] = [None] * (item.last_line - item.line + 1)
        for section in markdown.sections(source.text):
            named = _STEP.match(section.title) if section.level == 3 else None
            if named and (step := by_id.get(named[1])):
                step.body = f"{step.body}\n\n## {named[2] or 'Detail'}\n\n{section.text.strip()}".strip()
                lines[section.start : section.end] = [None] * (section.end - section.start)
        rest = without_title("\n".join(line for line in lines if line is not None))
        if any(line.strip() and not line.startswith("#") for line in rest.split("\n")):
            draft.texts.append(f"## Notes on the steps\n\n{markdown.nested(rest)}")
        draft.steps += steps

    def finish(self, source_data: SourceData) -> None:
        drafts = list(self.drafts.values())
        filled = {draft.number for draft in drafts}
        drafts += [row for number, row in self.rows.items() if number not in filled]
        # Of two phases with one number, the one that is still under way keeps it.
        drafts.sort(key=lambda draft: (number_key(draft.number), draft.title not in self._planned_title(draft)))
        steps: list[IncomingTask] = []
        for draft in drafts:
            row = self.rows.get(draft.number, draft)
            body = "\n\n".join(draft.texts)
            if row.outcome and not markdown.text_under(body, "Goal"):
                body = f"{markdown.compose({'Goal': row.outcome})}\n{body}"
            phase = IncomingPhase(number=draft.number, title=draft.title or row.title, body=body, steps=draft.steps)
            phase.closed = self._is_closed(phase)
            _number(draft)
            source_data.phases.append(phase)
            steps += draft.steps
        source_data.tasks[:0] = steps

    def _planned_title(self, draft: _Draft) -> str:
        return self.rows.get(draft.number, draft).title

    def _is_closed(self, phase: IncomingPhase) -> bool:
        """The last tag proves only its own phase: after a reinstall it can be from a higher one than the cursor."""
        if self.is_complete or self.last_tag == f"phase-{phase.number}-{slug(phase.title)}-closed":
            return True
        return bool(self.cursor) and number_key(phase.number) < number_key(self.cursor)

    def _draft(self, source: Source) -> _Draft:
        checklist, folder = read_checklist(source), folder_of(source)
        first_step = checklist.items[0].text if checklist.items else ""
        named = folder or re.search(rf"phase {_NUMBER}", checklist.title, re.I) or re.match(_NUMBER, first_step)
        if not named:
            raise source.error("", "names no phase: its title must be like `# Phase 2 Steps`")
        number, name = named[1].lower(), folder[2] if folder else ""
        return self.drafts.setdefault((number, name), _Draft(number, name))


def folder_of(source: Source) -> re.Match[str] | None:
    """The number and name in `phase-2-storage/`."""
    return re.fullmatch(rf"phase-{_NUMBER}-?(.*)", source.at("..").name)


def _is_detail(item: Item) -> bool:
    """A checklist within one step's details."""
    return bool(item.headings) and item.headings[0].lower().startswith("step detail") and not _STEP.match(item.text)


def _step(item: Item) -> IncomingTask:
    parts = _STEP.match(item.text)
    step_id, text = (parts[1], parts[2]) if parts else ("", item.text)
    # Elsewhere in the line, the marker is only being talked about.
    halt = _HALT.match(text) or (re.search(r"\*\*\[HALT\]:? ?([^*]*)\*\*", text))
    title = text[halt.end() :] if halt and not halt.start() else text
    reason = next(filter(None, halt.groups()), title or "no reason given").strip() if halt else None
    task = item.as_task(step_id, title or reason or "")
    if reason:
        task.fields["halt"] = reason
    return task


def _number(draft: _Draft) -> None:
    """Give each step a number that keeps the file's order, where its id is a word, a sub-phase's, or missing."""
    ids = [step.id.lower() for step in draft.steps]
    own = {each for each in ids if is_step(each) and each.partition(".")[0] == draft.number}
    position, letter = 0, ""
    for step, step_id in zip(draft.steps, ids, strict=True):
        if step_id in own:
            _, _, position, letter = step_key(step_id)
        elif f"{draft.number}.{position + 1}" in own and letter < "z":
            letter = chr(ord(letter) + 1) if letter else "a"
        else:
            position, letter = position + 1, ""
        step.fields["step"] = f"{draft.number}.{position}{letter}"
        step.renumbered = bool(step_id) and step_id not in own
