"""Reads the `.control/` folder of the control-workflow tool, or any part of it down to one file."""

from __future__ import annotations

import os
import re

from stepwell.exchange.incoming import SourceData
from stepwell.exchange.readers import control_config, control_phases, control_records
from stepwell.exchange.readers.checklist import read_checklist
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import Refused
from stepwell.system import files

_SIGNS = ("progress/STATE.md", "architecture/phase-plan.md", "architecture/decisions", "issues/OPEN", "issues/RESOLVED")
_FRAMEWORK = re.compile(
    r"(?:templates|snapshots|runbooks|hooks|githooks)/|PROJECT_PROTOCOL\.md|VERSION|progress/next\.md"
)
_TITLES = {
    "state": r"project state\b",
    "plan": r"phase plan\b",
    "steps": r"phase \S+ .*\bsteps$|phase \S+\W+steps\b|steps\W+(?:for )?phase \S",
    "phase": r"phase (?:[0-9]|<)",
    "issue": r"issue-\S",
    "decision": r"adr[- ]?[0-9<]|[0-9]{4} ?[\u2014\u2013:.] |[0-9]{4} - ",
}
_PLACEHOLDER = re.compile(r"<(?:N|NNNN|YYYY-MM-DD)>")


def recognises(source: Source) -> bool:
    if not source.is_folder:
        return _kind(source) is not None and not _is_only_named_like_a_phase(source)
    if source.name == ".control" or any(os.path.exists(source.at(sign).path) for sign in _SIGNS):
        return True
    folders = [each for each in (source, source.at("phases")) if each.is_folder]
    return any(
        re.match(r"phase-[0-9]|steps\.md$|ISSUE-|[0-9]{4}-.*\.md$", name) and _holds_records(folder.at(name))
        for folder in folders
        for name in files.names_in(folder.path)
    )


def read(source: Source) -> SourceData:
    source_data, plan = SourceData(name="control"), control_phases.Plan()
    for path in source.files_below() if source.is_folder else ["."]:
        file = source.at(path)
        is_readable = not source.is_folder or (path.endswith(".md") or file.name.startswith("config.sh"))
        if _FRAMEWORK.match(path) or not is_readable:
            source_data.left_out.append((file.path, "Control's own file, or not one of its records"))
        elif file.name.lower() == "spec.md":
            source_data.spec = file.text
        elif (kind := _kind(file)) == "template":
            if not source.is_folder:
                raise Refused(
                    "template",
                    f"{file.path} is a template that was never filled in.",
                    "Fill it in first, or import the folder that holds it.",
                )
            source_data.left_out.append((file.path, "a template that was never filled in"))
        elif kind == "config":
            control_config.read(file, source_data)
        elif kind == "state":
            plan.note_cursor(file.text)
            source_data.notes = control_records.notes_of(file)
        elif kind == "issue":
            source_data.tasks.append(control_records.issue_of(file))
        elif kind == "decision":
            source_data.decisions.append(control_records.decision_of(file))
        elif kind == "steps":
            plan.add_steps(file)
        elif kind == "phase":
            plan.add_readme(file)
        elif kind == "plan" or source.is_folder:
            if kind:
                plan.add_table(file)
            source_data.prose.append(f"<!-- {path if source.is_folder else file.name} -->\n{file.text}")
        else:
            raise file.error("", "is none of Control's records")
    plan.finish(source_data)
    return source_data


def _is_only_named_like_a_phase(source: Source) -> bool:
    """Anybody's checklist may be headed `Phase 2`. Read as a phase's README, it would give no task."""
    checklist = read_checklist(source)
    has_criteria = any("criteria" in heading.lower() for heading in checklist.headings)
    is_loose = not (has_criteria or control_phases.folder_of(source))
    return _kind(source) == "phase" and bool(checklist.items) and is_loose


def _holds_records(source: Source) -> bool:
    return any(os.path.exists(source.at(name).path) for name in ("steps.md", "README.md")) or recognises(source)


def _kind(source: Source) -> str | None:
    if re.search(r"^(?:export )?CONTROL_\w+=", source.text, re.M) and not source.name.endswith(".md"):
        return "config"
    title = read_checklist(source).title
    kind = next((kind for kind, pattern in _TITLES.items() if re.match(pattern, title, re.I)), None)
    if kind and (_PLACEHOLDER.search(title) or (kind == "state" and control_records.is_unfilled(source.text))):
        return "template"
    if control_phases.folder_of(source) and source.name in ("steps.md", "README.md"):
        return "steps" if source.name == "steps.md" else "phase"
    return "steps" if source.name.endswith("steps.md") and read_checklist(source).items else kind
