"""Scratch projects of any size, with a scratch HOME and a cleared environment."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

from timing import Command, run

from stepwell.core.projects import open_project
from stepwell.store.state import events

BIN = Path(sys.executable).parent
STEPWELL = BIN / "stepwell"
SESSION = "5f1c2d3e-0000-4000-8000-000000000001"
STEPS_IN_A_PHASE = 50
_CLOSED = """closed:
  at: "2026-01-02T00:00:00.{number:06d}Z"
  by: Bench <bench@example.com>
  result: imported
"""


class Scratch:
    """A git repository with these files, or 200 source files, or a clone."""

    tasks, shape = 0, "pending"

    def __init__(self, folder, files=None, clone_of=None):
        self.path, self.is_clone = folder / "project", bool(clone_of)
        home = folder / "home"
        home.mkdir(parents=True)
        (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        tools = (Path(found).parent for name in ("git", "node") if (found := shutil.which(name)))
        path = os.pathsep.join(map(str, dict.fromkeys([BIN, *tools, Path("/usr/bin"), Path("/bin")])))
        self.env = {"HOME": str(home), "PATH": path, "USER": "bench", "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
        if clone_of:
            self.path.mkdir()
            self.run("git", "clone", "--quiet", clone_of, ".")
            self.run("git", "switch", "--quiet", "--force-create", "main")
            return
        for name, text in (files or {f"src/part{n % 10}/module{n}.py": f"VALUE = {n}\n" for n in range(200)}).items():
            self.write(name, text)
        self.run("git", "init", "-q", "-b", "main")
        self.commit()

    def command(self, *argv, stdin="", **variables):
        return Command([str(each) for each in argv], self.path, {**self.env, **variables}, stdin)

    def run(self, *argv, **options):
        return run(self.command(*argv, **options)).output

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def stage(self):
        """Into one pack. That is much quicker, until there are some tens of thousands of new files."""
        self.run("git", "-c", "core.bigFileThreshold=1", "add", "-A")

    def commit(self):
        self.stage()
        self.run("git", "commit", "-q", "--no-verify", "--allow-empty", "-m", "chore: fill the project")

    def begin_task(self, **variables):
        """Start the next task, and do its work."""
        self.run(STEPWELL, "start", **variables)
        self.write("src/part1/module1.py", f"VALUE = {time.time_ns()}\n")

    def hook(self, event, *, marker="stepwell", session=SESSION, **fields):
        """The command that is registered for an event, as Claude Code runs it."""
        groups = json.loads((self.path / ".claude/settings.json").read_text())["hooks"][event]
        line = next(hook["command"] for group in groups for hook in group["hooks"] if marker in hook["command"])
        payload = {"session_id": session, "cwd": str(self.path), "hook_event_name": event, **fields}
        variables = {"CLAUDE_PROJECT_DIR": str(self.path), "CLAUDE_ENV_FILE": os.devnull, **agent(session)}
        return self.command("/bin/sh", "-c", line, stdin=json.dumps(payload), **variables)


def agent(session=SESSION):
    return {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}


def stepwell_project(folder, tasks, shape="pending", logged=0, clone_of=None):
    """`shape` is `pending`, `done` (all but ten) or `steps` (phases of 50, the first half of them closed)."""
    scratch = Scratch(folder, clone_of=clone_of)
    scratch.tasks, scratch.shape = tasks, shape
    scratch.run(BIN / "stepwell", "init", "--host", "claude", "--check", "test=true")
    closed_phases = tasks // STEPS_IN_A_PHASE // 2
    for number in range(tasks):
        phase, position = number // STEPS_IN_A_PHASE + 1, number % STEPS_IN_A_PHASE + 1
        is_done = {"pending": False, "done": number < tasks - 10, "steps": phase <= closed_phases}[shape]
        place = f'step: "{phase}.{position}"' if shape == "steps" else f"priority: {('high', 'low')[number % 2]}"
        scratch.write(
            f".stepwell/tasks/t{number:05d}-handle-case-{number}.md",
            f"---\nid: t{number:05d}\ntitle: Handle case {number} of the export\n"
            f'status: {"done" if is_done else "pending"}\n{place}\ncreated: "2026-01-01T00:00:00.{number:06d}Z"\n'
            f"{_CLOSED.format(number=number) if is_done else ''}---\n\nWhat this task is for, in a line or two.\n",
        )
        if shape == "steps" and position == 1:
            closing = _CLOSED.format(number=number) if is_done else ""
            scratch.write(f".stepwell/phases/{phase}-part.md", f"---\ntitle: Part {phase}\n{closing}---\n")
        if number and not number % 10_000:
            scratch.stage()
    time.sleep(1)  # git reads again every file that is as new as its index
    scratch.commit()
    tagged = range(1, closed_phases + 1 if shape == "steps" else 0)
    tags = "".join(f"create refs/tags/phase-{phase}-part-closed HEAD\n" for phase in tagged)
    scratch.run("git", "update-ref", "--stdin", stdin=tags)
    _fill_log(scratch, logged)
    return scratch


def _fill_log(scratch, count):
    project = open_project(str(scratch.path))
    first = time.time_ns() - count * 10**9
    details = json.dumps({"paths": ["src/part1/module1.py"], "failed": False})
    with open(f"{project.layout.shared}/{events.SPOOL}", "a") as spool:
        for number in range(count):
            session = f"session-{number // 500}"
            row = [first + number * 10**9, "tool", f"t{number // 100:05d}", session, session, "Edit", details]
            spool.write(f"\n{json.dumps(row)}")
    events.fold(project)
    project.database.close()
