"""Go, Cargo and Bun load no probe. A wrapper on the check's PATH starts the real program, and reports as a probe does.

Only their `test` command is wrapped. The real program gets the PATH without the wrapper, so its tests never meet it.
"""

from __future__ import annotations

import importlib
import io
import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator

import stepwell
from stepwell.core.proof.runners.base import Case, Run, Runner, Unreadable, rewrite_commands

_START = f"import sys; sys.path.append(sys.argv.pop(1)); from {__name__} import main; main(*sys.argv[1:])"
_SCRIPT = """#!/bin/sh
{naming}
whole=$PATH own=:{folder}: PATH=:$PATH:
while [ "${{PATH#*"$own"}}" != "$PATH" ]; do PATH=${{PATH%%"$own"*}}:${{PATH#*"$own"}}; done
PATH=${{PATH#:}}; PATH=${{PATH%:}}
real=$(command -v "$program") || exec "$program" "$@"
# A version manager may hand the call back to this script.
[ "$STEPWELL_WRAPPED" = $$ ] && exec "$real" "$@"
export STEPWELL_WRAPPED=$$
{lines}
PATH=$whole
exec "$real" "$@"
"""


def put_on_path(run: Run, program: str, lines: str) -> None:
    """A script that runs these lines and then the real program, which keeps it on PATH for what it goes on to start."""
    # Without the program there is no script, because a command may ask whether it is installed.
    if shutil.which(program, path=run.variables.get("PATH")) and _write_script(run, program, program, lines):
        run.variables["PATH"] = f"{run.folder}/bin-{program}{os.pathsep}{run.variables.get('PATH', os.defpath)}"


def _write_script(run: Run, program: str, name: str, lines: str) -> str | None:
    """Its path, unless the folder for temporary files is mounted noexec."""
    folder = f"{run.folder}/bin-{program}"
    naming = f"program={program}" if name == program else "program=$1; shift"
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/{name}", "w", encoding="utf-8") as file:
        file.write(_SCRIPT.format(naming=naming, folder=shlex.quote(folder), lines=lines))
    os.chmod(file.name, 0o700)
    return file.name if os.access(file.name, os.X_OK) else None


class Wrapped(Runner):
    """The module named after its program provides `runs_tests(arguments)` and `run_tests(call)`."""

    program: str

    def ask(self, run: Run) -> None:
        put_on_path(run, self.program, self._lines())

    def reaching(self, command: str, run: Run) -> str:
        """The command may give the program's path, or a PATH of its own."""
        if not self.is_named_in(command):
            return command
        script = _write_script(run, self.program, "stepwell-wrapper", self._lines())
        pattern = rf"""(?:[^\s;&|'"=]*/)?(?=(?:{self.called})\b){self.program} """
        return rewrite_commands(command, pattern, lambda own: f"{shlex.quote(script)} {own}") if script else command

    def _lines(self) -> str:
        python = shlex.join([sys.executable, "-I", "-c", _START, os.path.dirname(stepwell.__path__[0]), self.program])
        is_test = 'case " $* " in *" test "* | " t "*) [ -d "$STEPWELL_REPORTS" ]'
        return f'{is_test} && exec {python} "$real" "$whole" "$@";; esac'


class Call:
    """One start of the real program."""

    def __init__(self, program: str, arguments: list[str], folder: str) -> None:
        self.program, self.arguments = program, arguments
        self.report = f"{folder}/{time.time_ns()}-{os.getpid()}.cases"
        self.code: int | None = None
        with open(f"{folder}/selection.json", encoding="utf-8") as file:
            # Each chosen file's real path, with its chosen tests, or None for all of them.
            self.chosen: dict[str, list[str] | None] | None = json.load(file)

    def answer(self, *arguments: str) -> str:
        asked = subprocess.run([self.program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return asked.stdout.decode(errors="replace")

    def run(self, arguments: list[str]) -> None:
        self.code = subprocess.call([self.program, *arguments], close_fds=False)  # make's jobserver is a descriptor

    def lines(self, arguments: list[str], *, with_errors: bool = False) -> Iterator[bytes]:
        """What it prints, as it prints it. The caller passes that on with `show`."""
        errors = subprocess.STDOUT if with_errors else None
        with subprocess.Popen([self.program, *arguments], stdout=subprocess.PIPE, stderr=errors, close_fds=False) as it:
            pipe, unended = it.stdout.fileno() if it.stdout else -1, bytearray()
            while chunk := _next_output(pipe, it):
                unended += chunk
                if end := b"\n" in chunk and unended.rfind(b"\n") + 1:
                    yield from io.BytesIO(unended[:end])
                    del unended[:end]
            if unended:
                yield bytes(unended)
        self.code = it.returncode


def _next_output(pipe: int, program: subprocess.Popen[bytes]) -> bytes:
    """Nothing once the program has ended, even if a server that a test left running holds the pipe open."""
    while True:
        has_ended = program.poll() is not None
        if select.select([pipe], [], [], 0 if has_ended else 0.1)[0]:
            return os.read(pipe, 65536)
        if has_ended:
            return b""


def show(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def main(name: str, program: str, whole_path: str, *arguments: str) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    module = importlib.import_module(f"{__package__}.{name}")
    if not module.runs_tests(list(arguments)):
        os.execve(program, [program, *arguments], {**os.environ, "PATH": whole_path})
    call = Call(program, list(arguments), os.environ.pop("STEPWELL_REPORTS"))
    with open(call.report, "w", encoding="utf-8") as report:
        try:
            cases: list[Case] = module.run_tests(call)
            json.dump([case.as_dict() for case in cases], report)
        except Unreadable as cause:
            json.dump(str(cause), report)
        except Exception as error:  # whatever became of the report, the result is the real program's
            json.dump(f"the results of {name} could not be read ({error!r})", report)
            if call.code is None:
                call.run(call.arguments)
    code = call.code or 0
    sys.exit(128 - code if code < 0 else code)
