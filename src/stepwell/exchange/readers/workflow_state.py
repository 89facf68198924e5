"""Reads `workflow-state.json` of the x-workflows tool. Other tools use that name, so its shape is checked."""

from __future__ import annotations

import re
from typing import Any

from stepwell.exchange.incoming import IncomingNotes, IncomingTask, SourceData
from stepwell.exchange.readers import entries
from stepwell.exchange.readers.source import Source
from stepwell.model.errors import Refused

_WORKFLOWS = ("apex", "oneshot", "debug", "brainstorm")


def recognises(source: Source) -> bool:
    document = source.json_object
    if active := _active(document):
        return entries.word_of(active.get("type")) in _WORKFLOWS and isinstance(active.get("phases", {}), dict)
    return "active" in document and not document["active"] and isinstance(document.get("history"), list)


def read(source: Source) -> SourceData:
    if not recognises(source):
        message = (
            f"{source.path} is another tool's file: it has no `active` APEX, ONESHOT, DEBUG or BRAINSTORM workflow."
        )
        raise Refused("foreign-file", message, "Only x-workflows' file of this name can be imported.")
    document, source_data = source.json_object, SourceData(name="workflow")
    for run in source.entries(document.get("history"), "history"):
        task = _task(run)
        task.status = "dropped" if task.status == "dropped" or _stage(run) else "done"
        source_data.tasks.append(task)
    if run := _active(document):
        task, stage = _task(run), _stage(run)
        workflow = entries.word_of(run["type"])
        if stage or not run.get("phases"):
            task.status, task.fields["workflow"] = "pending", workflow
        else:
            task.status = "done"
        if stage:
            in_flight = {"id": task.id, "workflow": workflow, "stage": stage}
            source_data.notes = IncomingNotes(summary=f"Workflow {workflow} stood at {stage}.", in_flight=in_flight)
        source_data.tasks.append(task)
    if "active" in document:
        entries.keep_rest(
            source_data, {key: value for key, value in document.items() if key not in ("active", "history")}
        )
    return source_data


def _active(document: dict[str, Any]) -> dict[str, Any]:
    active = document.get("active") or document.get("active_workflow")
    if isinstance(active, str) and "active_workflow" in document:
        return {**{key: value for key, value in document.items() if key != "history"}, "type": active}
    return active if isinstance(active, dict) else {}


def _task(run: dict[str, Any]) -> IncomingTask:
    kind = entries.text_of(run.get("type")).upper() or "A"
    started = entries.text_of(run.get("started") or run.get("started_at"))
    task = entries.task_from(run, prose=("description",))
    task.id = task.id or "-".join(filter(None, (entries.word_of(kind), re.sub(r"\D", "", started)[:14])))
    task.title = task.title or f"{kind} workflow" + (f" begun on {started[:10]}" if started else "")
    return task


def _stage(run: dict[str, Any]) -> str | None:
    """The one in progress, else the first that is still to come."""
    phases = run.get("phases")
    states = {
        name.lower().removeprefix("x-"): entries.word_of(value.get("status") if isinstance(value, dict) else value)
        for name, value in (phases.items() if isinstance(phases, dict) else ())
    }
    unfinished = [name for name, state in states.items() if state not in ("completed", "skipped")]
    return min(unfinished, key=lambda name: states[name] != "inprogress", default=None)
