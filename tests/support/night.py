"""Tasks with scripted agents, and ways to watch a run from outside."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from support.repo import BIN

WORK = 'echo work > "$STEPWELL_TASK.txt"'


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Night:
    """Each task's agent is a shell script. It finds a folder for notes in $NOTES, and its try's number in $TRY."""

    def __init__(self, repo):
        self.repo = repo
        self.notes = repo.path.parent / "notes"
        self.notes.mkdir(exist_ok=True)
        self.agent = (
            f'export NOTES="{self.notes}"; t=$STEPWELL_TASK; echo "$PPID" >> "$NOTES/$t.tries"; '
            'TRY=$(wc -l < "$NOTES/$t.tries" | tr -d " "); cat > "$NOTES/$t.brief$TRY"; . "$NOTES/$t.sh"'
        )

    def task(self, name, script=WORK, body="", **fields):
        keys = {"id": name, "title": f"Task {name}", "status": "pending", **fields}
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        self.repo.write(f".stepwell/tasks/{name}.md", f"---\n{front}---\n{body}")
        (self.notes / f"{name}.sh").write_text(script + "\n")

    def save(self, settings=""):
        if settings:
            self.repo.configure(f"[run]\n{settings}")
        self.repo.git("add", "-A")
        self.repo.git("commit", "-q", "--no-verify", "-m", "chore: plan")

    def run(self, *flags):
        return self.repo.run("run", "--agent-command", self.agent, *flags)

    def report(self, *flags):
        return self.run("--json", *flags).json

    @contextmanager
    def started(self, *flags, repo=None, env=None):
        """A real process, in a group of its own as under a terminal."""
        repo = repo or self.repo
        with open(self.notes / f"{repo.path.name}.err", "w") as errors:
            process = subprocess.Popen(
                [BIN / "stepwell", "run", "--json", "--agent-command", self.agent, *flags],
                cwd=repo.path,
                env={**repo.env, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
        with process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def note(self, name):
        path = self.notes / name
        return path.read_text().strip() if path.exists() else ""

    def tries(self, task):
        """The process id of the worker behind each try."""
        return [int(pid) for pid in self.note(f"{task}.tries").split()]

    def landed(self, branch="stepwell/run", repo=None):
        """The task of each commit that the branch adds, oldest first."""
        trailers = "--format=%(trailers:key=Stepwell-Task,valueonly,separator=%x2C)"
        return (repo or self.repo).git("log", "--reverse", trailers, f"main..{branch}").split()

    def files(self, revision="stepwell/run"):
        return self.repo.git("ls-tree", "-r", "--name-only", revision).splitlines()

    def leftovers(self):
        return list(Path(self.repo.env["HOME"]).glob(".local/state/stepwell/worktrees/*/*"))


def reasons(report):
    return {each["id"]: each["reason"] for each in report["parked"]}


def result_of(process):
    return json.loads(process.communicate(timeout=400)[0])
