"""Finding sources, and telling their format by their content."""

from __future__ import annotations

import glob
import os
from shlex import quote
from types import ModuleType

from stepwell.exchange.incoming import SourceData
from stepwell.exchange.readers import (
    any_checklist,
    backlog,
    beads,
    control,
    github,
    kiro,
    mermaid,
    openspec,
    ralf,
    ralph,
    session_md,
    speckit,
    stepwell_json,
    taskmaster,
    workflow_state,
)
from stepwell.exchange.readers.source import Source, natural
from stepwell.model import github_issue
from stepwell.model.errors import Refused
from stepwell.store.layout import TASKS
from stepwell.system import files

# Each has `recognises(source)` and `read(source)`. The first that recognises a source reads it.
READERS: dict[str, ModuleType] = {
    github_issue.FORMAT: github,
    "beads": beads,
    "json": stepwell_json,
    "ralph": ralph,
    "workflow-state": workflow_state,
    "taskmaster": taskmaster,
    "mermaid": mermaid,
    "backlog": backlog,
    "ralf": ralf,
    "kiro": kiro,
    "session-md": session_md,
    "speckit": speckit,
    "control": control,
    "openspec": openspec,
    "checklist": any_checklist,
}
_FOLDER_FORMATS = ("backlog", "control")
# Where the tools keep their files, from a project's root.
_PLACES = (
    ".control",
    "session.md",
    "agents/session.md",
    *(f"{'*/' * depth}.autonomous/{inner}communications/queue.yaml" for depth in range(3) for inner in ("", "agents/")),
    ".claude/workflow-state.json",
    "specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "prd.json",
    "scripts/ralph/prd.json",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    ".beads/issues.jsonl",
    "backlog",
)
_OFFERED = 5


def read_path(path: str, wanted: str | None = None) -> list[SourceData]:
    """One result for a file or a tool's folder. Any other folder is searched in the places that the tools use."""
    if not os.path.exists(path):
        raise Refused("no-source", f"There is no file or folder {path}.", "Give the path of what you want to import.")
    source = Source(path)
    if not source.is_folder:
        return [_read(source, wanted or _format_of(source) or _only_by_name(source))]
    is_project = os.path.exists(source.at(".git").path) or source.at(".control").is_folder
    if not is_project and (name := _format_of(source)) and wanted in (None, name):
        return [_read(source, name)]
    sources_data, others = [], []
    for each in _sources_in(source, _PLACES if is_project else _tails()):
        if (name := _format_of(each)) and wanted in (None, name):
            sources_data.append(_read(each, name))
        elif not name:
            others.append((each.path, "not in a format that Stepwell reads"))
    if not sources_data and wanted in _FOLDER_FORMATS and not is_project:
        return [_read(source, wanted)]
    if not sources_data:
        raise Refused("unknown-format", f"Nothing to import was found in {path}.", "Name the file itself.")
    sources_data[0].left_out += others
    return sources_data


def offers(root: str) -> list[str]:
    """Lines for `init` to show, in a project that has no task yet."""
    if files.names_in(f"{root}/{TASKS}"):
        return []
    found = []
    for source in _sources_in(Source(root), _PLACES):
        try:
            if name := _format_of(source):
                found.append((os.path.relpath(source.path), name))
        except (Refused, OSError):
            continue  # it is not ours, and nobody has asked for it yet
    if len(found) > _OFFERED:
        return [f"Found {len(found)} task lists. Bring them in: stepwell import {quote(os.path.relpath(root))}"]
    return [f"Found {path} ({name}). Bring it in: stepwell import {quote(path)}" for path, name in found]


def _format_of(source: Source) -> str | None:
    names = _FOLDER_FORMATS if source.is_folder else READERS
    return next((name for name in names if READERS[name].recognises(source)), None)


def _only_by_name(source: Source) -> str:
    """The content fits no format. The name tells only which reader can best say what is wrong."""
    if source.name == "workflow-state.json" or source.json_object.keys() & {"workflow", "active", "active_workflow"}:
        return "workflow-state"
    if source.name.endswith((".yaml", ".yml")) and source.yaml:
        return "ralf"
    if source.name.endswith(".jsonl"):
        return "beads"
    if source.name.endswith(".json") and source.text.strip():
        source.parse_json(source.text)
    what = "is in no format that Stepwell reads" if source.text.strip() else "is empty"
    hint = "`stepwell import --help` lists the formats. In a checklist, each task begins with `- [ ]`."
    raise Refused("unknown-format", f"{source.path} {what}.", hint)


def _read(source: Source, name: str) -> SourceData:
    source_data: SourceData = READERS[name].read(source)
    if not (source_data.tasks or source_data.events or READERS[name].recognises(source)):
        hint = "Check the path, or leave out --from."
        raise Refused("unknown-format", f"{source.path} holds no task in the format {name}.", hint)
    source_data.format, source_data.path = name, source.path
    return source_data


def _tails() -> tuple[str, ...]:
    """The places as seen from any folder on the way to them."""
    return tuple(place.split("/", skipped)[-1] for place in _PLACES for skipped in range(place.count("/") + 1))


def _sources_in(folder: Source, places: tuple[str, ...]) -> list[Source]:
    found = (
        path for place in dict.fromkeys(places) for path in sorted(glob.glob(place, root_dir=folder.path), key=natural)
    )
    return [folder.at(path) for path in dict.fromkeys(found)]
