"""Go, Cargo and Bun load no probe. A wrapper on the check's PATH starts the real program, and reports as a probe does.

Only their `test` command is wrapped. The real program gets the PATH without the wrapper, so its tests never meet it.
"""

from __future__ import annotations

import importlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator

import stepwell
from stepwell.core.proof.runners.base import Case, Run, Unreadable

_START = f"import sys; sys.path.append(sys.argv.pop(1)); from {__name__} import main; main(*sys.argv[1:])"
_SCRIPT = """#!/bin/sh
whole=$PATH own=:{folder}: PATH=:$PATH:
while [ "${{PATH#*"$own"}}" != "$PATH" ]; do PATH=${{PATH%%"$own"*}}:${{PATH#*"$own"}}; done
PATH=${{PATH#:}}; PATH=${{PATH%:}}
real=$(command -v {program}) || exec {program} "$@"
# A version manager may hand the call back to this script.
[ "$STEPWELL_WRAPPED" = $$ ] && exec "$real" "$@"
export STEPWELL_WRAPPED=$$
{lines}
PATH=$whole
exec "$real" "$@"
"""


def put_on_path(run: Run, program: str, lines: str) -> None:
    """A script that runs these lines and then the real program, which keeps it on PATH for what it goes on to start."""
    folder = f"{run.folder}/bin-{program}"
    os.mkdir(folder)
    with open(f"{folder}/{program}", "w", encoding="utf-8") as file:
        file.write(_SCRIPT.format(folder=shlex.quote(folder), program=program, lines=lines))
    os.chmod(f"{folder}/{program}", 0o700)
    if os.access(f"{folder}/{program}", os.X_OK):  # the folder for temporary files may be mounted noexec
        run.variables["PATH"] = f"{folder}{os.pathsep}{run.variables.get('PATH', os.defpath)}"


def ask(run: Run, program: str) -> None:
    """The module named after the program provides `runs_tests(arguments)` and `run_tests(call)`."""
    if shutil.which(program, path=run.variables.get("PATH")):  # a script may ask whether it is installed
        python = shlex.join([sys.executable, "-I", "-c", _START, os.path.dirname(stepwell.__path__[0]), program])
        is_test = 'case " $* " in *" test "* | " t "*) [ -d "$STEPWELL_REPORTS" ]'
        put_on_path(run, program, f'{is_test} && exec {python} "$real" "$whole" "$@";; esac')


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
            yield from it.stdout or ()
        self.code = it.returncode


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
