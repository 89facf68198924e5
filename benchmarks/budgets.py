"""Measure the speed budgets, and print the first tables of docs/reference/performance.md.

With no CASE, all run but `huge` and `peers`, and `repository` only if one is given; `all` adds the first two.
It exits with 1 when a budget is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cases
import peers
from results import Results
from scratch import STEPWELL, stepwell_project

LOGGED_EVENTS = 100_000
HUGE = 100_000
# These share one project of each size. Those that close tasks come last.
AT_EACH_SIZE = {
    "session-start": cases.session_start,
    "next": cases.next_task,
    "status": cases.status,
    "dry-run": cases.dry_run,
    "context": cases.context,
    "hooks": cases.hooks,
    "no-index": cases.no_index,
    "start": cases.start,
    "done": cases.done,
    "memory": cases.memory,
    "after-pull": cases.after_pull,
}
USUAL = [*AT_EACH_SIZE, "shapes", "repository"]
CASES = [*USUAL, "huge", "peers"]


def run_on(results, column, chosen, tasks, **options):
    if not chosen:
        return
    results.column = column
    with tempfile.TemporaryDirectory(prefix="stepwell-benchmark-") as folder:
        with timed(f"{column}: setting up"):
            project = stepwell_project(Path(folder), tasks, **{"shape": "steps", **options})
            project.run(STEPWELL, "status")  # builds the index, and looks at the commit that filled the project
            os.sync()
        for case in chosen:
            with timed(f"{column}: {case.__name__}"):
                case(results, project)


@contextmanager
def timed(step):
    started = time.monotonic()
    yield
    print(f"{step} took {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join([*CASES, "all"]))
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000], help="numbers of tasks")
    parser.add_argument("--pairs", type=int, default=15, help="runs of each case, each with a bare start")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu is steadier on a busy machine")
    parser.add_argument("--repository", type=Path, metavar="PATH", help="a large git repository, which is cloned")
    options = parser.parse_args()
    if unknown := set(options.cases) - {*CASES, "all"}:
        parser.error(f"no such case: {', '.join(unknown)}")
    if "repository" in options.cases and not options.repository:
        parser.error("the case `repository` needs --repository PATH")
    options.cases = CASES if "all" in options.cases else options.cases or USUAL
    return options


def main():
    options = read_options()
    results = Results(options.pairs, options.clock)
    readers = [cases.session_start, cases.next_task]
    for size in options.sizes:
        chosen = [case for name, case in AT_EACH_SIZE.items() if name in options.cases]
        run_on(results, f"{size:,} tasks", chosen, size, logged=LOGGED_EVENTS if cases.hooks in chosen else 0)
        for shape in ("pending", "done") if "shapes" in options.cases else ():
            run_on(results, f"{size:,} tasks", readers, size, shape=shape)
    if "huge" in options.cases:
        run_on(results, f"{HUGE:,} tasks", readers, HUGE)
    if options.repository and "repository" in options.cases:
        chosen = [cases.files, cases.session_start, cases.status, cases.done]
        run_on(results, "Large repository", chosen, 100, clone_of=options.repository.resolve())
    print(results)
    if "peers" in options.cases:
        with timed("peers"):
            print(f"\n{peers.compare(options)}")
    if results.missed:
        print(f"\nMissed: {'; '.join(results.missed)}.")
    return int(bool(results.missed))


if __name__ == "__main__":
    sys.exit(main())
