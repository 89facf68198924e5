"""prusik (PyPI) and Backlog.md (npm), installed in a scratch folder and measured as Stepwell is."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scratch import Scratch
from timing import measure, peak_mebibytes, table

PRUSIK, BACKLOG = "0.230.0", "1.52.0"
_BACKLOG_PAIRS = 3  # one run takes seconds


def compare(options):
    with tempfile.TemporaryDirectory(prefix="stepwell-peers-") as name:
        folder = Path(name)
        rows = [*_prusik(folder / "prusik", options), *_backlog(folder / "backlog", options)]
    return table(["Peer", "Case", "Multiple"], rows)


def _install(*argv):
    subprocess.run(argv, check=True, stdout=sys.stderr)


def _prusik(folder, options):
    tools = folder / "venv/bin"
    _install(sys.executable, "-m", "venv", folder / "venv")
    _install(tools / "pip", "install", "--quiet", f"prusik=={PRUSIK}")
    # Its path file would slow every start of that environment's Python, which is not prusik's doing.
    _install(tools / "pip", "uninstall", "--quiet", "--yes", "setuptools")
    project = Scratch(folder)
    project.env["PATH"] = f"{tools}{os.pathsep}{project.env['PATH']}"
    project.run("prusik", "init")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.path / "src/part1/module1.py")}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "python -m pytest -q"}, "tool_response": {"stdout": "ok"}}
    cases = {
        "Session start": ("SessionStart", {"source": "startup"}),
        "Before an edit": ("PreToolUse", edit),
        "After a shell command": ("PostToolUse", shell),
        "Stop": ("Stop", {"stop_hook_active": False}),
    }
    for case, (event, fields) in cases.items():
        figure = measure(project.hook(event, marker="prusik", **fields), pairs=options.pairs, clock=options.clock)
        yield f"prusik {PRUSIK}", case, f"{figure.multiple:.1f}"


def _backlog(folder, options):
    _install(
        "npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefix", folder, f"backlog.md@{BACKLOG}"
    )
    program = next(folder.glob("node_modules/backlog.md-*/backlog"))  # the program itself, without its Node wrapper
    for size in options.sizes:
        project = Scratch(folder / str(size))
        local_only = ("--check-branches", "false", "--include-remote", "false")
        project.run(program, "init", "Bench", "--defaults", "--agent-instructions", "none", *local_only)
        for number in range(1, size + 1):
            project.write(
                f"backlog/tasks/task-{number} - Handle-case-{number}.md",
                f"---\nid: TASK-{number}\ntitle: Handle case {number} of the export\nstatus: To Do\nassignee: []\n"
                f"created_date: '2026-01-01 00:00'\nlabels: []\ndependencies: []\n"
                f"priority: {('high', 'low')[number % 2]}\n---\n\nWhat this task is for, in a line or two.\n",
            )
        project.commit()
        command = project.command(program, "task", "list", "--ready", "--sort", "priority", "--limit", "1", "--plain")
        figure = measure(command, pairs=_BACKLOG_PAIRS, clock=options.clock)
        if "Handle case" not in figure.output:
            sys.exit(f"Backlog.md named no task:\n{figure.output}")
        cell = f"{figure.multiple:.0f} ({peak_mebibytes(command):.0f} MiB)"
        yield f"Backlog.md {BACKLOG}", f"Next task of {size:,}", cell
