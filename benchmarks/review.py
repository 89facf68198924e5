"""How long `review` takes with 20 landed tasks. It exits with 1 when the budget is missed."""

import sys
import tempfile
from pathlib import Path

from scratch import BIN, stepwell_project
from timing import measure, table

LANDED = 20
BUDGET = 20


def land(project):
    """Closed on the run's branch by hand: a run would check out every task's file twice for each of them."""
    project.run("git", "switch", "-q", "-c", "stepwell/run")
    for number in range(LANDED):
        project.run(BIN / "stepwell", "start", f"t{number:05d}")
        project.write(f"src/case{number}.txt", f"{number}\n")
        project.run(BIN / "stepwell", "done")
    project.run("git", "switch", "-q", "main")


def main(sizes):
    cases = {"`review`": BUDGET, "`review ID`": None, "`report`": None}
    figures = {case: [] for case in cases}
    for size in sizes:
        with tempfile.TemporaryDirectory(prefix="stepwell-benchmark-") as folder:
            project = stepwell_project(Path(folder), size)
            land(project)
            listing = project.run(BIN / "stepwell", "review")
            if listing.count("  landed  ") != LANDED:
                sys.exit(f"Expected {LANDED} landed tasks:\n{listing}")
            for case, words in zip(cases, (["review"], ["review", listing.split()[0]], ["report"]), strict=True):
                command = project.command(BIN / "stepwell", *words)
                figures[case].append(measure(command, pairs=9).multiple)
    rows = [[case, budget or "none", *(f"{each:.1f}" for each in figures[case])] for case, budget in cases.items()]
    print(table([f"With {LANDED} landed tasks", "Budget", *(f"{size:,} tasks" for size in sizes)], rows))
    return int(max(figures["`review`"]) > BUDGET)


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [100, 10_000]))
