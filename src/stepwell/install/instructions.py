"""The block that tells an agent about Stepwell, in CLAUDE.md, AGENTS.md or GEMINI.md."""

from __future__ import annotations

import os
import re
from importlib import resources

from stepwell.hosts.table import AGENTS, HOSTS, Host
from stepwell.install.blocks import MARKDOWN_MARKERS, block_in, with_block, without_block
from stepwell.install.changes import Change, Plan, digest
from stepwell.install.settings import parse_settings

_IMPORT = f"@{AGENTS}"
_STAMP = re.compile(r"<!-- ([0-9a-f]{6}) -->\Z")
# Only Claude Code lets a hook add to the PATH of the agent's shell.
_OFF_PATH = 'If `stepwell` is not found, use `"$(git rev-parse --git-common-dir)/stepwell/bin/stepwell"`.'


def instructions_file(plan: Plan, host: Host, *, local: bool = False) -> str:
    if host.instructions_setting:
        section, key = host.instructions_setting
        context = parse_settings(plan.read(host.settings) or "", host.settings).get(section)
        given = context.get(key) if isinstance(context, dict) else None
        names = [name for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)]
        names = [name for name in names if name.strip() and plan.layout.relative(name, plan.layout.root)]
        if names:
            return AGENTS if AGENTS in names else names[0]
    return (local and host.local_instructions) or host.instructions


def has_block(plan: Plan, path: str) -> bool:
    return block_in(plan.read(path) or "", plan.name(path), MARKDOWN_MARKERS) is not None


def plan_instructions(plan: Plan, host: Host, *, local: bool, others: list[Host]) -> str | None:
    """`others` are all the hosts that are wired. Returns the file, unless it was left alone."""
    path = instructions_file(plan, host, local=local)
    if local and plan.is_tracked(path):
        if not has_block(plan, path):
            plan.warnings.append(f"{path} is tracked, so --local leaves Stepwell's instructions out of it.")
        return None
    text, name = plan.read(path), plan.name(path)
    old = block_in(text or "", name, MARKDOWN_MARKERS) or ""
    if (stamp := _STAMP.search(old)) and stamp[1] != _stamp(old[: stamp.start()]):
        plan.kept.append(name)
        return path
    readers = [each for each in others if plan.name(instructions_file(plan, each, local=local)) == name]
    content = resources.files("stepwell").joinpath("templates/instructions.md").read_text("utf-8").strip()
    if any(each.name != "claude" for each in readers):
        content += f"\n{_OFF_PATH}"
    elif name != plan.name(AGENTS):
        content = _for_claude(plan, text, old, content)
    if old.split() != (stamped := f"{content}\n<!-- {_stamp(content)} -->".strip()).split():
        text = with_block(text or "", name, MARKDOWN_MARKERS, stamped)
        plan.want(Change(path=path, text=text, purpose="instructions for the agent", shared=not local))
    return path


def _for_claude(plan: Plan, text: str | None, old: str, content: str) -> str:
    """Claude Code reads AGENTS.md only while there is no CLAUDE.md, and needs the instructions only once."""
    own = (HOSTS["claude"].instructions, ".claude/CLAUDE.md")
    hides_agents = os.path.exists(plan.layout.at(AGENTS)) and not any(map(os.path.exists, map(plan.layout.at, own)))
    adds_import = _IMPORT in old.split() or (text is None and hides_agents)
    imports = adds_import or _IMPORT in without_block(text or "", "CLAUDE.md", MARKDOWN_MARKERS).split()
    if imports and has_block(plan, AGENTS):
        content = ""
    return f"{_IMPORT}\n\n{content}".strip() if adds_import else content


def _stamp(content: str) -> str:
    """Tells an edited block from one that a formatter only wrapped anew."""
    return digest(" ".join(content.split()).encode())[:6]
