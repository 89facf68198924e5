"""What the plain forms of common commands do: write files, skip git's hooks, or pose as a person."""

from __future__ import annotations

import posixpath
from itertools import takewhile

from stepwell.guards.shell.command import UNKNOWN, Command, Write, join, split_options
from stepwell.guards.shell.first_look import (
    GIT_EDITS,
    GIT_REWINDS,
    HOOK_SWITCHES,
    IN_PLACE_EDITORS,
    OUTPUT_OPTIONS,
)
from stepwell.guards.shell.ref_commands import split_git
from stepwell.model.wiring import MARKER, HostTraces

_MESSAGE_VALUES = (
    "-m -F -C -c -t -S? -u? --message --file --reuse-message --reedit-message --template --author --date --trailer "
    "--fixup --squash --cleanup --pathspec-from-file --grep"
)
_RUN_HOOKS = ("commit", "merge", "push", "pull", "rebase", "am", "cherry-pick", "revert")
_HOOKS_PATH = "core.hookspath"
_CHANGING_SQL = r"(?i)(^|;)\s*(insert|update|delete|replace|drop|alter)\b"
_STRICTER_FOR_AGENTS = (
    "start", "edit", "done", "flow", "phase", "issue", "uninstall", "note", "ask", "reject", "accept", "undo", "board",
)  # fmt: skip
_ONLY_LOOKING = {"--help", "--version", "--dry-run"}


def writes_of(command: Command) -> list[Write]:
    program, arguments = command.program, command.arguments
    if _ONLY_LOOKING & set(arguments):
        return []
    if program == "git":
        return _git_writes(command)
    if program == "find":
        return _find_writes(command)
    if program in ("cp", "mv", "install", "ln", "rsync"):
        return _copy_writes(command)
    if program == "patch":
        return [Write(path=command.cwd, how="scatters")]
    options, operands = split_options(arguments)
    how = "removes" if program in ("rm", "unlink", "shred") else "replaces"
    if program in ("tee", "sponge") and {"-a", "--append"} & dict(options).keys():
        how = "appends"
    files = operands if program in ("rm", "unlink", "shred", "tee", "sponge") else _files_changed(command)
    return [Write(path=command.path(file), how=how) for file in files]


def makes_commit(command: Command) -> bool:
    if _ONLY_LOOKING & set(command.arguments):
        return False
    if command.program == "git":
        return _git(command)[0] == "commit"
    return stepwell_verb(command) == "commit" and "--records" not in command.arguments


def stepwell_moves_on(command: Command) -> bool:
    """Whether it is a command of Stepwell's that starts work, commits or tags."""
    verb, words = stepwell_verb(command), set(command.arguments)
    if verb is None or "--dry-run" in words:
        return False
    closes = verb in ("phase", "issue") and bool(words & {"close", "rollback"})
    return closes or verb in ("start", "done", "commit", "run", "accept", "undo") or "--commit" in words


def folder_of(command: Command) -> str:
    return _git(command)[3] if command.program == "git" else command.cwd


def reaches_past_folder(command: Command) -> bool:
    """Whether a git command may act on a repository other than its folder's."""
    options = {word.partition("=")[0] for word in command.arguments}
    return bool(options & {"--global", "--system", "--file", "-f", "--git-dir"}) or "GIT_DIR" in command.variables


def skips_git_hooks(command: Command) -> str | None:
    """The means, as a name that holds nothing of the command's own text."""
    if command.program in ("pre-commit", "lefthook", "husky") and command.arguments[:1] == ["uninstall"]:
        return f"{command.program} uninstall"
    if command.program != "git":
        return None
    verb, arguments, settings, _ = _git(command)
    if verb == "config":
        return "core.hooksPath" if _sets_hooks_path(arguments) else None
    if verb == "commit-tree":
        return "git commit-tree"
    if verb not in _RUN_HOOKS:
        return None
    options = dict(split_options(arguments, _MESSAGE_VALUES)[0])
    if any(len(name) > 8 and "--no-verify".startswith(name) for name in options):
        return "--no-verify"
    if verb in ("commit", "am") and "-n" in options:
        return "-n"
    settings += [value or "" for name, value in command.variables.items() if name.startswith("GIT_CONFIG_")]
    if any(_HOOKS_PATH in setting.lower() for setting in settings):
        return "core.hooksPath"
    switched = {name: value for name in HOOK_SWITCHES if (value := command.variables.get(name))}
    return next((name for name, value in switched.items() if name not in ("HUSKY", "LEFTHOOK") or value == "0"), None)


def stepwell_verb(command: Command) -> str | None:
    if command.program != "stepwell" or {"-h", "--help"} & set(command.arguments):
        return None
    return next((word for word in command.arguments if not word.startswith("-")), None)


def poses_as_person(command: Command, hosts: HostTraces) -> bool:
    """Whether it gives, or forges, an answer that only a person may give."""
    if command.program == "claude":
        return _is_given(command, r"\A\s*/\S*approve\b")
    if command.program == MARKER:
        return bool({"expansion", "after-tool", "prompt"} & set(command.arguments))
    verb = stepwell_verb(command)
    disguised = any(name == "*" or name.startswith(hosts.agent_variables) for name in command.variables)
    return verb in ("approve", "pause") or (disguised and verb in _STRICTER_FOR_AGENTS)


def _is_given(command: Command, pattern: str) -> bool:
    import re  # too slow to import for every command

    return any(re.search(pattern, text) for text in (*command.arguments, command.input))


def _files_changed(command: Command) -> list[str]:
    program, arguments = command.program, command.arguments
    if program in IN_PLACE_EDITORS:
        takers = "-e -f -l -i? --expression --file" if "sed" in program else "-e -E -i? -I? -M? -m? -F? -r?"
        options, operands = split_options([word for word in arguments if word], takers)
        names = dict(options).keys()
        has_script = names & {"-e", "-f", "--expression", "--file"} or ("-E" in names and "sed" not in program)
        return operands[0 if has_script else 1 :] if names & {"-i", "--in-place"} else []
    if program in ("awk", "gawk"):
        options, operands = split_options(arguments, "-i -f -v -F")
        return operands[0 if "-f" in dict(options) else 1 :] if ("-i", "inplace") in options else []
    if program in OUTPUT_OPTIONS:
        outputs = (f"-{OUTPUT_OPTIONS[program]}", "--output", "--output-document")
        options, _ = split_options(arguments, " ".join((*outputs, "-H", "-X", "-d", "-k", "-t")))
        return [value for name, value in options if name in outputs and value != "-"]
    if program == "dd":
        return [word[3:] for word in arguments if word.startswith("of=")]
    if program in ("touch", "truncate"):
        return split_options(arguments, "-r -d -t -s --size --reference --date")[1]
    if program == "chmod":
        mode, *files = [word for word in arguments if word not in ("-R", "-v", "-f", "--")] or [""]
        return [] if "+" in mode else files
    if program == "sqlite3" and _is_given(command, _CHANGING_SQL):
        return [word for word in arguments if not word.startswith("-")][:1]
    return []


def _copy_writes(command: Command) -> list[Write]:
    takers = "-e --exclude --include" if command.program == "rsync" else "-t -m -o -g -S --target-directory"
    pairs, sources = split_options(command.arguments, takers)
    options = dict(pairs)
    if command.program == "rsync" and "-n" in options:
        return []
    folder = None if command.program == "rsync" else options.get("-t") or options.get("--target-directory")
    target = folder or (sources.pop() if len(sources) > 1 else None)
    if target is None or (command.program == "rsync" and ":" in target):
        return []
    names = [posixpath.basename(source.rstrip("/")) for source in sources]
    gone = [Write(path=command.path(source)) for source in sources if command.program == "mv"]
    return [*gone, *(Write(path=command.path(target), name=name) for name in names)]


def _find_writes(command: Command) -> list[Write]:
    words = command.arguments
    folders = [*takewhile(lambda word: not word.startswith(("-", "(", "!")), words)] or ["."]
    found = [f"{folder}/{UNKNOWN}" for folder in folders]
    writes = [Write(path=command.path(path), how="removes") for path in found if "-delete" in words]
    rest = iter(words)
    for word in rest:
        if word in ("-exec", "-execdir"):
            inner = [each.replace("{}", found[0]) for each in takewhile(lambda each: each not in (";", "+"), rest)]
            run = command.replace(words=inner)
            writes += [] if run.program == "find" else writes_of(run)
    return writes


def _git(command: Command) -> tuple[str, list[str], list[str], str]:
    """The subcommand, its arguments, the settings given before it, and the folder that it runs in."""
    options, verb, arguments = split_git(command.arguments)
    cwd = command.cwd
    for name, value in options:
        cwd = join(cwd, value) if name == "-C" else cwd
    return verb, arguments, [value for name, value in options if name in ("-c", "--config-env")], cwd


def _git_writes(command: Command) -> list[Write]:
    verb, arguments, _, cwd = _git(command)
    pairs, operands = split_options(arguments)
    options = dict(pairs).keys()
    only_looks = (
        (verb in ("rm", "mv", "clean") and options & {"-n", "--cached"})
        or (verb == "apply" and options & {"--check", "--stat", "--numstat", "--summary"})
        or (verb == "stash" and operands[:1] in (["list"], ["show"]))
        or (verb == "reset" and "--hard" not in options)
    )
    if only_looks or verb not in (*GIT_EDITS, *GIT_REWINDS):
        return []
    if verb in ("rm", "mv"):
        return [Write(path=join(cwd, operand)) for operand in operands]
    return [Write(path=cwd, how="rewinds" if verb in GIT_REWINDS or "--abort" in options else "scatters")]


def _sets_hooks_path(arguments: list[str]) -> bool:
    pairs, operands = split_options(arguments, "-f --file --type --default")
    names, operands = dict(pairs).keys(), [operand.lower() for operand in operands]
    if _HOOKS_PATH not in operands or operands[0] == "get" or any(name.startswith("--get") for name in names):
        return False
    return operands[-1] != _HOOKS_PATH or operands[0] == "unset" or bool(names & {"--unset", "--unset-all"})
