"""Which files hold rules or records, and whether an edit tool's change to one is denied."""

from __future__ import annotations

import os

from stepwell.guards.weakening import GUARDED_KEYS, closing_marks, kind_of, switches_hooks_off
from stepwell.guards.write_limits import Limits
from stepwell.model.errors import BadFile
from stepwell.model.patch import Edit, edited
from stepwell.store.layout import Layout, is_under
from stepwell.store.records.config import load_config
from stepwell.store.state.paths import is_state
from stepwell.system import files
from stepwell.system.git import Git

ASK_THE_PERSON = "If that is really needed, ask the person: they can do it, or run `stepwell pause`."
ALWAYS_GUARDED = ("state", "note")  # also with no task in progress
_GIT_HOOK = "commit-msg"
_USER_SETTINGS = ("settings.json", "settings.local.json")
_REASONS = {
    "state": "{path} is Stepwell's own state, which holds approvals. Only its commands change it.",
    "config": "{path} sets the rules that task {task} is held to, so an agent may not change it now. {ask}",
    "record": (
        "{path} is a record, whose status and obligations only commands change: `stepwell done`, `block`, `drop`, "
        "`reopen` or `edit`. Its body may be changed with an edit tool."
    ),
    "journal": "{path} is in the journal, which is never edited. `stepwell handoff` adds an entry.",
    "note": "{path} is among the notes and lessons, which say who wrote them. Only `stepwell note` changes them.",
    "hooks": "this change to {path} could switch hooks off while task {task} is in progress. {ask}",
}


def objection_to_edit(limits: Limits, path: str, edits: list[Edit]) -> str | None:
    """`edits` is empty when the tool's change is unknown."""
    kind = kind_at(limits, path)
    if kind is None or (kind not in ALWAYS_GUARDED and limits.guard is None):
        return None
    if kind in ("record", "hooks") and edits:
        try:
            before = files.normalised(files.read_if_present(path) or "")
        except BadFile:
            return None  # repair must always work
        after = edited(before, [(old and files.normalised(old), files.normalised(new)) for old, new in edits])
        weakens = _alters_record if kind == "record" else switches_hooks_off
        if not weakens(before, after):
            return None
    elif kind == "config" and _is_broken_config(limits.layout, path):
        return None
    return why_protected(limits, kind, path)


def kind_at(limits: Limits, path: str, *, as_folder: bool = False) -> str | None:
    layout, full = limits.layout, os.path.realpath(path)
    if is_state(layout, full):
        return "state"
    hooks = (f"{layout.common_dir}/{name}" for name in ("hooks", "stepwell-hooks", "config", "config.worktree"))
    any_case = full.lower()  # some disks ignore it
    folder, name = os.path.split(any_case)
    is_settings = folder.endswith("/.claude") and name in _USER_SETTINGS
    if is_settings or any(is_under(any_case, each.lower()) for each in hooks):
        return "hooks"
    if name == _GIT_HOOK and any_case == (_git_hook(layout) or "").lower():
        return "hooks"
    inside = layout.relative(full, layout.root)
    return kind_of(inside, limits.hosts, as_folder=as_folder) if inside else None


def why_protected(limits: Limits, kind: str, path: str) -> str:
    shown = limits.layout.relative(path, limits.layout.root) or path
    return _REASONS[kind].format(path=shown, task=limits.guard and limits.guard.ref, ask=ASK_THE_PERSON)


def _git_hook(layout: Layout) -> str | None:
    """`core.hooksPath` may put it anywhere."""
    path = Git(layout.root).ask("rev-parse", "--git-path", f"hooks/{_GIT_HOOK}")
    return path and os.path.realpath(layout.at(path))


def _alters_record(before: str, after: str) -> bool:
    from stepwell.store.records.frontmatter import Page

    def guarded(text: str) -> dict[str, object] | None:
        try:
            fields = Page(text, "").fields
        except BadFile:
            return None
        return {key: fields[key] for key in GUARDED_KEYS if fields.get(key)}

    then, now = guarded(before) if before else None, guarded(after)
    if then is None:
        # A new record, or the repair of an unreadable one, may be anything but newly finished.
        return bool(now and closing_marks(after) - closing_marks(before))
    return now is None or any(now.get(key) != then.get(key) for key in ("status", "closed", *then))


def _is_broken_config(layout: Layout, path: str) -> bool:
    try:
        load_config(layout)
    except BadFile as error:
        return os.path.realpath(path) == os.path.realpath(layout.at(error.problem.path))
    return False
