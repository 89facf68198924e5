"""How well `stepwell run` uses its agents, and what Stepwell adds to each task.

Usage: python benchmarks/parallel_run.py [CASE]... [--tasks 32] [--agent 5] [--check 3] [--jobs 8]

The cases are speed-up, batch, own-work, changelog and flaky; by default all run. The agent sleeps and writes one file,
and the check sleeps. Each run has a new repository of 200 files, whose starting content is already checked. Exits 1 on
a missed target.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import timing
from scratch import BIN, stepwell_project

WORK = 'echo work > "$STEPWELL_TASK.txt"'
APPEND = """if grep -q '^<<<<<<<' CHANGELOG; then grep -v '^[<=>|]' CHANGELOG > new; mv new CHANGELOG
else echo "$STEPWELL_TASK" >> CHANGELOG; fi"""
# The nth run of the check is red if the nth number of a seeded generator says so.
DICE = """import fcntl, random, sys
with open(sys.argv[1], "ab") as runs:
    fcntl.flock(runs, fcntl.LOCK_EX)
    number = runs.seek(0, 2)
    runs.write(b".")
sys.exit(random.Random(f"flaky-{number}").random() < 0.2)
"""


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tasks, jobs, agent, check):
    with tempfile.TemporaryDirectory() as folder:
        scratch = stepwell_project(Path(folder), tasks)
        scratch.write("CHANGELOG", "first\n")
        scratch.write("dice.py", DICE)
        scratch.write(".stepwell/config.toml", f"format = 1\n[checks]\nlint = {json.dumps(check)}\n")
        scratch.commit()
        options = {"cwd": scratch.path, "env": scratch.env, "capture_output": True}
        subprocess.run([BIN / "stepwell", "check"], **options)
        agent = f'echo "$STEPWELL_TASK" >> "$HOME/attempts"; {agent}'
        command = [BIN / "stepwell", "run", "--json", f"-j{jobs}", f"--max-tasks={tasks}", f"--agent-command={agent}"]
        started, cpu = time.monotonic(), cpu_seconds()
        report = json.loads(subprocess.run(command, **options).stdout)
        wall, cpu = time.monotonic() - started, cpu_seconds() - cpu
        assert report.get("reason") in ("done", "blocked"), report
        attempts = Path(scratch.env["HOME"], "attempts").read_text().split()
    return SimpleNamespace(wall=wall, cpu=cpu, landed=len(report["done"]), attempts=attempts)


def sleeping(options, tasks, jobs):
    run = measure(tasks, jobs, f"sleep {options.agent}; {WORK}", f"sleep {options.check}")
    assert run.landed == tasks
    return run


def speed_up(options):
    alone, together = (sleeping(options, options.tasks, jobs).wall for jobs in (1, options.jobs))
    said = f"{options.tasks} tasks take {alone:.1f} s at -j 1, and {together:.1f} s at -j {options.jobs}"
    return alone / together >= 5, f"{said}: {alone / together:.1f} times sooner (target: 5)"


def batch(options):
    run, ideal = sleeping(options, options.jobs, options.jobs), options.agent + 2 * options.check
    said = f"{options.jobs} tasks at once take {run.wall:.1f} s, with {run.cpu:.1f} s of CPU"
    return run.wall <= 1.7 * ideal, f"{said}: {run.wall / ideal:.2f} times one agent and two checks (target: 1.7)"


def bare_starts():
    return [timing.run(timing.Command([sys.executable, "-c", "pass"], Path.cwd(), {})).wall for _ in range(11)]


def own_work(options):
    """The difference between a long run and a short one leaves out the start-up. The median of five counts."""
    rounds = []
    for _ in range(5):
        short, starts = measure(2, 1, WORK, "true"), bare_starts()
        long = measure(22, 1, WORK, "true")
        wall = (long.wall - short.wall) / 20
        rounds.append((wall / statistics.median(starts + bare_starts()), wall))
    ratio, wall = sorted(rounds)[2]
    spread = f"{min(rounds)[0]:.0f} to {max(rounds)[0]:.0f}"
    return ratio <= 25, f"{wall:.2f} s for each task: {ratio:.0f} bare Python starts, from {spread} (target: 25)"


def changelog(options):
    run = measure(8, options.jobs, f"sleep {options.agent}; {APPEND}", f"sleep {options.check}")
    most = max(map(run.attempts.count, run.attempts))
    said = (
        f"{run.landed} of 8 tasks that append to one file land, with at most {most} attempts each (target: 8, with 2)"
    )
    return run.landed == 8 and most <= 2, said


def flaky(options):
    run = measure(100, options.jobs, WORK, '"$(command -v python)" -IS dice.py "$HOME/runs"')
    said = f"{100 - run.landed} of 100 tasks are parked by a check that fails one time in five (target: 2)"
    return run.landed >= 98, f"{said}, after {len(run.attempts)} attempts"


def main():
    cases = {case.__name__.replace("_", "-"): case for case in (speed_up, batch, own_work, changelog, flaky)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--tasks", type=int, default=32)
    parser.add_argument("--agent", "--seconds", type=float, default=5)
    parser.add_argument("--check", type=float, default=3)
    parser.add_argument("--jobs", type=int, default=8)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"no such case: {', '.join(unknown)}")
    print(
        f"Agent {options.agent:g} s, check {options.check:g} s, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    missed = False
    for name in options.cases or cases:
        is_met, said = cases[name](options)
        print(f"{name}: {said}{'' if is_met else '  MISSED'}", flush=True)
        missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
