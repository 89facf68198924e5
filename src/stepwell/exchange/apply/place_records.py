"""Imports what is neither task nor phase: decisions, the spec, settings, notes and other text."""

from __future__ import annotations

import os
from itertools import count
from typing import Any

import tomlkit

from stepwell.exchange.apply.draft import Draft
from stepwell.exchange.apply.identity import digest
from stepwell.exchange.incoming import IncomingNotes, SourceData
from stepwell.model.actor import Actor
from stepwell.model.config import Config
from stepwell.model.errors import BadFile
from stepwell.model.text import one_line, slug
from stepwell.planning import decision_files
from stepwell.planning.spec_files import SPEC
from stepwell.store.layout import CONFIG, JOURNAL, RECORDS
from stepwell.store.records import journal
from stepwell.store.records.config_parser import parse_config
from stepwell.store.records.journal import Handoff
from stepwell.system import clock, files

KEPT = f"{RECORDS}/imported"


def place_decisions(draft: Draft, source_data: SourceData) -> None:
    if not source_data.decisions:
        return
    layout = draft.project.layout
    present, problems = decision_files.load_decisions(layout)
    for problem in problems:
        raise BadFile(problem.path, problem.line, problem.message, "Fix it first: it may be one of these decisions.")
    by_title = {(each.title, each.number): each for each in present}
    by_text = {each.digest: each for each in present}
    taken = {each.number for each in present}
    spare = count(max([*taken, *(each.number for each in source_data.decisions)]) + 1)
    numbers, new = {}, []
    for each in source_data.decisions:
        here = by_title.get((one_line(each.title), each.number)) or by_text.get(
            decision_files.digest_of(each.title, each.body)
        )
        number = here.number if here else next(spare) if each.number in taken else each.number
        numbers[each.number] = number
        taken.add(number)
        if here:
            draft.found("decision", here.path)
        else:
            new.append((number, each))
    for number, each in new:
        fields: dict[str, Any] = {"title": one_line(each.title), "status": each.status, "date": each.date}
        if each.status == "superseded" and each.superseded_by in numbers:
            fields["superseded_by"] = numbers[each.superseded_by]
        elif each.status == "superseded":
            fields["status"] = "deprecated"
            draft.report.remarks.append(f"ADR {number} is deprecated here: what supersedes it is not in the source.")
        if each.status in ("accepted", "superseded"):
            fields["accepted"] = decision_files.acceptance(each.title, each.body, at=draft.at, by=draft.author)
        if number != each.number:
            draft.report.renamed.append({"from": f"ADR {each.number}", "to": f"ADR {number}"})
        draft.add("decision", *decision_files.new_decision_text(number, fields, each.body))


def place_spec(draft: Draft, source_data: SourceData) -> None:
    if not source_data.spec.strip():
        return
    present = draft.read(SPEC)
    if not (present or "").strip():
        draft.add("spec", SPEC, source_data.spec)
    elif one_line(present or "") == one_line(source_data.spec):
        draft.found("spec", SPEC)
    else:
        source_data.prose.append(source_data.spec)
        draft.report.remarks.append(f"{SPEC} has other text, which stays. The source's spec is in {KEPT}/.")


def place_settings(draft: Draft, source_data: SourceData, actor: Actor, *, during_task: bool) -> None:
    """A key that the project has set stays as it is."""
    if not source_data.settings:
        return
    old = draft.read(CONFIG) or ""
    document, changed = tomlkit.parse(files.normalised(old)), []
    for (table, key), value in source_data.settings.items():
        name = f"{table}.{key}"
        if value == document.get(table, {}).get(key, getattr(getattr(Config, table), key)):
            draft.report.present["setting"] += 1
        elif key in document.get(table, {}):
            draft.report.left_out.append((name, f"{CONFIG} has its own value"))
        elif during_task and actor.in_agent:
            draft.report.left_out.append((name, "an agent may not change settings during a task"))
        else:
            document.setdefault(table, tomlkit.table())[key] = value
            changed.append(name)
    if changed:
        text = tomlkit.dumps(document).replace("\n", files.line_end(old))
        parse_config(text)
        draft.add("setting", CONFIG, text)
        draft.report.added["setting"] += len(changed) - 1
        draft.report.remarks.append(f"Set in {CONFIG}: {', '.join(changed)}.")


def place_prose(draft: Draft, source_data: SourceData, source: str) -> None:
    """One file for each text, named by its content."""
    text = "\n\n".join(filter(None, map(str.strip, source_data.prose)))
    if not text:
        return
    ending = f"-{digest(text)[1:9]}.md"
    names = [
        *files.names_in(draft.project.layout.at(KEPT)),
        *(os.path.basename(path) for path in draft.texts if path.startswith(KEPT)),
    ]
    if name := next((name for name in names if name.endswith(ending)), None):
        draft.found("text", f"{KEPT}/{name}")
    else:
        path = f"{KEPT}/{slug(source[-60:], 60) or source_data.format}{ending}"
        # No command reads it, so it is not held to a record's size.
        draft.add("text", path, "")
        draft.texts[path] = f"{text}\n"


def place_notes(
    draft: Draft, notes: IncomingNotes, names: dict[str, str], before: IncomingNotes, about: str | None
) -> None:
    """As a handoff whose name ends in a digest of the notes. What they do not say stays as it was `before`.

    Their next action lapses when the task that it is `about` closes.
    """
    mark = digest(repr(notes))[1:9]
    entries = journal.handoff_names(draft.project.layout)
    if name := next((name for name in entries if name.endswith(f"-{mark}")), None):
        draft.found("handoff", f"{JOURNAL}/{name}")
        return
    before.next_action, before.notes = notes.next_action or before.next_action, notes.notes or before.notes
    status, flight = draft.project.git.status(), notes.in_flight
    handoff = Handoff(
        name=f"{clock.name_stamp()}-{mark}",
        author=draft.author,
        at=draft.at,
        branch=status.branch,
        commit=status.head and status.head[:12],
        summary=notes.summary,
        next_action=before.next_action,
        notes=before.notes,
        next_task=about,
        in_flight=[{**flight, "id": names[flight["id"].lower()]}] if flight else [],
    )
    draft.add("handoff", handoff.path, journal.handoff_text(handoff))
