"""Reads control-workflow's STATE.md, issues and ADRs: a title, bold labels, and sections."""

from __future__ import annotations

import re

from stepwell.exchange.incoming import IncomingDecision, IncomingNotes, IncomingTask
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.checklist import read_checklist
from stepwell.exchange.readers.source import Source
from stepwell.planning import decision_files
from stepwell.store.records import markdown

_NOTED = ("open blockers", "in-flight work", "attempts that")
_NONE = re.compile(r"[-*_( ]*none\b[^\n]*", re.I)


def label(text: str, name: str) -> str:
    """The value in `**Name:** value`."""
    found = re.search(rf"^(?:[-*] )?\*\*{name}(?::\*\*|\*\*:)(.*)", text, re.M | re.I)
    return found[1].strip() if found else ""


def is_unfilled(state: str) -> bool:
    """Filled files mention the placeholders in prose, so only these two values count."""
    return label(state, "Current phase").startswith(("not-yet-defined", "<")) and not re.search(
        r"[0-9]{4}", label(state, "Last updated")
    )


def without_title(text: str) -> str:
    return re.sub(r"^# .*\n?", "", text, count=1, flags=re.M).strip()


def notes_of(source: Source) -> IncomingNotes:
    text = source.text
    sections = [section for section in markdown.sections(text) if section.level == 2]
    summary = [_unruled(without_title("\n".join(text.split("\n")[: sections[0].start if sections else None])))]
    next_action = notes = ""
    also: list[str] = []
    for section in sections:
        said = _unruled(section.text)
        if section.name.startswith("next action"):
            next_action = said
        elif section.name.startswith("notes for next"):
            notes = said
        else:
            is_noted = section.name.startswith(_NOTED) and not _NONE.fullmatch(said)
            (also if is_noted else summary).append(f"### {section.title}\n\n{said}")
    return IncomingNotes(
        summary="\n\n".join(summary).strip(), next_action=next_action, notes="\n\n".join([notes, *also]).strip()
    )


def issue_of(source: Source) -> IncomingTask:
    issue_id, _, named = read_checklist(source).title.partition(" ")
    words = re.sub(r"^issue-(?:[0-9]{4}-[0-9]{2}-[0-9]{2}-)?", "", issue_id, flags=re.I).replace("-", " ")
    title = named.lstrip("-\u2014\u2013: ") or words.rstrip(":").capitalize()
    task = IncomingTask(id=issue_id.rstrip(":"), title=title, body=without_title(source.text))
    is_resolved = source.at("..").name == "RESOLVED"
    entries.set_status(task, "resolved" if is_resolved else _first_word(label(source.text, "Status")))
    task.fields["severity"] = _first_word(label(source.text, "Severity")) or "major"
    return task


def decision_of(source: Source) -> IncomingDecision:
    heading = re.match(r"\D*([0-9]{1,9})[-\u2014\u2013:. ]*(.*)", read_checklist(source).title)
    assert heading
    said = label(source.text, "Status") or markdown.text_under(source.text, "Status")
    status, successor = _first_word(said), re.search(r"superseded by\D{0,20}([0-9]{1,9})", said, re.I)
    return IncomingDecision(
        number=int(heading[1]),
        title=heading[2] or source.name.removesuffix(".md"),
        status=status if status in decision_files.STATUSES else "proposed",
        body=without_title(source.text),
        date=label(source.text, "Date") or None,
        superseded_by=int(successor[1]) if successor and status == "superseded" else None,
    )


def _first_word(text: str) -> str:
    word = re.search(r"[a-z]+(?:[-_][a-z]+)*", text.lower().replace("in progress", "in-progress"))
    return word[0] if word else ""


def _unruled(text: str) -> str:
    return text.strip().removesuffix("---").strip()
