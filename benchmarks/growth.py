"""How every command's time grows when a project is ten times as large. It exits with 1 if one grows faster than that.

By default tasks, commits, files, tests and handoffs all grow at once, which also shows a cost that is a product of two.
"""

import argparse
import shlex
import sys
import tempfile
import time
from pathlib import Path

from scratch import STEPWELL, Scratch, agent
from timing import run, table

USUAL = {"tasks": 400, "commits": 500, "files": 500, "tests": 500, "handoffs": 50}
FACTOR = 10
CLOSED, OPEN = "t00001", "t00399"
READING = [
    "next", "status", "status --verbose", "list --all", "list export", f"show {OPEN}", f"show {CLOSED} --changes",
    f"show {CLOSED} --timeline", "log", "review", f"review {CLOSED}", "report --since 10000d", "validate", "audit",
    "phase list", "issue list", "note --list", "flow status", "doc list", "triage --all", "snapshot list", "doctor",
    "run --dry-run", "export json", "board --html ../board.html",
]  # fmt: skip
# In this order they leave the project as they found it, less two tasks. `work` changes a source file.
WRITING = [
    "add 'Another task' --commit", "claim", "release", "start", "note 'A note'", "work", "suspend", "start LAST",
    "check --proof", "commit -m 'A part'", "work", "done", "undo LAST", "start", "work", "done --type chore",
    "handoff --commit", f"edit {OPEN} --title WHEN", f"block {OPEN} --reason Waiting", f"reopen {OPEN}",
    "commit --records",
]  # fmt: skip
_TIME = 1_767_225_600  # 2026-01-01
_HANDOFF = "\n## Summary\n\nSome work.\n\n## Next action\n\n## Notes for next session\n"
_CONFIG = """format = 1
[checks.test]
command = "cp tests/results.xml report.xml"
junit = "report.xml"
"""
_CLOSING = """closed:
  at: {at}
  by: Bench <bench@example.com>
  work: {work}
  checks:
  - name: test
    command: cp tests/results.xml report.xml
    result: green
  result: verified
  approvals: []
"""


def _commit(number, message, files, first=False):
    """In the language of `git fast-import`."""
    lines = ["commit refs/heads/main", f"committer Bench <bench@example.com> {_TIME + number * 60} +0000"]
    lines += [f"data {len(message)}\n{message}", *(["from refs/heads/main^0"] if first else [])]
    lines += [f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
    return "\n".join(lines) + "\n"


def _task(number, closing=""):
    head = f"id: t{number:05d}\ntitle: Handle case {number} of the export\nstatus: {'done' if closing else 'pending'}"
    return {f".stepwell/tasks/t{number:05d}-case.md": f"---\n{head}\ncreated: 2026-01-01T00:00:00Z\n{closing}---\n"}


def _history(size):
    """Every other task is closed, each in a commit of its own that was rebased since, as in a team."""
    cases = "".join(f'<testcase classname="tests.T{n // 20}" name="test_{n}"/>' for n in range(size["tests"]))
    files = {f"src/part{n // 50}/module{n}.py": f"VALUE = {n}\n" for n in range(size["files"])}
    files |= {"tests/results.xml": f'<testsuite tests="{size["tests"]}">{cases}</testsuite>'}
    files |= {".stepwell/config.toml": _CONFIG, ".gitignore": "/report.xml\n"}
    files |= {path: text for number in range(size["tasks"]) for path, text in _task(number).items()}
    yield _commit(0, "chore: fill the project", files, first=True)
    to_close = [number for number in range(1, size["tasks"], 2) if f"t{number:05d}" != OPEN]
    for number in range(1, max(size["commits"], len(to_close), size["handoffs"]) + 1):
        at, which = time.gmtime(_TIME + number * 60), number % size["files"]
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000001Z", at)
        files = {f"src/part{which // 50}/module{which}.py": f"VALUE = -{number}\n"}
        message = f"refactor: change {number}"
        if number <= len(to_close):
            task, work = to_close[number - 1], f"abc{number:037x}"
            files |= _task(task, _CLOSING.format(at=stamp, work=work))
            message = (
                f"feat(t{task:05d}): case {task}\n\nStepwell-Task: t{task:05d}\nStepwell-Evidence: verified {work}"
            )
        if number <= size["handoffs"]:
            head = f"author: Bench <bench@example.com>\nat: {stamp}\nbranch: main"
            folder = time.strftime("%Y%m%dT%H%M%S000000Z-abcdef", at)
            files[f".stepwell/journal/{folder}/HANDOFF.md"] = f"---\n{head}\n---\n{_HANDOFF}"
        yield _commit(number, message, files)


def build(folder, size):
    project = Scratch(folder, {"README.md": "# Growth\n"})
    project.run(STEPWELL, "init", "--host", "claude", "--check", "test=true")
    project.run("git", "-c", "core.compression=1", "fast-import", "--quiet", stdin="".join(_history(size)))
    project.run("git", "reset", "--quiet", "--hard")
    time.sleep(1)  # git reads again every file that is as new as its index
    project.run("git", "update-index", "--really-refresh")
    project.run(STEPWELL, "status")
    return project


def times_in(project, options):
    """The least of several runs, since the first fills caches and any may be disturbed."""
    found = {}

    def note(case, command):
        found[case] = min(found.get(case, float("inf")), getattr(run(command), options.clock))

    def is_chosen(words):
        return not options.only or words.split()[0] in options.only

    for _ in range(options.runs):
        for words in filter(is_chosen, READING):
            note(f"`{words}`", project.command(STEPWELL, *words.split()))
        if is_chosen("drift"):  # as in a new clone: it remembers the commits that it has audited
            project.run("rm", "-rf", ".git/stepwell/drift.json", ".git/stepwell/memo")
            note("`drift`, the first time", project.command(STEPWELL, "drift"))
        if is_chosen("session-start"):
            note("Session start", project.hook("SessionStart", source="startup"))
    for _ in range(options.runs if is_chosen("writing") else 0):
        last = ""
        for words in WRITING:
            if words == "work":
                project.write("src/part1/module50.py", f"VALUE = {time.time_ns()}\n")
                continue
            typed = words.replace("LAST", last).replace("WHEN", str(time.time_ns()))
            variables = {} if typed.startswith("undo") else agent()
            if words == "start":
                last = project.run(STEPWELL, "next", **variables).partition("stepwell start ")[2].split()[0].strip("`")
            note(f"`{words}`", project.command(STEPWELL, *shlex.split(typed), **variables))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="CASE", help="a command that only reads, session-start, or writing")
    parser.add_argument("--grow", choices=USUAL, nargs="+", default=list(USUAL), help="what the larger has more of")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu is steadier on a busy machine")
    options = parser.parse_args()
    if unknown := set(options.only) - {"drift", "session-start", "writing", *(words.split()[0] for words in READING)}:
        parser.error(f"no such case: {', '.join(unknown)}")
    larger = {key: value * (FACTOR if key in options.grow else 1) for key, value in USUAL.items()}
    times = []
    for size in (USUAL, larger):
        print(", ".join(f"{value:,} {key}" for key, value in size.items()), flush=True)
        with tempfile.TemporaryDirectory(prefix="stepwell-benchmark-") as folder:
            times.append(times_in(build(Path(folder), size), options))
    growth = {case: times[1][case] / seconds for case, seconds in times[0].items()}
    rows = [
        [case, f"{times[0][case]:.2f}", f"{times[1][case]:.2f}", f"**{by:.1f}**" if by > FACTOR else f"{by:.1f}"]
        for case, by in sorted(growth.items(), key=lambda row: -row[1])
    ]
    print(f"\n{table(['Case', 'Usual, seconds', 'Larger, seconds', 'Growth'], rows)}")
    return int(max(growth.values()) > FACTOR)


if __name__ == "__main__":
    sys.exit(main())
