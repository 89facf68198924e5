"""How long `review` takes with 20 landed tasks. It exits with 1 when the budget is missed."""

import sys
import tempfile
from pathlib import Path

from scratch import BIN, stepwell_project
from timing import measure, table

LANDED = 20
BUDGET = 20
AGENT = 'echo "$STEPWELL_TASK" > "src/$STEPWELL_TASK.txt"'


def main(sizes):
    cases = {"`review`": BUDGET, "`review ID`": None, "`report`": None}
    figures = {case: [] for case in cases}
    for size in sizes:
        with tempfile.TemporaryDirectory(prefix="stepwell-benchmark-") as folder:
            project = stepwell_project(Path(folder), size)
            run = f'"$0" run --max-tasks {LANDED} --agent-command "$1"; test $? -le 1'  # 1: tasks are left
            project.run("sh", "-c", run, BIN / "stepwell", AGENT)
            listing = project.run(BIN / "stepwell", "review")
            if listing.count("  landed  ") != LANDED:
                sys.exit(f"Expected {LANDED} landed tasks:\n{listing}")
            for case, words in zip(cases, (["review"], ["review", listing.split()[0]], ["report"]), strict=True):
                command = project.command(BIN / "stepwell", *words)
                figures[case].append(measure(command, pairs=15, clock="wall", before=lambda: None).multiple)
    rows = [[case, budget or "none", *(f"{each:.1f}" for each in figures[case])] for case, budget in cases.items()]
    print(table([f"With {LANDED} landed tasks", "Budget", *(f"{size:,} tasks" for size in sizes)], rows))
    return int(max(figures["`review`"]) > BUDGET)


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [100, 10_000]))
