"""How hooks find Stepwell: a portable shell command, and the per-clone launcher that it tries first."""

from __future__ import annotations

import json
import os
import sys

import stepwell
from stepwell.hosts.table import HOSTS
from stepwell.install.changes import Change, Plan
from stepwell.install.locations import LAUNCHER, launcher_path
from stepwell.model.errors import BadFile
from stepwell.model.wiring import MARKER
from stepwell.store.layout import RECORDS
from stepwell.store.state.paths import shims_folder
from stepwell.system.shell import quote

_ABSENT = "This project uses Stepwell, which is not installed here: nothing is enforced until you run `stepwell init`."
_DAMAGED = "Stepwell cannot start, so nothing is enforced. Install it again, then run `stepwell init`."
# -I -S skips the site module: a quarter of Python's start. Copilot denies every tool if a hook exits with 1.
_PROGRAM = """import sys
sys.path += {folders!a}
try:
    from stepwell.hooks.main import main
except Exception:
    sys.argv[2:3] == ["session-start"] and print({notice!a})
else:
    main()"""

# `done` has judged its own message already, and keeps a copy beside its index: see system/git_commit.py.
_PASS_JUDGED_MESSAGE = (
    'if [ "${2-}" = commit-msg ] && cmp -s "${GIT_INDEX_FILE-}.judged" "${3-}" 2>/dev/null; then exit 0; fi'
)


def hook_command(host: str, event: str, *arguments: str) -> str:
    """Holds no machine path. `command .` keeps a damaged launcher from making the shell exit with 2."""
    row = HOSTS.get(host, HOSTS["portable"])  # git has no row, and no special needs
    notice = quote(json.dumps({row.notice_key: _ABSENT}))
    absent = f'[ ! -d "${{CLAUDE_PROJECT_DIR:-.}}/{RECORDS}" ] || echo {notice}' if event == "session-start" else ":"
    command = (
        f'set -- {" ".join((host, event, *arguments))}; f="${{CLAUDE_PROJECT_DIR:-.}}/.git/{LAUNCHER}"; '
        f'[ -f "$f" ] || f="$(git rev-parse --git-common-dir 2>/dev/null)/{LAUNCHER}"; '
        f'[ ! -f "$f" ] || command . "$f"; '
        f'if command -v {MARKER} >/dev/null; then exec {MARKER} "$@"; fi; {absent}'
    )
    if row.uses_login_shell:
        return f"/bin/sh -c {quote(command)}"
    if row.failure_refuses:
        return f"({command}) || true"
    return command


def plan_launcher(plan: Plan) -> None:
    package = os.path.dirname(stepwell.__file__)
    folders = [os.path.dirname(package), *(path for path in sys.path if path.endswith("-packages"))]
    program = _PROGRAM.format(folders=list(dict.fromkeys(folders)), notice=json.dumps({"systemMessage": _DAMAGED}))
    python = quote(sys.executable)
    launcher = (
        "# Written by `stepwell init` for this clone. Hooks read it; where Stepwell has moved, they try PATH.\n"
        f"{_PASS_JUDGED_MESSAGE}\n"
        f"if [ -x {python} ] && [ -f {quote(f'{package}/hooks/main.py')} ]; then\n"
        f'  exec {python} -I -S -c {quote(program)} "$@"\n'
        "fi\n"
    )
    _own_file(plan, Change(path=launcher_path(plan.layout), text=launcher, purpose="launcher for hooks"))
    shim = f'#!/bin/sh\nexec {python} -P -m stepwell "$@"\n'
    purpose = "`stepwell` for an agent's shell"
    _own_file(plan, Change(path=f"{shims_folder(plan.layout)}/stepwell", text=shim, purpose=purpose, executable=True))


def _own_file(plan: Plan, change: Change) -> None:
    """Nothing in it is the user's, so one that cannot be read is simply replaced."""
    try:
        plan.want(change)
    except BadFile:
        plan.want(change.replace(path=plan.name(change.path), make_way=lambda: None))
