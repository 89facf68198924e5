"""Whether a shell command would move one of this clone's refs, or push."""

from __future__ import annotations

import os

from stepwell.guards.shell import effects, ref_commands
from stepwell.guards.shell.command import UNKNOWN, Command
from stepwell.guards.shell.plain_script import read_script
from stepwell.store.layout import Layout, find_repository
from stepwell.system.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_MAX_ALIASES = 5


def moves_refs(layout: Layout, commands: list[Command], environment: Mapping[str, str], depth: int = 0) -> bool:
    makes_folder = any(command.program == "mktemp" for command in commands)
    for command in commands:
        if command.program == "gh" and ref_commands.gh_moves_refs(command.arguments):
            return True
        if command.program != "git":
            continue
        _, verb, arguments = ref_commands.split_git(command.arguments)
        moves = ref_commands.git_moves_refs(verb, arguments)
        inner = _alias(layout, command) if moves else _for_each_submodule(verb, arguments)
        if inner is not None:
            script = read_script(inner.replace(UNKNOWN, "${__unknown}"), effects.folder_of(command), environment)
            if depth == _MAX_ALIASES or moves_refs(layout, script.commands, environment, depth + 1):
                return True
        elif moves and (ref_commands.is_push(verb, arguments) or _is_in_clone(layout, command, makes_folder)):
            return True
    return False


def _is_in_clone(layout: Layout, command: Command, makes_folder: bool) -> bool:
    """A scratch repository is the agent's own. A folder that cannot be told is taken for one only after `mktemp`."""
    if "--git-dir" in dict(ref_commands.split_git(command.arguments)[0]) or "GIT_DIR" in command.variables:
        return True
    folder = effects.folder_of(command)
    if UNKNOWN in folder:
        return not makes_folder
    other = find_repository(folder)
    return layout.relative(folder, layout.root) is not None or bool(other and other.common_dir == layout.common_dir)


def _alias(layout: Layout, command: Command) -> str | None:
    """The shell text that the subcommand stands for. Git ignores an alias with the name of a command."""
    options, verb, arguments = ref_commands.split_git(command.arguments)
    folder = effects.folder_of(command)
    if UNKNOWN in "".join((verb, *(value for _, value in options))):
        return None
    git = Git(folder if os.path.isdir(folder) else layout.root)
    settings = [word for option in options if option[0] == "-c" for word in option]
    meaning = git.ask(*settings, "config", "--get", f"alias.{verb}")
    if not meaning or verb in git.run("--list-cmds=main,others").split():
        return None
    import shlex

    places = [f"{name}={value}" for name, value in options if name == "--git-dir"]
    program = meaning[1:] if meaning.startswith("!") else f"git {shlex.join([*places, *settings])} {meaning}"
    return f"{program} {shlex.join(arguments)}"


def _for_each_submodule(verb: str, arguments: list[str]) -> str | None:
    if verb != "submodule" or "foreach" not in arguments:
        return None
    words = arguments[arguments.index("foreach") + 1 :]
    while words and words[0].startswith("-"):
        words.pop(0)
    return " ".join(words)
