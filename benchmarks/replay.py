"""Replays a local clone's commits as an agent's tasks, to see how often honest work is refused or flagged.

    uv run benchmarks/replay.py CLONE --check 'python -m pytest -q' --commits 30

The clone is only read. Its last commits, along first parents, are replayed in a scratch repository that borrows its
installed dependencies. A commit's type is that of its Conventional Commit subject. Where it has none, it is `feat`
if it changes code and `chore` otherwise, which is the most that an agent could be asked to prove.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from scratch import BIN, Scratch, agent
from timing import table

from stepwell.core.proof.test_files import belongs_to_tests
from stepwell.model.commit_message import type_of

CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb)$")
OURS = (".stepwell", ".claude", "CLAUDE.md", "AGENTS.md")
PASSED_ON = ("GOCACHE", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "CARGO_HOME", "RUSTUP_HOME")


class Replay(Scratch):
    def __init__(self, folder, clone, first, options):
        super().__init__(folder, {"README.md": ""})
        self.env |= {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        self.env["PATH"] = os.pathsep.join([*options.path, self.env["PATH"]])
        self.write(".git/objects/info/alternates", f"{git(clone, 'rev-parse', '--absolute-git-dir')}/objects\n")
        self.run("git", "reset", "-q", "--hard", first)
        for name in options.lend:
            copy = shutil.copytree if (clone / name).is_dir() else shutil.copy2
            copy(clone / name, self.path / name, **({"symlinks": True} if copy is shutil.copytree else {}))
        self.write(".git/info/exclude", "".join(f"/{name}\n" for name in options.lend))
        self.stepwell("init", "--host", "claude", "--skills", "none", "--check", f"test={options.check}")

    def stepwell(self, *arguments, variables=None):
        command = [BIN / "stepwell", "--json", *arguments]
        ran = subprocess.run(command, cwd=self.path, env=self.env | (variables or {}), capture_output=True)
        return json.loads(ran.stdout)

    def close(self, commit):
        """One commit as a task: its subject, its type, and what `done` answered."""
        subject = git(self.path, "log", "-1", "--format=%s", commit)
        paths = git(self.path, "diff", "-z", "--name-only", "--no-renames", f"{commit}^", commit).split("\0")[:-1]
        paths = [path for path in paths if path.partition("/")[0] not in OURS]
        changes_code = any(CODE.search(path) and not belongs_to_tests(path) for path in paths)
        kind = type_of(subject) or ("feat" if changes_code else "chore")
        if not paths:
            return None
        self.stepwell("start", self.stepwell("add", "--commit", "--", subject)["id"], variables=agent())
        self.run("git", "--literal-pathspecs", "restore", "--staged", "--worktree", "--source", commit, "--", *paths)
        reply = self.stepwell("done", "--type", kind, "-m", "replay", variables=agent())
        if "error" in reply:
            self.stepwell("release", variables=agent())
            self.commit()
        return subject, kind, reply


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip("\n")


def findings(reply):
    """Each kind, with its detail."""
    if error := reply.get("error"):
        gate = error.get("gate")
        return {f"approval {gate['kind']}": gate["context"]} if gate else {error["code"]: error["message"]}
    return {flag["kind"]: flag["detail"] for flag in reply["proof"]["flags"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--check", required=True, help="the command that runs the project's tests")
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--lend", action="append", default=[], help="an ignored path to copy, such as node_modules")
    parser.add_argument("--path", action="append", default=[], help="a folder to put first on PATH")
    options = parser.parse_args()
    first, *commits = git(
        options.clone, "rev-list", "--first-parent", "--reverse", f"-{options.commits + 1}", "HEAD"
    ).split()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(Path(folder), options.clone, first, options)
        for commit in commits:
            if closed := replay.close(commit):
                subject, kind, reply = closed
                found, is_proven = findings(reply), reply.get("proof", {}).get("proven")
                counts.update(
                    ["commits", *found, *["feat or fix"] * (kind in ("feat", "fix")), *["proven"] * bool(is_proven)]
                )
                print(f"{commit[:8]} {kind:8} {'proven' if is_proven else '':6} {subject[:80]}", flush=True)
                for name, detail in found.items():
                    print(f"    {name}: {detail[-600:]}", flush=True)
    print(table(["Of", "Number"], counts.most_common()))


if __name__ == "__main__":
    main()
