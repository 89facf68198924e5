"""Measure every speed budget, and print the tables of docs/reference/performance.md.

    python benchmarks/budgets.py [--peers] [--sizes 100 1000 10000] [--pairs 15] [--clock cpu]

It exits with 1 when a budget is missed.
"""

import argparse
import json
import os
import platform
import re
import statistics
import sys
import tempfile
import uuid
from pathlib import Path

import peers
from scratch import BIN, agent, stepwell_project
from timing import measure, peak_mebibytes, table

LOGGED_EVENTS = 100_000
SHAPES = {"pending": "all pending", "done": "all but ten done", "steps": "steps in phases of 50"}
CONTEXT_BUDGET = 6000
MEMORY_BUDGET = 100


class Results:
    def __init__(self, options):
        self.options = options
        self.cells = {}  # (case, budget as shown) to one cell for each size
        self.bare_seconds = []
        self.missed = False

    def note(self, case, shown_budget, value, budget, digits=1):
        over = budget is not None and round(value, digits) > budget
        self.missed |= over
        cell = f"{value:,.{digits}f}"
        self.cells.setdefault((case, shown_budget), []).append(f"**{cell}**" if over else cell)

    def time(self, case, budget, command, *, shown_budget=None, expect="", before=lambda: None, pairs=None):
        """With no `expect`, the command must be silent: an objection would be another case."""
        figure = measure(command, pairs=pairs or self.options.pairs, clock=self.options.clock, before=before)
        if expect not in figure.output or (figure.output and not expect):
            sys.exit(f"{case}: unexpected output:\n{figure.output}")
        self.bare_seconds.append(figure.bare_seconds)
        self.note(case, shown_budget or budget or "none", figure.multiple, budget, 2 if (budget or 3) < 3 else 1)


def queue_cases(results, project, size, shape):
    start = project.hook("SessionStart", source="startup")

    def new_session():
        start.stdin = project.hook("SessionStart", session=str(uuid.uuid4()), source="startup").stdin

    project.run(BIN / "stepwell", "drift")  # builds the index, and judges the commit that filled the project
    case, budget = f"Session start, {SHAPES[shape]}", 3.5 if size <= 100 else 6
    results.time(case, budget, start, shown_budget="3.5 at 100, 6", expect="Next: start", before=new_session)
    next_command = project.command(BIN / "stepwell", "next")
    results.time(f"`next`, {SHAPES[shape]}", 10, next_command, expect="stepwell start")
    if shape == "steps":
        results.note("`next`, peak MiB", MEMORY_BUDGET, peak_mebibytes(next_command), MEMORY_BUDGET, 0)
        slow_cases(results, project, start, next_command)


def slow_cases(results, project, start, next_command):
    """What is remembered has to be worked out once."""

    def commit_a_task():
        name = f"n{uuid.uuid4().hex[:6]}"
        project.write(f".stepwell/tasks/{name}.md", f"---\nid: {name}\ntitle: New\nstatus: pending\n---\n")
        project.commit()

    def delete_index():
        (project.path / ".git/stepwell/tasks.index").unlink()

    results.time("Session start, just after a pull", None, start, expect="Next: start", before=commit_a_task, pairs=3)
    results.time("`next`, no index yet", None, next_command, expect="stepwell start", before=delete_index, pairs=1)


def frequent_cases(results, project):
    """With a task in progress, so that its guards are on."""
    project.run(BIN / "stepwell", "start", **agent())
    path = str(project.path / "src/part1/module1.py")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "1", "new_string": "2"}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "python -m pytest -q tests/ 2>&1 | tail -20"}}
    git = {"tool_name": "Bash", "tool_input": {"command": "git status --short && git diff src/"}}
    large = {"tool_name": "Write", "tool_input": {"file_path": path, "content": ("x" * 79 + "\n") * 65536}}
    results.time("Prompt hook, ordinary prompt", 1.4, project.hook("UserPromptSubmit", prompt="Why is it slow?"))
    results.time("Before an edit", 2.0, project.hook("PreToolUse", **edit))
    results.time("Before a shell command", 2.0, project.hook("PreToolUse", **shell))
    results.time("Before `git status`", 2.0, project.hook("PreToolUse", **git))
    results.time("Before writing a 5 MB file", None, project.hook("PreToolUse", **large))
    results.time("After an edit", 2.0, project.hook("PostToolUse", **edit, tool_response={"filePath": path}))
    results.time("After a shell command", 2.0, project.hook("PostToolUse", **shell, tool_response={"stdout": "ok"}))
    results.time("Stop", 2.5, project.hook("Stop", stop_hook_active=False, background_tasks=[]))
    log = project.command(BIN / "stepwell", "log", "--kind", "claim")
    results.time("`log --kind claim`", None, log, expect="claimed")


def always_on_characters(project):
    """The instructions, the brief, and the name and description of each skill and agent that the model is shown."""
    start = project.hook("SessionStart", source="startup")
    brief = json.loads(project.run(*start.argv, stdin=start.stdin))["hookSpecificOutput"]["additionalContext"]
    total = len(brief) + len((project.path / "CLAUDE.md").read_text())
    for path in (project.path / ".claude").rglob("*.md"):
        text = path.read_text()
        head = text.partition("\n---")[0]
        if path.parent.name == "rules" and not re.search(r"^paths:", head, re.M):
            total += len(text)
        elif text.startswith("---") and not re.search(r"^disable-model-invocation: true", head, re.M):
            total += sum(map(len, re.findall(r"^(?:name|description|when_to_use): (.*(?:\n .*)*)", head, re.M)))
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10000], help="numbers of tasks")
    parser.add_argument("--pairs", type=int, default=15, help="runs of each case, each with a bare start")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu is steadier on a busy machine")
    parser.add_argument("--peers", action="store_true", help="also install and measure prusik and Backlog.md")
    options = parser.parse_args()
    results = Results(options)
    for size in options.sizes:
        for shape in SHAPES:
            print(f"{size:,} tasks, {SHAPES[shape]}", file=sys.stderr)
            with tempfile.TemporaryDirectory(prefix="stepwell-benchmark-") as folder:
                project = stepwell_project(Path(folder), size, shape, LOGGED_EVENTS if shape == "steps" else 0)
                os.sync()
                queue_cases(results, project, size, shape)
                if shape == "steps":
                    characters = always_on_characters(project)
                    results.note("Always-on context, characters", f"{CONTEXT_BUDGET:,}", characters, CONTEXT_BUDGET, 0)
                    frequent_cases(results, project)
    rows = sorted(results.cells.items(), key=lambda row: not row[0][0].startswith("Session"))
    sizes = [f"{size:,} tasks" for size in options.sizes]
    print(table(["Case", "Budget", *sizes], [[*case, *cells] for case, cells in rows]))
    print(
        f"\n{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}; "
        f"{options.clock} time, median of {options.pairs} pairs. "
        f"A bare start took {statistics.median(results.bare_seconds) * 1000:.0f} ms."
    )
    if options.peers:
        print(f"\n{peers.compare(options)}")
    return int(results.missed)


if __name__ == "__main__":
    sys.exit(main())
