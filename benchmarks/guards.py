"""The before-tool hook's cost, on the quick path and with the shell parser: `uv run benchmarks/guards.py`."""

import sys
import tempfile
from pathlib import Path

from scratch import BIN, stepwell_project
from timing import measure, table

PAIRS = 31
STATES = {"no task": None, "a task": ("start",), "a read-only stage": ("flow", "start", "apex")}
COMMANDS = (
    "pytest -q 2>&1 | tail -20",
    'git add -A && git commit -m "feat: export rows" && git log -n 1',
    "cat .stepwell/config.toml",
    "git diff > /tmp/changes.diff",
    "echo found > .stepwell/work/notes.md",
    'git commit -m "docs: never pass --no-verify"',
    "git branch --list && git stash list",
    "git config --get core.hooksPath",
)


def main():
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = stepwell_project(Path(folder), 100)
        for arguments in STATES.values():
            if arguments:
                scratch.run(BIN / "stepwell", *arguments)
            hooks = (scratch.hook("PreToolUse", tool_name="Bash", tool_input={"command": each}) for each in COMMANDS)
            figures = [measure(hook, pairs=PAIRS, clock="cpu") for hook in hooks]
            if any("could not do its job" in str(figure.output) for figure in figures):
                sys.exit("The hook failed.")
            columns.append([f"{figure.multiple:.1f}{', denied' if figure.output else ''}" for figure in figures])
    names = ["`" + command.replace("|", "\\|") + "`" for command in COMMANDS]
    print(table(["Command", *STATES], zip(names, *columns, strict=True)))


if __name__ == "__main__":
    main()
