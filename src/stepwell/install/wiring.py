"""Which hosts a repository is wired for, read from its files, and the plan that wires them."""

from __future__ import annotations

import os
from shlex import quote

from stepwell.hosts.table import AGENTS, HOSTS, Host
from stepwell.install import claude, skills
from stepwell.install.blocks import MARKDOWN_MARKERS, SHELL_MARKERS, block_in, with_block
from stepwell.install.changes import Change, Plan
from stepwell.install.hosts import hook_entries
from stepwell.install.instructions import instructions_file, plan_instructions
from stepwell.install.permissions import ALLOWED, with_rules
from stepwell.install.settings import parse_settings, registered, with_hooks, with_setting
from stepwell.model.config import Config
from stepwell.model.errors import Refused
from stepwell.model.record import Record
from stepwell.model.text import some_of
from stepwell.model.wiring import MARKER
from stepwell.store.layout import RECORDS, Layout
from stepwell.system.files import DRAFT_SUFFIX


class Wiring(Record):
    host: Host
    local: bool  # in this clone alone

    @property
    def settings(self) -> str:
        return (self.local and self.host.local_settings) or self.host.settings


def wired_hosts(plan: Plan) -> list[Wiring]:
    found, hidden = [], excluded(plan)
    for host in HOSTS.values():
        for path in host.settings_files:
            if mentions(plan.layout, path, MARKER) and registered(parse_settings(plan.read(path) or "", path)):
                found.append(Wiring(host=host, local=path == host.local_settings or path in hidden))
                break
    # The hosts without hooks all get the same files, so they cannot be told apart.
    readers = {plan.name(instructions_file(plan, each.host, local=each.local)) for each in found}
    built = _portable_skills(plan.layout) if all(each.host.skills != skills.PORTABLE_SKILLS for each in found) else []
    if built or (mentions(plan.layout, AGENTS, MARKDOWN_MARKERS[0]) and plan.name(AGENTS) not in readers):
        found.append(Wiring(host=HOSTS["portable"], local=(built or [AGENTS])[0] in hidden))
    return found


def mentions(layout: Layout, path: str, word: str) -> bool:
    """By bytes: a file that Stepwell never wrote in need not be readable as text."""
    try:
        with open(layout.at(path), "rb") as file:
            return word.encode() in file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return False


def plan_hosts(plan: Plan, wanted: list[Wiring], everyone: list[Wiring], config: Config) -> None:
    """Bring the files of `wanted` up to date. `everyone` also holds the hosts that are left as they are."""
    builds: set[tuple[str, bool]] = set()  # most hosts read the same skills
    # Claude Code comes last: its instructions depend on what AGENTS.md holds.
    for wiring in sorted(wanted, key=lambda each: each.host.name == "claude"):
        host, local = wiring.host, wiring.local
        if wiring.settings:
            _plan_hooks(plan, wiring)
        instructions = plan_instructions(plan, host, local=local, others=[each.host for each in everyone])
        build = (host.skills, local)
        hidden = [] if build in builds else _plan_skills(plan, wiring, config)
        builds.add(build)
        if local:
            plan_excludes(plan, [path for path in (wiring.settings, instructions, *hidden) if path])


def plan_permissions(plan: Plan, asked: list[Wiring]) -> list[str]:
    """Only for a host that the person asked to wire, never in an upgrade. Returns the commands newly allowed."""
    wiring = next((each for each in asked if each.host.name == "claude"), None)
    if wiring is None:
        return []
    path = wiring.settings
    before = plan.read(path) or ""
    text = with_rules(before, parse_settings(before, path))
    change = Change(path=path, text=text, purpose=f"{wiring.host.title} hooks and permissions", shared=not wiring.local)
    if wiring.local:
        refuse_if_tracked(plan, change)
    plan.want(change)
    return list(ALLOWED) if text != before else []


def plan_records_ignore(plan: Plan) -> None:
    """A process that is killed while it writes a record leaves a draft beside it."""
    path = f"{RECORDS}/.gitignore"
    if not os.path.lexists(plan.layout.at(path)):
        text = f"/local/\n*{DRAFT_SUFFIX}\n"
        plan.want(Change(path=path, text=text, purpose="keeps drafts and local files out of git", shared=True))


def hazards(plan: Plan, host: Host) -> list[str]:
    """Settings of the user's that turn Stepwell's hooks off."""
    if host.name == "claude":
        return claude.hazards(plan)
    settings = parse_settings(plan.read(host.settings) or "", host.settings) if host.settings else {}
    switches = settings.get("hooksConfig")
    is_off = isinstance(switches, dict) and (
        switches.get("enabled") is False or "'stepwell-" in str(switches.get("disabled"))
    )
    if is_off or settings.get("disableAllHooks"):
        return [f"{host.settings} turns Stepwell's hooks off with `{'hooksConfig' if is_off else 'disableAllHooks'}`."]
    return []


def unread_instructions(plan: Plan, host: Host) -> list[str]:
    override, limit, path = host.instructions_override, host.instructions_kib, host.instructions
    if override and os.path.exists(plan.layout.at(override)):
        return [f"{host.title} reads {override} in place of {path}: copy Stepwell's block into it."]
    if limit and (plan.read(path) or "").encode().find(MARKDOWN_MARKERS[1].encode()) > limit * 1024:
        return [f"{host.title} reads only the first {limit} KiB of {path}: move Stepwell's block up."]
    return []


def excluded(plan: Plan) -> list[str]:
    """What `init --local` keeps out of git."""
    path = exclude_file(plan.layout)
    text = plan.read(path) if mentions(plan.layout, path, SHELL_MARKERS[0]) else ""
    return [line.removeprefix("/") for line in (block_in(text or "", path, SHELL_MARKERS) or "").splitlines()]


def plan_excludes(plan: Plan, paths: list[str]) -> None:
    path = exclude_file(plan.layout)
    text = plan.read(path) or ""
    present = (block_in(text, plan.name(path), SHELL_MARKERS) or "").splitlines()
    lines = dict.fromkeys([*present, *(f"/{each.removeprefix('/')}" for each in paths)])
    text = with_block(text, plan.name(path), SHELL_MARKERS, "\n".join(lines))
    plan.want(Change(path=path, text=text, purpose="keeps Stepwell's files out of git"))


def exclude_file(layout: Layout) -> str:
    return f"{layout.common_dir}/info/exclude"


def refuse_if_tracked(plan: Plan, change: Change) -> None:
    if change.text != plan.read(change.path) and plan.is_tracked(change.path):
        message = f"{change.path} is tracked, and --local changes no tracked file."
        raise Refused("tracked", message, "Leave out --local, or what needs that file. Nothing was written.")


def refuse_if_sparse(plan: Plan) -> None:
    """A tracked file that a sparse checkout leaves out looks new, and would be replaced in the next commit."""
    new = [
        each.path
        for each in plan.changes
        if not (os.path.isabs(each.path) or os.path.lexists(plan.layout.at(each.path)))
    ]
    listed = plan.git.fields("ls-files", "-tz", "--", *(f":(literal){path}" for path in new)) if new else []
    if hidden := [entry[2:] for entry in listed if entry.startswith("S ")]:
        folders = " ".join(dict.fromkeys(quote(path.partition("/")[0]) for path in hidden))
        message = f"This sparse checkout leaves out {some_of(hidden, 3)}."
        raise Refused("sparse", message, f"Run `git sparse-checkout add {folders}` first. Nothing was written.")


def _plan_skills(plan: Plan, wiring: Wiring, config: Config) -> list[str]:
    name = wiring.host.name
    hidden = skills.plan_skills(plan, name, config, local=wiring.local)
    if any(skills.installed_skill_files(plan.layout)):
        plan.removals += [path for path in skills.stale_skill_files(plan, name, config) if path not in plan.removals]
        plan.kept += skills.kept_skill_files(plan, name, config)
    return hidden


def _portable_skills(layout: Layout) -> list[str]:
    if os.path.realpath(layout.at(skills.PORTABLE_SKILLS)) == os.path.realpath(layout.at(skills.CLAUDE_SKILLS)):
        return []
    return skills.installed_skill_files(layout, "portable")[0]


def _plan_hooks(plan: Plan, wiring: Wiring) -> None:
    host, path = wiring.host, wiring.settings
    text = plan.read(path) or ""
    if host.layout == "flat":
        text = with_setting(text, path, "version", 1)
    text = with_hooks(text, path, hook_entries(host.name))
    change = Change(path=path, text=text, purpose=f"{host.title} hooks", shared=not wiring.local)
    if wiring.local:
        refuse_if_tracked(plan, change)
    plan.want(change)
