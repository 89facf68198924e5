"""How Stepwell's hooks and the hosts' files are recognised, for the layers below the table of hosts."""

from __future__ import annotations

from stepwell.model.record import Record

MARKER = "stepwell-hook"  # the hooks' program; every command that Stepwell has ever registered holds this word
PROBE = "stepwell-probe"  # by this word, a hook knows that `doctor` is calling

# For reading the config and git's history, which happens far below any caller that knows the table.
# A test keeps these equal to it.
RUN_HOSTS = ("auto", "claude", "codex", "gemini")
INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
HOST_FOLDERS = (".claude", ".codex", ".gemini", ".cursor", ".agents", ".opencode", ".clinerules", ".github/hooks")


class HostTraces(Record):
    """What all the hosts together keep in a project and in the environment."""

    agent_variables: tuple[str, ...]  # how the variables begin that tell a command that an agent runs it
    rule_files: tuple[str, ...]  # files, folders and patterns that can switch hooks off
    rule_folders: tuple[str, ...]  # the folders that hold those
    plan_folders: tuple[str, ...]  # writable even in a read-only stage
