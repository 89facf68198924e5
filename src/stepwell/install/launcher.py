"""How hooks find Stepwell: a portable shell command, and the per-clone launcher that it tries first."""

from __future__ import annotations

import json
import os
import sys

import stepwell
from stepwell.install.changes import Change, Plan
from stepwell.install.locations import LAUNCHER, MARKER, launcher_path, shims_folder
from stepwell.system.shell import quote

_ABSENT = "This project uses Stepwell, which is not installed here: nothing is enforced until you run `stepwell init`."


def hook_command(host: str, event: str, *arguments: str) -> str:
    """Holds no machine path. `command .` keeps a damaged launcher from making the shell exit with 2."""
    absent = f"echo {quote(json.dumps({'systemMessage': _ABSENT}))}" if event == "session-start" else ":"
    return (
        f'set -- {" ".join((host, event, *arguments))}; f="${{CLAUDE_PROJECT_DIR:-.}}/.git/{LAUNCHER}"; '
        f'[ -f "$f" ] || f="$(git rev-parse --git-common-dir 2>/dev/null)/{LAUNCHER}"; '
        f'[ ! -f "$f" ] || command . "$f"; '
        f'if command -v {MARKER} >/dev/null; then exec {MARKER} "$@"; fi; {absent}'
    )


def plan_launcher(plan: Plan) -> None:
    package = os.path.dirname(stepwell.__file__)
    folders = [os.path.dirname(package), *(path for path in sys.path if path.endswith("-packages"))]
    # -I -S skips the site module: a quarter of Python's start.
    prelude = f"import sys; sys.path += {list(dict.fromkeys(folders))!a}; from stepwell"
    python = quote(sys.executable)
    launcher = (
        "# Written by `stepwell init` for this clone. Hooks read it; where Stepwell has moved, they try PATH.\n"
        f"if [ -x {python} ] && [ -f {quote(f'{package}/hooks/main.py')} ]; then\n"
        f'  exec {python} -I -S -c {quote(f"{prelude}.hooks.main import main; main()")} "$@"\n'
        "fi\n"
    )
    plan.want(Change(path=launcher_path(plan.layout), text=launcher, purpose="launcher for hooks"))
    shim = f'#!/bin/sh\nexec {python} -P -m stepwell "$@"\n'
    purpose = "`stepwell` for an agent's shell"
    plan.want(Change(path=f"{shims_folder(plan.layout)}/stepwell", text=shim, purpose=purpose, executable=True))
