"""One simple command of a shell script, and the program that it really runs."""

from __future__ import annotations

import posixpath

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

UNKNOWN = "\0"  # stands for an expansion whose value cannot be told

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Programs that run their operands, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -C -D --user --group", "doas": "-u", "command": "", "builtin": "", "exec": "-a", "nohup": "",
    "time": "-f -o", "nice": "-n", "setsid": "", "stdbuf": "-i -o -e", "unbuffer": "", "timeout": "-k -s --signal",
    "env": "-u --unset -C --chdir", "xargs": "-I -n -P -L -d -a -s -E", "npx": "-p --package",
    "uvx": "--from --with -p --python", "uv run": "--with --project --directory -p --python --extra --group",
    "uv tool run": "--from --with -p --python", "poetry run": "", "pipx run": "--spec", "pipenv run": "",
}  # fmt: skip
_MAX_WRAPPERS = 10


class Command(Record):
    words: list[str] = []
    variables: dict[str, str | None] = {}  # that the script has set for it; None is unset, and `*` is all of them
    cwd: str
    input: str = ""  # a here-document

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]

    def path(self, word: str) -> str:
        return join(self.cwd, word)


class Write(Record):
    path: str  # absolute; it may hold UNKNOWN or a pattern
    name: str = ""  # what is written inside `path`, if that is a folder
    how: str = "replaces"  # or appends, removes, rewinds (to what git has), or scatters (to some files under `path`)


class Script(Record):
    commands: list[Command]
    redirects: list[Write]


class Scope:
    """What the commands so far have changed for the next."""

    def __init__(self, cwd: str, variables: Mapping[str, str | None]) -> None:
        self.cwd, self.variables = cwd, dict(variables)

    def run(self, words: list[str], own: Mapping[str, str | None], fed: str, environment: Mapping[str, str]) -> Command:
        """The command of these words, with its own variables and its input."""
        command = unwrapped(Command(words=words, variables={**self.variables, **own}, cwd=self.cwd, input=fed))
        if command.program in ("cd", "pushd", "popd"):
            default = "~" if command.program == "cd" else "-"
            folder = next((word for word in command.arguments if word not in ("--", "-P", "-L")), default)
            named = {"~": environment.get("HOME"), "-": self.variables.get("OLDPWD")}
            self.variables["OLDPWD"], self.cwd = self.cwd, join(self.cwd, named.get(folder, folder) or UNKNOWN)
        return command


def is_name(word: str) -> bool:
    """Of a variable."""
    return word.isidentifier() and word[0].isascii()


def join(folder: str, word: str) -> str:
    return word if word.startswith(UNKNOWN) else posixpath.join(folder, word)


def unwrapped(command: Command) -> Command:
    """Without `env`, `sudo`, `uv run` and their like."""
    for _ in range(_MAX_WRAPPERS):
        words = [command.program, *command.arguments]
        if words[0].rstrip("0123456789.") == "python" and "-m" in words[1:4]:
            return command.replace(words=words[words.index("-m") + 1 :])
        wrapper = next((name for size in (3, 2, 1) if (name := " ".join(words[:size])) in _WRAPPERS), None)
        if wrapper is None or (wrapper == "command" and words[1:2] in (["-v"], ["-V"])):
            return command
        command = _inside(command, wrapper, words[len(wrapper.split()) :])
    return command


def inner_scripts(command: Command) -> list[str]:
    """The shell text that it runs."""
    program, arguments = command.program, command.arguments
    if program == "eval":
        return [" ".join(arguments)]
    if program in ("tmux", "screen", "watch"):
        return [word for word in arguments if " " in word]
    if program in (*_SHELLS, "script", "su"):
        for index, word in enumerate(arguments):
            if word == "--command" or (word[:1] == "-" and "c" in word and word[1:].isalpha() and word.isascii()):
                return [each for each in arguments[index + 1 :] if not each.startswith("-")][:1]
        return [command.input] if all(word.startswith("-") for word in arguments) else []
    return []


def split_options(arguments: list[str], with_value: str = "") -> tuple[list[tuple[str, str]], list[str]]:
    """Options with their values, and operands, as getopt reads them. `with_value` lists options, space-separated."""
    takers, options = with_value.split(), []
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            options.append((name, value if equals or name not in takers else next(words, "")))
        elif word.startswith("-") and len(word) > 1:
            for index, letter in enumerate(word[1:], 2):
                # An option listed as `-i?` has a value only when it is attached.
                if f"-{letter}" in takers or f"-{letter}?" in takers:
                    options.append((f"-{letter}", word[index:] or (next(words, "") if f"-{letter}" in takers else "")))
                    break
                options.append((f"-{letter}", ""))
        else:
            operands.append(word)
    return options, operands


def _inside(command: Command, wrapper: str, words: list[str]) -> Command:
    variables, cwd, takers = dict(command.variables), command.cwd, _WRAPPERS[wrapper].split()
    rest = iter(words)
    inner: list[str] = []
    for word in rest:
        name, equals, value = word.partition("=")
        if equals and is_name(name):
            variables[name] = value
        elif not word.startswith("-"):
            inner = [*rest] if wrapper == "timeout" else [word, *rest]
        else:
            name, value = (name, value) if word.startswith("--") else (word[:2], word[2:])
            value = value or (next(rest, "") if name in takers else "")
            if wrapper == "env" and name in ("-u", "--unset", "-i", "-", "--ignore-environment"):
                variables[value if name in takers else "*"] = None
            elif wrapper == "env" and name in ("-C", "--chdir"):
                cwd = join(cwd, value)
    # The operands that xargs adds are most often files under the present folder.
    words = [*inner, f"./{UNKNOWN}"] if wrapper == "xargs" and inner else inner
    return command.replace(words=words, variables=variables, cwd=cwd)
