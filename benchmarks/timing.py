"""Whole-process measurements, each paired with a bare Python start."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Command:
    argv: list
    cwd: Path
    env: dict
    stdin: str = ""


@dataclass
class Run:
    wall: float
    cpu: float
    output: str


@dataclass
class Figure:
    multiple: float
    seconds: float
    bare_seconds: float
    output: str = field(repr=False)


def run(command):
    """A command that fails stops the benchmark: a quick failure must not pass for speed."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(command.stdin.encode())
        stdin.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(
            command.argv, cwd=command.cwd, env=command.env, stdin=stdin, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().decode(errors="replace")
    if child.returncode or "could not do its job" in text:
        sys.exit(f"{command.argv} ended with {child.returncode}:\n{text}")
    return Run(wall=wall, cpu=usage.ru_utime + usage.ru_stime, output=text)


def measure(command, *, pairs, clock="wall", before=lambda: None):
    """The median ratio over `pairs` pairs, whose order alternates. `before` runs ahead of each, untimed."""
    bare = Command([sys.executable, "-c", "pass"], command.cwd, command.env)
    before()
    output = run(command).output  # also fills the caches
    times = []
    for pair in range(pairs):
        before()
        first, second = run(command if pair % 2 else bare), run(bare if pair % 2 else command)
        ours, theirs = (first, second) if pair % 2 else (second, first)
        times.append((getattr(ours, clock), getattr(theirs, clock)))
    return Figure(
        multiple=statistics.median(ours / theirs for ours, theirs in times),
        seconds=statistics.median(ours for ours, _ in times),
        bare_seconds=statistics.median(theirs for _, theirs in times),
        output=output,
    )


def peak_mebibytes(command):
    """Through a small parent: a child's peak starts at that of the process that made it."""
    script = (
        "import os, sys; pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ);"
        "print('', os.wait4(pid, 0)[2].ru_maxrss)"
    )
    output = run(Command([sys.executable, "-S", "-c", script, *command.argv], command.cwd, command.env)).output
    return int(output.split()[-1]) / (2**20 if sys.platform == "darwin" else 2**10)


def table(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))
