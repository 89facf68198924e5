"""`stepwell uninstall`: take out what `init` put in. It needs no ledger, so it works in any clone."""

from __future__ import annotations

import base64
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stepwell.core.projects import project_at
from stepwell.core.queue import load_queue
from stepwell.hosts.table import HOSTS
from stepwell.install import changes, git_hook
from stepwell.install.blocks import MARKDOWN_MARKERS, SHELL_MARKERS, without_block
from stepwell.install.changes import Change, Plan
from stepwell.install.init import TAG
from stepwell.install.instructions import instructions_file
from stepwell.install.locations import launcher_path
from stepwell.install.settings import without_stepwell
from stepwell.install.skills import installed_skill_files
from stepwell.install.wiring import exclude_file, mentions
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.model.wiring import MARKER
from stepwell.store.layout import LOCAL, RECORDS, Layout, is_under
from stepwell.store.state import hook_state
from stepwell.store.state.paths import all_folders, install_ledger, shared_folder, shims_folder


class UninstallReport(Record):
    restored: list[str]
    removed: list[str]
    kept: list[str]  # Stepwell's once, but edited since
    git_config: dict[str, str | None]
    purged: bool
    warnings: list[str]


def uninstall(layout: Layout, actor: Actor, *, purge: bool, force: bool) -> UninstallReport:
    plan, ledger = Plan(layout), changes.read_ledger(layout)
    if actor.in_agent:
        _refuse_agent(layout)
    if not force:
        _refuse_loss(plan, purge)
    _plan_hosts(plan, ledger)
    untouched, plan.kept = installed_skill_files(layout)
    plan.removals += untouched
    set_aside = _plan_git(plan, ledger)
    local_parts = (launcher_path(layout), f"{shims_folder(layout)}/stepwell", install_ledger(layout))
    plan.removals += [plan.name(path) for path in local_parts if os.path.exists(path)]

    for script, kept in set_aside.items():
        git_hook.put_back(kept, layout.at(script))
    changes.write(plan)
    git_hook.tidy_forwarders(plan)
    git_hook.remove_if_empty(Path(shims_folder(layout)))
    hook_state.write_pause(layout, None)
    return UninstallReport(
        restored=[*(change.path for change in plan.changes), *set_aside],
        removed=plan.removals,
        kept=plan.kept,
        git_config=plan.git_config,
        purged=purge and _purge(plan),
        warnings=plan.warnings,
    )


def _refuse_agent(layout: Layout) -> None:
    """Releasing or blocking its task first must not open this door, so any unfinished task keeps it shut."""
    queue = load_queue(project_at(layout))
    if queue.claims or queue.problems or any(task.status not in ("done", "dropped") for task in queue.tasks):
        message = "While tasks are unfinished, only a person may uninstall Stepwell."
        raise Refused("human-only", message, "Ask them to run `stepwell uninstall` in their own terminal.")


def _refuse_loss(plan: Plan, purge: bool) -> None:
    layout = plan.layout
    if layout.is_initialised and (guard := hook_state.read_guard(layout)):
        hint = "Finish it with `stepwell done`, give it up with `stepwell release`, or add --force."
        raise Refused("in-progress", f"Task {guard.ref} is in progress.", hint)
    if not purge:
        return
    listed = plan.git.fields("ls-files", "-z", "--others", "--", RECORDS)  # ignored ones too
    ledger = changes.read_ledger(layout)
    unsaved = [
        path
        for path in dict.fromkeys([*listed, *plan.git.status(RECORDS).changed])
        if os.path.exists(layout.at(path))
        and not is_under(path, LOCAL)
        and not changes.untouched_entry(layout, ledger, path)
    ]
    worktrees = (line.removeprefix("worktree ") for line in plan.git.run("worktree", "list", "--porcelain").split("\n"))
    unsaved += [
        path for path in worktrees if is_under(path, shared_folder(layout)) or is_under(path, layout.at(RECORDS))
    ]
    if unsaved:
        message = f"--purge would delete what git does not hold: {some_of(unsaved, 3)}."
        raise Refused("uncommitted", message, "Commit it with `stepwell commit --records`, or add --force.")


def _plan_hosts(plan: Plan, ledger: dict[str, Any]) -> None:
    for host in HOSTS.values():
        for path in host.settings_files:
            if mentions(plan.layout, path, MARKER):
                _take_out(plan, ledger, path, without_stepwell)
        is_wired = bool(host.settings) and mentions(plan.layout, host.settings, MARKER)
        names = (host.instructions, host.local_instructions, is_wired and instructions_file(plan, host))
        for name in names:
            if name and mentions(plan.layout, name, "<!-- stepwell:"):
                _take_out(plan, ledger, name, lambda text, path: without_block(text, path, MARKDOWN_MARKERS))


def _plan_git(plan: Plan, ledger: dict[str, Any]) -> dict[str, str]:
    """Returns each wrapper of Stepwell's, with the user's hook that goes back in its place."""
    set_aside = {}
    for script in git_hook.chained_scripts(plan):
        if kept := git_hook.hook_set_aside(plan, script):
            set_aside[script] = kept
        else:
            _take_out(plan, ledger, script, _without_shell_block)
    git_hook.plan_unforwarding(plan)
    if mentions(plan.layout, exclude_file(plan.layout), SHELL_MARKERS[0]):
        _take_out(plan, ledger, exclude_file(plan.layout), _without_shell_block)
    return set_aside


def _without_shell_block(text: str, path: str) -> str:
    rest = without_block(text, path, SHELL_MARKERS)
    return "" if rest != text and rest.strip() == "#!/bin/sh" else rest


def _take_out(plan: Plan, ledger: dict[str, Any], path: str, strip: Callable[[str, str], str]) -> None:
    """The ledger has the exact bytes from before, if the file has not changed since."""
    name = plan.name(path)
    entry = changes.untouched_entry(plan.layout, ledger, name)
    before = base64.b64decode(entry["before"]).decode() if entry and entry["before"] is not None else None
    text = strip((plan.read(path) or "") if before is None else before, path)
    if text or text == before or (entry is None and os.path.islink(plan.layout.at(path))):
        plan.want(Change(path=path, text=text, purpose="as it was"))
    elif name not in plan.removals:
        plan.removals.append(name)


def _purge(plan: Plan) -> bool:
    layout = plan.layout
    folders = [folder for folder in (layout.at(RECORDS), *all_folders(layout)) if os.path.lexists(folder)]
    for folder in folders:
        if os.path.islink(folder):
            os.unlink(folder)
        else:
            shutil.rmtree(folder)
    subject = plan.git.ask("log", "-1", "--format=%s", f"refs/tags/{TAG}", "--")
    if "set up Stepwell" in (subject or ""):
        plan.git.run("update-ref", "-d", f"refs/tags/{TAG}")
    return bool(folders)
