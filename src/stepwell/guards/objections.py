"""Why a shell command or a scheduled prompt is denied. Reasons go into the event log, so they quote neither."""

from __future__ import annotations

import os

from stepwell.guards.protection import ALWAYS_GUARDED, ASK_THE_PERSON, kind_at, why_protected
from stepwell.guards.ref_moves import moves_refs
from stepwell.guards.shell import effects
from stepwell.guards.shell.command import UNKNOWN, Command, Write
from stepwell.guards.shell.plain_script import read_script
from stepwell.guards.write_limits import Limits
from stepwell.model.errors import BadFile
from stepwell.store.layout import Layout, find_repository, is_under
from stepwell.store.records.config import load_config
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping


def to_command(limits: Limits, text: str, cwd: str, environment: Mapping[str, str]) -> str | None:
    script = read_script(text, cwd, environment)
    writes = [*script.redirects, *(write for each in script.commands for write in effects.writes_of(each))]
    reasons = (
        *(_to_program(limits, command) for command in script.commands),
        *(_to_write(limits, write) for each in writes for write in _resolved(each)),
    )
    reason = next(filter(None, reasons), None)
    if not reason and limits.writes is not None and moves_refs(limits.layout, script.commands, environment):
        return f"this command could move a git ref or push, and {limits.why_read_only()}"
    return reason


def to_self_approval(layout: Layout) -> str:
    skill = f"/{skill_prefix(layout)}approve"
    return (
        "only a person may approve, pause or answer, and an agent may not do it for them or pass as one. "
        f"Stop, and ask them to type `{skill}` (Claude Code; `{skill} pause` to pause) "
        "or to run the command in their own terminal."
    )


def names_approve_skill(layout: Layout, prompt: str) -> bool:
    word = prompt.split()[0].lower().removeprefix("/").removeprefix("stepwell:")
    return word in ("approve", f"{skill_prefix(layout)}approve")


def _to_program(limits: Limits, command: Command) -> str | None:
    guard, verb = limits.guard, effects.stepwell_verb(command)
    if effects.poses_as_person(command, limits.hosts) and (command.program != "claude" or guard):
        return to_self_approval(limits.layout)
    if guard and (means := effects.skips_git_hooks(command)) and not _is_elsewhere(limits.layout, command):
        return (
            f"git's hooks may not be skipped or redirected ({means}) while task {guard.ref} is in progress. "
            "Fix what the hook objects to, and close the task with `stepwell done`."
        )
    if guard and verb == "uninstall":
        return f"uninstalling switches the hooks off while task {guard.ref} is in progress. {ASK_THE_PERSON}"
    commits = effects.makes_commit(command) and _is_here(limits.layout, effects.folder_of(command))
    if limits.discussing and (commits or effects.stepwell_moves_on(command)):
        return limits.why_read_only()
    if commits and guard and limits.guards_commits:
        from stepwell.core.guard_state import why_no_commit
        from stepwell.core.projects import project_at

        return why_no_commit(project_at(limits.layout))
    return None


def _to_write(limits: Limits, write: Write) -> str | None:
    layout = limits.layout
    if write.how == "rewinds" and not limits.discussing:
        return None  # this is how files are put back, and `flow advance` compares them afterwards
    kind = kind_at(limits, write.path, as_folder=write.how in ("removes", "replaces"))
    if kind in ALWAYS_GUARDED and (limits.guard or write.how != "removes"):
        return why_protected(limits, kind, write.path)
    if kind and limits.guard and (kind, write.how) != ("record", "appends"):
        return why_protected(limits, kind, write.path)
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
    for path in _matching(known) or [known]:
        if write.name and (os.path.isdir(path) or path.endswith("/")):
            yield from _resolved(Write(path=os.path.join(path, write.name)))
        else:
            yield write.replace(path=path)


def _matching(path: str) -> list[str]:
    if not any(mark in path for mark in "*?["):
        return []
    import glob

    return glob.glob(path)


def _is_here(layout: Layout, folder: str) -> bool:
    return UNKNOWN not in folder and layout.relative(folder, layout.root) is not None


def _is_elsewhere(layout: Layout, command: Command) -> bool:
    """Whether it plainly concerns another repository, such as a scratch one. Worktrees share their hooks."""
    folder = effects.folder_of(command)
    if UNKNOWN in folder or _is_here(layout, folder) or effects.reaches_past_folder(command):
        return False
    other = find_repository(folder)
    return other is None or other.common_dir != layout.common_dir


def _is_new_in_stage(limits: Limits, inside: str) -> bool:
    """Removing what appeared during a read-only stage puts things back."""
    guard, git = limits.guard, Git(limits.layout.root)
    if limits.discussing or not (guard and guard.stage_work) or guard.owed or inside == ".":
        return False
    if not os.path.lexists(limits.layout.at(inside)) or is_under(inside, ".git") or git.is_ignored(inside):
        return False
    return git.resolve(f"{guard.stage_work}:{inside}") is None


def skill_prefix(layout: Layout) -> str:
    try:
        return load_config(layout).skills.prefix
    except BadFile:
        return ""
