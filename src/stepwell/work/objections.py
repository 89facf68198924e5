"""Why a tool call is denied. Reasons go into the event log, so they never quote a command."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping

from stepwell.model import shell_effects
from stepwell.model.errors import BadFile
from stepwell.model.protected import GUARDED_KEYS, kind_of, switches_hooks_off
from stepwell.model.shell import UNKNOWN, Command, Write
from stepwell.store.config import load_config
from stepwell.store.layout import Layout, is_under
from stepwell.system import files
from stepwell.system.git import Git
from stepwell.work.limits import Limits

Edit = tuple[str | None, str]
"""Old and new text; no old text for a whole file."""

_NOT_IN_DISCUSSION = ("start", "done")
_USER_SETTINGS = ("settings.json", "settings.local.json")
_ASK = "If that is really needed, ask the person: they can do it, or run `stepwell pause`."
_REASONS = {
    "state": "{path} is Stepwell's own state, which holds approvals. Only its commands change it.",
    "config": f"{{path}} sets the rules that task {{task}} is held to, so an agent may not change it now. {_ASK}",
    "record": (
        "{path} is a record, whose status and obligations only commands change: `stepwell done`, `block`, `drop`, "
        "`reopen` or `edit`. Its body may be changed with an edit tool."
    ),
    "journal": "{path} is in the journal, which is never edited. `stepwell handoff` adds an entry.",
    "hooks": f"this change to {{path}} could switch hooks off while task {{task}} is in progress. {_ASK}",
}


def to_command(limits: Limits, text: str, cwd: str, environment: Mapping[str, str]) -> str | None:
    from stepwell.system.shell_parser import parse_script

    script = parse_script(text, cwd, environment)
    writes = [*script.redirects, *(write for each in script.commands for write in shell_effects.writes_of(each))]
    reasons = (
        *(_to_program(limits, command) for command in script.commands),
        *(_to_write(limits, write) for each in writes for write in _resolved(each)),
    )
    return next(filter(None, reasons), None)


def to_edit(limits: Limits, path: str, edits: list[Edit], patch: str, *, everywhere: bool) -> str | None:
    """`edits` is empty when the tool's change is unknown; then its `patch` is all there is to go by."""
    kind = _kind(limits.layout, path)
    if kind is None or (kind != "state" and limits.guard is None):
        return None
    if kind in ("record", "hooks"):
        try:
            before = files.normalised(files.read_if_present(path) or "")
        except BadFile:
            return None  # repair must always work
        after = _edited(before, edits, everywhere)
        if kind == "record" and not (_alters_record(before, after) if edits else _patch_alters_record(before, patch)):
            return None
        if kind == "hooks" and edits and not switches_hooks_off(before, after):
            return None
    elif kind == "config" and _is_broken_config(limits.layout, path):
        return None
    return _reason(limits, kind, path)


def to_self_approval(layout: Layout) -> str:
    skill = f"/{_skill_prefix(layout)}approve"
    return (
        "only a person may approve or pause, and an agent may not do it for them or pass as one. Stop, and ask them to "
        f"type `{skill}` (`{skill} pause` to pause) or to run the command in their own terminal."
    )


def names_approve_skill(layout: Layout, prompt: str) -> bool:
    word = prompt.split()[0].lower().removeprefix("/").removeprefix("stepwell:")
    return word in ("approve", f"{_skill_prefix(layout)}approve")


def _to_program(limits: Limits, command: Command) -> str | None:
    guard, verb = limits.guard, shell_effects.stepwell_verb(command)
    if shell_effects.poses_as_person(command) and (command.program != "claude" or guard):
        return to_self_approval(limits.layout)
    if guard and (means := shell_effects.skips_git_hooks(command)):
        return (
            f"git's hooks may not be skipped or redirected ({means}) while task {guard.ref} is in progress. "
            "Mend what the hook objects to, and close the task with `stepwell done`."
        )
    if guard and verb == "uninstall":
        return f"uninstalling switches the hooks off while task {guard.ref} is in progress. {_ASK}"
    commits = shell_effects.makes_commit(command) and _is_here(limits.layout, shell_effects.folder_of(command))
    if limits.discussing and (commits or verb in _NOT_IN_DISCUSSION):
        return limits.why_read_only()
    if commits and guard and not limits.commits:
        return f"task {guard.ref} needs a person's approval before a commit. `stepwell flow advance` asks for it."
    return None


def _to_write(limits: Limits, write: Write) -> str | None:
    layout = limits.layout
    if write.how == "rewinds" and not limits.discussing:
        return None  # this is how files are put back, and `flow advance` compares them afterwards
    kind = _kind(layout, write.path, as_folder=write.how in ("removes", "replaces"))
    if kind == "state" and (limits.guard or write.how != "removes"):
        return _reason(limits, kind, write.path)
    if kind and limits.guard and (kind, write.how) != ("record", "appends"):
        return _reason(limits, kind, write.path)
    inside = layout.relative(write.path, layout.root)
    if inside and limits.forbids(inside) and not (write.how == "removes" and _is_new_in_stage(limits, inside)):
        return f"this command writes {'files here' if inside == '.' else inside}, and {limits.why_read_only()}"
    return None


def _resolved(write: Write) -> Iterator[Write]:
    """With real paths. Of a path that is partly unknown, only the folder before that part can be judged."""
    known, unknown, _ = write.path.partition(UNKNOWN)
    if unknown:
        if known:
            yield Write(path=os.path.dirname(known), how="scatters")
        return
    for path in (glob.glob(known) if glob.has_magic(known) else None) or [known]:
        if write.name and (os.path.isdir(path) or path.endswith("/")):
            yield from _resolved(Write(path=os.path.join(path, write.name)))
        else:
            yield write.replace(path=path)


def _kind(layout: Layout, path: str, *, as_folder: bool = False) -> str | None:
    full = os.path.realpath(path)
    if is_under(full, layout.shared) or is_under(full, layout.private):
        return "state"
    hooks = (f"{layout.common_dir}/{name}" for name in ("hooks", "stepwell-hooks", "config"))
    folder, name = os.path.split(full)
    if any(is_under(full, each) for each in hooks) or (folder.endswith("/.claude") and name in _USER_SETTINGS):
        return "hooks"
    inside = layout.relative(full, layout.root)
    return kind_of(inside, as_folder=as_folder) if inside else None


def _reason(limits: Limits, kind: str, path: str) -> str:
    shown = limits.layout.relative(path, limits.layout.root) or path
    return _REASONS[kind].format(path=shown, task=limits.guard and limits.guard.ref)


def _is_here(layout: Layout, folder: str) -> bool:
    return UNKNOWN not in folder and layout.relative(folder, layout.root) is not None


def _is_new_in_stage(limits: Limits, inside: str) -> bool:
    """Removing what appeared during a read-only stage puts things back."""
    guard, git = limits.guard, Git(limits.layout.root)
    if limits.discussing or not (guard and guard.stage_work) or guard.owed or inside == ".":
        return False
    if not os.path.lexists(limits.layout.at(inside)) or is_under(inside, ".git") or git.is_ignored(inside):
        return False
    return git.resolve(f"{guard.stage_work}:{inside}") is None


def _edited(text: str, edits: list[Edit], everywhere: bool) -> str:
    for old, new in edits:
        new = files.normalised(new)
        text = text.replace(files.normalised(old), new, -1 if everywhere else 1) if old else new
    return text


def _alters_record(before: str, after: str) -> bool:
    from stepwell.store.frontmatter import Page

    def guarded(text: str) -> dict[str, object] | None:
        try:
            fields = Page(text, "").fields
        except BadFile:
            return None
        return {key: fields[key] for key in GUARDED_KEYS if fields.get(key)}

    then, now = guarded(before) if before else None, guarded(after)
    if then is None:
        # A new record, or the repair of an unreadable one, may be anything but newly finished.
        return bool(now) and any(mark in after and mark not in before for mark in ("status: done", "closed:"))
    return now is None or any(now.get(key) != then.get(key) for key in ("status", "closed", *then))


def _patch_alters_record(before: str, patch: str) -> bool:
    changed = [line[1:].strip() for line in patch.split("\n") if line.startswith(("+", "-"))]
    if not before:
        return any(line.startswith(("status: done", "closed:")) for line in changed)
    return not changed or any(line.partition(":")[0] in GUARDED_KEYS for line in changed)


def _is_broken_config(layout: Layout, path: str) -> bool:
    try:
        load_config(layout)
    except BadFile as error:
        return os.path.realpath(path) == os.path.realpath(layout.at(error.problem.path))
    return False


def _skill_prefix(layout: Layout) -> str:
    try:
        return load_config(layout).skills.prefix
    except BadFile:
        return ""
