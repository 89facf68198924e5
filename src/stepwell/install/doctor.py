"""`stepwell doctor`: run every registered hook, and say whether enforcement is really on."""

from __future__ import annotations

import json
import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from stepwell.core import check_paths
from stepwell.core.content import read_content
from stepwell.hosts.sandbox import codex_flags
from stepwell.install.changes import Plan
from stepwell.install.forwarders import own_folder
from stepwell.install.git_hook import running_hook
from stepwell.install.locations import command_to_wire, launcher_path
from stepwell.install.settings import parse_settings, registered
from stepwell.install.trust import is_trusted
from stepwell.install.upgrade import plan_upgrade
from stepwell.install.wiring import Wiring, hazards, unread_instructions, wired_hosts
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.model.wiring import PROBE
from stepwell.store.layout import CONFIG, is_under
from stepwell.store.project import Project
from stepwell.store.state import database, hook_state, run_databases
from stepwell.system.process import read_tail, run_logged

_HOOK_SECONDS = 30
_INIT, _UPGRADE = "Run `stepwell init`.", "Run `stepwell upgrade`."


class Diagnosis(Record):
    subject: str
    level: Literal["ok", "warning", "problem"]  # a problem means that something is not enforced
    message: str
    fix: str = ""


def diagnose(project: Project) -> list[Diagnosis]:
    plan = Plan(project.layout)
    found: list[Diagnosis] = []
    for subject, examine in (("project", _project), ("hosts", _hosts), ("git", _git), ("files", _files)):
        try:
            for diagnosis in examine(project, plan):
                found += [diagnosis]  # one at a time, so that a refusal keeps those before it
        except Refused as refusal:
            if all(each.message != refusal.message for each in found):
                found.append(Diagnosis(subject=subject, level="problem", message=refusal.message, fix=refusal.hint))
    return found


def _project(project: Project, plan: Plan) -> Iterator[Diagnosis]:
    if hook_state.read_pause(project.layout):
        yield Diagnosis(
            subject="project", level="problem", message="Stepwell is paused.", fix="Run `stepwell unpause`."
        )
    project.require_config()
    project.database.open()
    if copies := project.database.damaged_copies():
        message = f"A damaged database was set aside. {database.LOSS}"
        fix = f"Start any task that was in progress again, then delete {some_of([plan.name(each) for each in copies])}."
        yield Diagnosis(subject="database", level="warning", message=message, fix=fix)
    for path in run_databases.damaged(project.layout):
        message = f"The database of a run is damaged: {plan.name(path)}. {run_databases.LOSS}"
        yield Diagnosis(subject="run", level="warning", message=message, fix="The next `stepwell run` sets it aside.")
    if names := [check.name for check in project.config.checks]:
        yield Diagnosis(subject="checks", level="ok", message=f"`stepwell done` runs {some_of(names, 5)}.")
    else:
        message = "No check is configured, so tasks close as unverified."
        yield Diagnosis(subject="checks", level="warning", message=message, fix=f"Add one under [checks] in {CONFIG}.")
    yield from _unmatched_paths(project)


def _unmatched_paths(project: Project) -> Iterator[Diagnosis]:
    partial = [check for check in project.config.checks if check.paths]
    work = read_content(project).work if partial else ""
    for check in partial:
        try:
            check_paths.require_matches(project, check, work)
        except Refused as refusal:
            yield Diagnosis(subject="checks", level="problem", message=refusal.message, fix=refusal.hint)


def _hosts(project: Project, plan: Plan) -> Iterator[Diagnosis]:
    wired = wired_hosts(plan)
    if not wired:
        raise Refused("not-wired", "No agent program has Stepwell's hooks here.", _INIT)
    for wiring in wired:
        name = wiring.host.name
        faults = list(_hook_faults(plan, wiring)) if wiring.settings else []
        faults += [Diagnosis(subject=name, level="problem", message=text) for text in hazards(plan, wiring.host)]
        if faults:
            yield from faults
        else:
            state = "Every hook ran, and an edit in a read-only turn was denied." if wiring.settings else "No hooks."
            message = f"{state} Enforced for {wiring.host.title}: {wiring.host.enforces}."
            yield Diagnosis(subject=name, level="ok", message=message)
        yield from _gates(plan, wiring)


def _hook_faults(plan: Plan, wiring: Wiring) -> Iterator[Diagnosis]:
    name, root = wiring.host.name, plan.layout.root
    commands = registered(parse_settings(plan.read(wiring.settings) or "", wiring.settings))
    failed: dict[str, list[str]] = {}
    for event, kind, _, _ in wiring.host.hooks:
        own = [command for each, command in commands if each == event]
        if len(own) != 1:
            failed.setdefault("is registered twice" if own else "is not registered", []).append(event)
            continue
        payload = shlex.quote(json.dumps({PROBE: True, "cwd": root}))
        output = _run(f"printf %s {payload} | /bin/sh -c {shlex.quote(own[0])}", root)
        if f"{PROBE}: {name} {kind} works" not in output:
            cause = output.strip().splitlines()[-1][:200] if output.strip() and "not installed" not in output else ""
            failed.setdefault(f"does not work ({cause})" if cause else "does not reach Stepwell", []).append(event)
    for fault, events in failed.items():
        yield Diagnosis(
            subject=name, level="problem", message=f"The hook for {some_of(events, 3)} {fault}.", fix=_UPGRADE
        )


def _gates(plan: Plan, wiring: Wiring) -> Iterator[Diagnosis]:
    name, title = wiring.host.name, wiring.host.title
    if wiring.host.how_to_trust:
        trusted = is_trusted(name, plan.layout.root)
        if trusted:
            yield Diagnosis(subject=name, level="ok", message=f"{title} trusts these hooks.")
        elif trusted is None:
            message = f"{title} runs hooks only once you trust them, and Stepwell cannot tell whether you have."
            yield Diagnosis(subject=name, level="warning", message=message, fix=wiring.host.how_to_trust)
        else:
            message = f"{title} does not trust these hooks yet, and skips them."
            yield Diagnosis(subject=name, level="problem", message=message, fix=wiring.host.how_to_trust)
    if wiring.host.sandboxes_git:
        message = f"{title}'s sandbox keeps git's directory read-only, and `stepwell` commands write there."
        fix = f"Approve them when {title} asks, or start it with `{codex_flags(plan.layout)}`."
        yield Diagnosis(subject=name, level="warning", message=message, fix=fix)
    for text in unread_instructions(plan, wiring.host):
        yield Diagnosis(subject=name, level="warning", message=text)


def _git(project: Project, plan: Plan) -> Iterator[Diagnosis]:
    script, chained = running_hook(plan)
    # Stepwell's block comes first and refuses the probe, so the user's own hook does not run.
    output = _run(f"{shlex.quote(script)} {PROBE}", project.root) if chained and os.access(script, os.X_OK) else ""
    if f"{PROBE}: git commit-msg works" in output:
        yield Diagnosis(subject="git", level="ok", message="The commit-msg hook ran.")
    else:
        message = f"Git's commit-msg hook ({plan.name(script)}) does not reach Stepwell."
        yield Diagnosis(subject="git", level="problem", message=message, fix=f"Run `{command_to_wire(plan.layout)}`.")


def _files(project: Project, plan: Plan) -> Iterator[Diagnosis]:
    wanted = plan_upgrade(project)
    launcher = plan.name(launcher_path(project.layout))
    if any(plan.name(change.path) == launcher for change in wanted.changes):
        message = "This clone's launcher is missing, damaged, or names another copy of Stepwell."
        yield Diagnosis(subject="files", level="warning", message=message, fix=_INIT)
    own = plan.name(own_folder(plan))
    if wanted.lfs_lacks_hooks:
        message = "The pre-push hook of git-lfs is missing, so a push leaves its files out."
        yield Diagnosis(subject="git", level="problem", message=message, fix=_UPGRADE)
    if hooks := [
        path for path in (*(change.path for change in wanted.changes), *wanted.removals) if is_under(path, own)
    ]:
        names = some_of([os.path.basename(path) for path in hooks], 3)
        message = f"{own} does not match your own hooks, which can keep out those of git-lfs or skip yours: {names}."
        yield Diagnosis(subject="git", level="warning", message=message, fix=_UPGRADE)
    yield from (Diagnosis(subject="git", level="warning", message=text) for text in wanted.warnings if own in text)
    shared = [change.path for change in wanted.changes if change.shared]
    if stale := [*shared, *(path for path in wanted.removals if path not in hooks)]:
        message = f"These files are not what this version of Stepwell would write: {some_of(stale, 3)}."
        yield Diagnosis(subject="files", level="warning", message=message, fix=_UPGRADE)


def _run(command: str, root: str) -> str:
    with tempfile.TemporaryDirectory(prefix="stepwell-") as folder:
        log = str(Path(folder, "output"))
        code = run_logged(command, cwd=root, log=log, timeout=_HOOK_SECONDS, variables={"CLAUDE_PROJECT_DIR": root})
        return read_tail(log, 4000) if code is not None else f"no answer in {_HOOK_SECONDS} seconds"
