"""No work goes with a worktree, and no pointer lands that leads nowhere."""

import os
import random
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from support.night import WORK, is_running, reasons, wait_for
from support.repo import Repo

from stepwell.core.proof.scratch.ignored import ignored_paths
from stepwell.core.proof.scratch.worktree import scratch_worktree
from stepwell.system.git import Git


def kept_in(reason):
    return Path(re.search(r"kept in (.*)", reason)[1])


@pytest.fixture
def library(repo):
    library = Repo.create(repo.path.parent / "library", repo.env)
    library.write("code.txt", "one\n")
    library.commit_all()
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "add", "-q", library.path, "lib")
    repo.replace(".stepwell/config.toml", "[checks]", '[checks]\nlib = "test -f lib/code.txt"')
    return library


def test_a_nested_repository_is_kept_through_later_runs(night, repo):
    night.task("a", "git init -q web; echo a > web/app.txt; echo b > notes.md")
    night.task("z", "rm .git; git init -q; echo z > z.txt")
    night.save()
    report = night.report()
    reason = reasons(report)["a"]
    assert "web is a new git repository" in reason
    assert "notes.md" in night.files(report["parked"][0]["branch"])

    repo.ok("reopen", "a")
    (night.notes / "a.sh").write_text(WORK)
    assert night.report()["done"] == ["a"]
    assert (kept_in(reason) / "web/app.txt").read_text() == "a\n"
    assert (kept_in(reasons(report)["z"]) / "z.txt").exists()


def test_work_in_a_submodule_is_kept_and_its_pointer_goes_nowhere(night, repo, library):
    edit = f"echo two > lib/code.txt; {WORK}"
    night.task("edits", f"{edit}; stepwell done")
    night.task("commits", f"{edit}; git -C lib commit -qam two; git add -A; git commit -qm 'feat: two'")
    night.task("reads")
    night.save()
    report = night.report("-j", "3")
    assert report["done"] == ["reads"]
    assert "submodule lib has uncommitted changes" in reasons(report)["edits"]
    assert "submodule lib has commits that exist nowhere else" in reasons(report)["commits"]
    for parked in report["parked"]:
        assert (kept_in(parked["reason"]) / "lib/code.txt").read_text() == "two\n"
        assert repo.git("rev-parse", f"{parked['branch']}:lib") == library.git("rev-parse", "HEAD")
    assert repo.read("lib/code.txt") == "one\n"


def test_pointers_to_published_commits_land(night, repo, library):
    library.write("code.txt", "two\n")
    library.commit_all()
    night.task("moves", "git -C lib fetch -q origin && git -C lib checkout -q origin/main")
    night.task("adds", f"git submodule add -q {library.path} second")
    night.save()
    report = night.report()
    assert (sorted(report["done"]), reasons(report)) == (["adds", "moves"], {})
    for path in ("lib", "second"):
        assert repo.git("rev-parse", f"stepwell/run:{path}") == library.git("rev-parse", "HEAD")
    assert not night.leftovers()


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_large_files_are_whole_in_a_worktree_and_outlive_it(night, repo):
    repo.git("lfs", "install", "--local", "--skip-smudge")
    repo.git("lfs", "track", "*.bin")
    repo.write("old.bin", "old content\n")
    repo.replace(".stepwell/config.toml", "[checks]", '[checks]\nwhole = "! grep -q sha256 *.bin"')
    night.task("a", "echo new content > new.bin")
    night.save()
    assert reasons(night.report()) == {}
    repo.git("merge", "-q", "stepwell/run")
    repo.git("lfs", "checkout")
    assert repo.read("new.bin") == "new content\n"


def test_an_interrupted_attempt_that_no_run_resumes_is_saved_on_its_branch(night, repo):
    night.task("a", f'if [ $TRY = 1 ]; then echo half > half.txt; echo $$ > "$NOTES/pid"; sleep 300; fi; {WORK}')
    night.save()
    with night.started() as process:
        wait_for(lambda: night.note("pid"))
        process.terminate()
        process.communicate()
    for database in repo.path.glob(".git/stepwell/run/*.db*"):
        database.unlink()
    assert night.report()["done"] == ["a"]
    (branch,) = repo.git("branch", "--list", "--format=%(refname:short)", "stepwell/task/*").split()
    assert "half.txt" in night.files(branch)


@pytest.mark.long
def test_signals_during_a_slow_hook_leave_the_right_commits_and_no_child(night, repo):
    repo.write(".git/hooks/pre-commit", f'#!/bin/sh\necho $$ >> "{night.notes}/hooks"; sleep 0.6\n')
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    for name in "ab":
        night.task(name)
    night.save()
    chance = random.Random(12)
    for ending in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL):
        with night.started() as process:
            seen = night.note("hooks")
            wait_for(lambda seen=seen: night.note("hooks") != seen or process.poll() is not None)
            time.sleep(chance.uniform(0, 0.9))
            if process.poll() is None:
                (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
            process.wait()
    assert reasons(night.report()) == {}
    assert sorted(night.landed()) == ["a", "b"]
    assert set(night.files()) == {*night.files("main"), "a.txt", "b.txt"}
    assert not any(map(is_running, night.note("hooks").split()))
    assert not night.leftovers()


def test_two_scratch_worktrees_stand_at_once_and_borrow_only_earlier_ignored_files(repo):
    repo.write(".gitignore", "*.env\n")
    repo.write("old.env", "")
    repo.commit_all()
    git = Git(str(repo.path))
    ignored, tree = ignored_paths(git), repo.git("rev-parse", "HEAD^{tree}")
    repo.write("new.env", "")
    with scratch_worktree(git, tree, ignored) as (first, _), scratch_worktree(git, tree) as (second, _):
        assert [path.name for path in Path(first).glob("*.env")] == ["old.env"]
        assert sorted(path.name for path in Path(second).glob("*.env")) == ["new.env", "old.env"]
    assert len(repo.git("worktree", "list").splitlines()) == 1
