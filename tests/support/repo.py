"""A scratch git repository with a scratch HOME and a cleared environment, and the ways to drive Stepwell in it."""

import contextlib
import io
import json
import os
import pty
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from stepwell.cli.main import run

BIN = Path(sys.executable).parent
SYSTEM_PATH = os.pathsep.join(dict.fromkeys([str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"]))
REF_FORMAT = os.environ.get("GIT_DEFAULT_REF_FORMAT")  # scripts/test-gits sets it
# Stands in for a test runner: it is instant, and red while a file named `broken` exists.
QUICK_CHECK = 'if [ -e broken ]; then echo "1 failed in 0.01s"; exit 1; else echo "1 passed in 0.01s"; fi'


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


def scratch_environment(home):
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"
    )
    return {
        "HOME": str(home),
        "PATH": f"{BIN}{os.pathsep}{SYSTEM_PATH}",
        "USER": "tester",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        **({"GIT_DEFAULT_REF_FORMAT": REF_FORMAT} if REF_FORMAT else {}),
    }


def agent(session="s1"):
    """What Claude Code sets for its hooks and its shell."""
    return {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}


class Repo:
    def __init__(self, path, env):
        self.path = Path(path)
        self.env = env

    @classmethod
    def create(cls, path, env):
        path.mkdir(parents=True)
        repo = cls(path, env)
        repo.git("init", "-q")
        return repo

    def sh(self, *argv, env=None, cwd=".", stdin="", timeout=180):
        ran = subprocess.run(
            [str(each) for each in argv],
            cwd=self.path / cwd,
            env={**self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        return Result(ran.returncode, ran.stdout, ran.stderr)

    def git(self, *args, env=None):
        result = self.sh("git", *args, env=env)
        assert result.code == 0, result.text
        return result.out.rstrip("\n")

    def run(self, *args, env=None, cwd="."):
        """The command line, in this process: a tenth of the cost of `spawn`."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, {**self.env, **(env or {})}, clear=True),
            mock.patch("sys.stdin", io.StringIO()),
            contextlib.chdir(self.path / cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            code = run([str(each) for each in args])
        result = Result(code, out.getvalue(), err.getvalue())
        if code == 3:
            _raise_bug_report(result)
        return result

    def spawn(self, *args, **options):
        return self.sh(BIN / "stepwell", *args, **options)

    def ok(self, *args, **options):
        """The JSON of a command that must succeed."""
        result = self.run("--json", *args, **options)
        assert result.code == 0, result.text
        return result.json

    def refused(self, *args, **options):
        """The error of a command that must be refused."""
        result = self.run("--json", *args, **options)
        assert result.code == 1, result.text
        return result.json["error"]

    def at_terminal(self, *args, answer="y\n", env=None):
        """A person runs the command in a terminal, and types `answer`."""
        leader, follower = pty.openpty()
        try:
            os.write(leader, answer.encode())
            ran = subprocess.run(
                [BIN / "stepwell", *args],
                cwd=self.path,
                env={**self.env, **(env or {})},
                stdin=follower,
                capture_output=True,
                encoding="utf-8",
                timeout=60,
            )
        finally:
            os.close(leader)
            os.close(follower)
        return Result(ran.returncode, ran.stdout, ran.stderr)

    def hook_command(self, event):
        groups = json.loads(self.read(".claude/settings.json"))["hooks"][event]
        return next(hook["command"] for group in groups for hook in group["hooks"] if "stepwell" in hook["command"])

    def hook(self, event, session="s1", env=None, **fields):
        """Run the command that `init` registered, as Claude Code would. Returns its JSON, or {} for silence."""
        payload = {"session_id": session, "cwd": str(self.path), "hook_event_name": event, **fields}
        variables = {**agent(session), "CLAUDE_PROJECT_DIR": str(self.path), **(env or {})}
        result = self.sh("/bin/sh", "-c", self.hook_command(event), env=variables, stdin=json.dumps(payload))
        assert (result.code, result.err) == (0, ""), result.text
        return result.json if result.out else {}

    def prompt(self, text, session="s1", **options):
        return self.hook("UserPromptSubmit", session, prompt=text, **options)

    def brief(self, session="s1", source="startup", **options):
        return self.hook("SessionStart", session, source=source, **options)["hookSpecificOutput"]["additionalContext"]

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def replace(self, name, old, new):
        text = self.read(name)
        assert old in text
        self.write(name, text.replace(old, new))

    def configure(self, toml):
        self.write(".stepwell/config.toml", self.read(".stepwell/config.toml") + f"\n{toml}\n")

    def commit_all(self, message="chore: save"):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)

    def add(self, title="A task", *flags):
        return self.ok("add", title, *flags)["id"]

    def finish(self, ref, **options):
        """Start a task, change a file, and close it."""
        self.ok("start", ref, **options)
        self.write(f"{ref}.txt", "work\n")
        return self.ok("done", **options)

    def files(self):
        """Every file outside .git, to prove that something changed nothing."""
        paths = (path for path in self.path.rglob("*") if path.is_file())
        names = {str(path.relative_to(self.path)): path for path in paths}
        return {name: path.read_bytes() for name, path in names.items() if name.split("/")[0] != ".git"}

    def clone(self, name="clone"):
        self.git("clone", "-q", self.path, self.path.parent / name)
        return Repo(self.path.parent / name, self.env)

    def worktree(self, name="other"):
        self.git("worktree", "add", "-q", "-b", name, self.path.parent / name)
        return Repo(self.path.parent / name, self.env)


def _raise_bug_report(result):
    report = Path(result.text.rpartition("report it, with ")[2].partition(".log")[0] + ".log")
    traceback = report.read_text()
    report.unlink()
    raise AssertionError(traceback)
