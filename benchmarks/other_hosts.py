"""Measure the hook budgets of the hosts other than Claude Code, and print the table of docs/reference/hosts.md.

python benchmarks/other_hosts.py [--pairs 15] [--clock cpu]

It exits 1 when a budget is missed.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from scratch import BIN, SESSION, agent, stepwell_project
from timing import measure, table

from stepwell.hosts.table import HOSTS
from stepwell.install.settings import registered

SHELL_TOOLS = {"codex": "Bash", "gemini": "run_shell_command", "copilot": "bash", "cursor": "Shell"}
BUDGETS = {"prompt": 1.4, "before-tool": 1.4, "after-tool": 1.4, "stop": 1.4, "session-start": 3.5}


def hook(project, host, kind):
    """All four hosts start a hook through bash, or through the person's shell."""
    event = HOSTS[host].event_name(kind)
    line = dict(registered(json.loads((project.path / HOSTS[host].settings).read_text())))[event]
    payload = {"session_id": SESSION, "cwd": str(project.path), "source": "startup", "prompt": "Why is it slow?"}
    if kind.endswith("tool"):
        payload |= {"tool_name": SHELL_TOOLS[host], "tool_input": {"command": "python -m pytest -q tests/"}}
    return project.command("bash", "-c", line, stdin=json.dumps(payload))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pairs", type=int, default=15, help="runs of each case, each with a bare start")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu is steadier on a busy machine")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory(prefix="stepwell-benchmark-") as folder:
        project = stepwell_project(Path(folder), 100)
        project.run(BIN / "stepwell", "init", *(f"--host={host}" for host in SHELL_TOOLS))
        project.run(BIN / "stepwell", "drift")
        project.run(BIN / "stepwell", "start", **agent())
        figures = {
            kind: [round(measure(hook(project, host, kind), **options).multiple, 2) for host in SHELL_TOOLS]
            for kind in BUDGETS
        }
    rows = [
        [kind, budget, *(f"**{each:.2f}**" if each > budget else f"{each:.2f}" for each in figures[kind])]
        for kind, budget in BUDGETS.items()
    ]
    print(table(["Hook", "Budget", *(HOSTS[host].title for host in SHELL_TOOLS)], rows))
    sys.exit(any(max(figures[kind]) > budget for kind, budget in BUDGETS.items()))


if __name__ == "__main__":
    main()
