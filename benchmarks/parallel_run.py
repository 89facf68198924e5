"""How much sooner `stepwell run -j 8` finishes independent tasks than `-j 1`, and what Stepwell adds to each.

Usage: python benchmarks/parallel_run.py [--tasks 32] [--seconds 5] [--jobs 8]

The agent sleeps and writes one file, and the check is instant, so all other time is Stepwell's: starting up, and for
each task a worktree, `done`, and the landing. Exits 1 below the target.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scratch import BIN, stepwell_project

TARGET = 5


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tasks, seconds, jobs):
    """Wall and CPU seconds of one run in a new repository of 200 files."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = stepwell_project(Path(folder), tasks)
        agent = f'sleep {seconds}; echo work > "$STEPWELL_TASK.txt"'
        command = [BIN / "stepwell", "run", "--json", f"-j{jobs}", f"--max-tasks={tasks}", f"--agent-command={agent}"]
        started, cpu = time.monotonic(), cpu_seconds()
        report = subprocess.run(command, cwd=scratch.path, env=scratch.env, check=True, capture_output=True).stdout
        wall, cpu = time.monotonic() - started, cpu_seconds() - cpu
        assert len(json.loads(report)["done"]) == tasks, report
        return wall, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tasks", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--jobs", type=int, default=8)
    options = parser.parse_args()
    print(f"{options.tasks} tasks of {options.seconds:g} s, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    walls = []
    for jobs in (1, options.jobs):
        wall, cpu = measure(options.tasks, options.seconds, jobs)
        walls.append(wall)
        print(f"-j {jobs}: {wall:.1f} s, with {cpu / options.tasks:.2f} s of CPU for each task", flush=True)
    print(f"Overhead at -j 1: {walls[0] / options.tasks - options.seconds:.2f} s for each task, start-up included")
    print(f"Speed-up: {walls[0] / walls[1]:.1f} (target: {TARGET})")
    return int(walls[0] / walls[1] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
