"""The before-tool hook's cost, by how closely it must read a command: `uv run benchmarks/guards.py`.

It exits 1 if a harmless, plain command misses the budget.
"""

import sys
import tempfile
from pathlib import Path

from scratch import BIN, stepwell_project
from timing import measure, table

PAIRS = 31
BUDGET = 2.0
NOT_PLAIN = 'for key in core.hooksPath user.name; do git config --get "$key"; done'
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
    "cp .stepwell/config.toml /tmp/",
    "cd /tmp && echo x > a.txt && rm a.txt",
    NOT_PLAIN,
)


def main():
    columns, missed = [], set()
    with tempfile.TemporaryDirectory() as folder:
        scratch = stepwell_project(Path(folder), 100)
        for arguments in STATES.values():
            if arguments:
                scratch.run(BIN / "stepwell", *arguments)
            hooks = (scratch.hook("PreToolUse", tool_name="Bash", tool_input={"command": each}) for each in COMMANDS)
            figures = [measure(hook, pairs=PAIRS) for hook in hooks]
            if any("could not do its job" in str(figure.output) for figure in figures):
                sys.exit("The hook failed.")
            judged = zip(COMMANDS, figures, strict=True)
            missed |= {each for each, figure in judged if figure.multiple > BUDGET and not figure.output}
            columns.append([f"{figure.multiple:.1f}{', denied' if figure.output else ''}" for figure in figures])
    names = ["`" + command.replace("|", "\\|") + "`" for command in COMMANDS]
    print(table(["Command", *STATES], zip(names, *columns, strict=True)))
    if missed := missed - {NOT_PLAIN}:
        sys.exit(f"Over the budget of {BUDGET}: {'; '.join(sorted(missed))}")


if __name__ == "__main__":
    main()
