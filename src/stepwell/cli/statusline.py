"""`stepwell statusline`."""

from __future__ import annotations

import select
import sys

import click

from stepwell.cli.base import Call, Reply, command
from stepwell.hooks.statusline import facts_for
from stepwell.status.statusline import statusline_json

_INPUT_WAIT_SECONDS = 0.2


@command("statusline", examples=("statusline", "statusline --install"))
@click.option("--install", is_flag=True, help="Make it Claude Code's status line in this clone, unless one is set.")
def statusline(call: Call, install: bool) -> Reply:
    """Print one line: the phase, the task, its stage, and any gate that is waiting.

    It takes the folder from a host's JSON on stdin, if there is any. Outside a project it prints nothing.
    """
    if install:
        from stepwell.install.statusline import install_statusline

        path = install_statusline(call.project.layout)
        return Reply(data={"path": path}, text=f"The status line is set in {path}.")
    data = statusline_json(facts_for(_host_input()))
    return Reply(data=data, text=str(data["line"]))


def _host_input() -> str:
    """Nothing from a terminal, nor from a pipe that its writer leaves open and silent."""
    try:
        waiting = not sys.stdin.isatty() and select.select([sys.stdin], [], [], _INPUT_WAIT_SECONDS)[0]
        return sys.stdin.read() if waiting else ""
    except (AttributeError, OSError, ValueError):
        return ""
