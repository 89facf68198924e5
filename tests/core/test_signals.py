"""A real signal reaches a command that commits, under slow git hooks. STEPWELL_TEST_ROUNDS adds more seeds."""

import contextlib
import fcntl
import os
import pty
import random
import shutil
import signal
import subprocess
import time

import pytest
from support.prepared import copied
from support.repo import BIN

HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL)
# It is slow only where it is told to be. While it lives it must have its index, and it says so if it does not.
SLOW_HOOK = """#!/bin/sh
[ "$SLOW_HOOK" = "${0##*/}" ] || exit 0
trap 'sleep 0.1; [ -e "$GIT_INDEX_FILE" ] || touch .git/outlived; rm .git/waiting; exit 1' INT
touch .git/waiting
for tick in $(seq 600); do sleep 0.1; done
"""


def done(repo):
    repo.ok("start", repo.add("Export", "--commit"))
    repo.write("app.txt", "two\n")
    repo.write("new.txt", "new\n")
    return ["done"], {"app.txt": "two", "new.txt": "new"}


def commit(repo):
    repo.write("app.txt", "two\n")
    repo.git("add", "app.txt")
    repo.write("app.txt", "three, not staged\n")
    return ["commit", "-m", "fix: two"], {"app.txt": "two"}


def handoff(repo):
    return ["handoff", "--summary", "Half way", "--commit"], {"app.txt": "one"}


def add(repo):
    return ["add", "Export", "--commit"], {"app.txt": "one"}


def phase_close(repo):
    repo.ok("phase", "add", "One")
    repo.ok("phase", "add", "Two", "--commit")
    repo.ok("phase", "defer", "Later", "--commit")
    return ["phase", "close"], {"app.txt": "one"}


def phase_rollback(repo):
    repo.ok("phase", "add", "One")
    repo.ok("phase", "close")
    repo.finish(repo.add("Work"))
    return ["phase", "rollback", "1"], {"app.txt": "one"}


def begin(repo, arguments, hook):
    child = subprocess.Popen(
        [BIN / "stepwell", *arguments],
        cwd=repo.path,
        env={**repo.env, "SLOW_HOOK": hook},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while hook and not (repo.path / ".git/waiting").exists():
        assert child.poll() is None
        time.sleep(0.01)
    return child


def install_hooks(repo):
    for name in HOOKS:
        repo.write(f".git/hooks/{name}", SLOW_HOOK).chmod(0o755)


def wait_for_clean_up(repo):
    with open(repo.path / ".git/stepwell/commit.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


def shape(repo):
    """What HEAD holds and what is left uncommitted, less the names and times that differ from run to run."""
    paths = repo.git("ls-tree", "-r", "--name-only", "HEAD").split("\n")
    places = sorted("/".join(path.split("/")[:2]) for path in paths)
    return repo.git("log", "--format=%s"), places, repo.git("status", "--porcelain"), repo.git("tag")


@pytest.mark.parametrize("round", range(int(os.environ.get("STEPWELL_TEST_ROUNDS", 1))))
@pytest.mark.parametrize("prepare", [done, commit, handoff, add, phase_close, phase_rollback])
def test_there_is_no_commit_or_the_right_one_and_a_retry_finishes_once(light, tmp_path, prepare, round):
    chance, repo = random.Random(f"{prepare.__name__} {round}"), copied(light, tmp_path)
    arguments, committed = prepare(repo)
    install_hooks(repo)
    saved, head, own_file = copied(repo, tmp_path / "saved"), repo.git("rev-parse", "HEAD"), repo.read("app.txt")
    began = time.monotonic()
    assert repo.spawn(*arguments).code == 0
    seconds, expected = time.monotonic() - began, shape(repo)
    points = chance.sample([*HOOKS[:3], "", ""], 4)
    for number, hook in [*zip(SIGNALS, points, strict=True), (chance.choice(SIGNALS), "post-commit")]:
        wait_for_clean_up(repo)
        shutil.rmtree(repo.path)
        copied(saved, tmp_path)
        send = chance.choice([os.kill, os.killpg])
        where = f"{number.name} by {send.__name__} in {hook or 'no hook'}"
        child = begin(repo, arguments, hook)
        time.sleep(0 if hook else chance.uniform(0.2, 1) * seconds)
        with contextlib.suppress(ProcessLookupError):
            send(child.pid, number)
        has_reported = bool(child.communicate()[0]) and prepare is not phase_rollback
        if chance.random() < 0.5:
            wait_for_clean_up(repo)
            assert not (repo.path / ".git/waiting").exists(), where
            if repo.git("rev-parse", "HEAD") != head:
                assert shape(repo)[:3] == expected[:3], where
            elif prepare in (done, phase_close):
                assert "closed:" not in repo.git("diff"), where
        if not has_reported:
            retry = repo.run(*arguments)
            assert retry.code == 0, (where, retry.text)
        assert shape(repo) == expected, where
        assert {name: repo.git("show", f"HEAD:{name}") for name in committed} == committed, where
        assert repo.read("app.txt") == own_file, where
        assert not (repo.path / ".git/outlived").exists(), where


def test_a_git_that_outlives_the_command_and_its_watchdog_commits_nothing(repo):
    arguments, _ = done(repo)
    head = repo.git("rev-parse", "HEAD")
    hook = "#!/bin/sh\ntouch .git/waiting\nuntil [ -e .git/go ]; do sleep 0.02; done\n"
    repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    child = begin(repo, arguments, "pre-commit")
    children = [row.split(None, 2) for row in repo.sh("ps", "-Aww", "-o", "pid=,ppid=,args=").out.splitlines()]
    (watchdog,) = [int(pid) for pid, parent, args in children if int(parent) == child.pid and "watchdog" in args]
    os.kill(watchdog, signal.SIGKILL)
    child.kill()
    child.communicate()
    repo.write(".git/go", "")
    with open(next(repo.path.glob(".git/stepwell/commits/*/output"))) as output:
        fcntl.flock(output, fcntl.LOCK_EX)  # git has ended
    assert repo.git("rev-parse", "HEAD") == head
    repo.ok("commit", "--records")
    assert "closed:" not in repo.git("log", "-p", f"{head}..")
    assert repo.ok("done")["result"] == "verified"


def test_a_second_done_says_that_the_task_is_closed_until_other_work_begins(repo):
    task = repo.finish(repo.add())["id"]
    again = repo.run("done")
    assert again.code == 0 and f"Task {task} is done: verified.\nIt was already closed" in again.out
    repo.write("more", "")
    assert repo.refused("done")["code"] == "no-task"
    (repo.path / "more").unlink()
    repo.ok("start", repo.add())
    repo.ok("release")
    assert repo.refused("done")["code"] == "no-task"


def test_a_closing_is_never_committed_with_what_a_hook_slipped_in(repo):
    done(repo)
    slip_in = "git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),broken"
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{slip_in}\n").chmod(0o755)
    before = repo.git("reflog")
    assert repo.refused("done")["code"] == "unsettled"
    assert repo.git("reflog") == before


def test_a_commit_that_a_post_commit_hook_amends_with_unchecked_content_is_taken_back(repo):
    done(repo)
    head = repo.git("rev-parse", "HEAD")
    amend = "[ -e broken ] || { touch broken; git add broken; git commit -q --amend; }"
    repo.write(".git/hooks/post-commit", f"#!/bin/sh\n{amend}\n").chmod(0o755)
    assert repo.refused("done")["code"] == "checks-red"
    assert repo.git("rev-parse", "HEAD") == head
    assert repo.git("diff", "--cached") == repo.git("diff", "--", ".stepwell") == ""


def test_a_record_is_not_committed_past_its_limit(repo):
    task = repo.ok("add", "Large", "--commit")
    repo.write(task["path"], repo.read(task["path"]).ljust(2 * 2**20 - 50, "x"))
    repo.ok("start")
    repo.write("a", "")
    before, head = repo.read(task["path"]), repo.git("rev-parse", "HEAD")
    assert "would become larger than the limit of 2 MiB" in repo.refused("done")["message"]
    assert repo.refused("block", "--reason", "long " * 20)["code"] == "bad-file"
    assert repo.read(task["path"]) == before
    repo.write(task["path"], before + "x" * 100)
    assert repo.refused("commit", "--records")["path"] == task["path"]
    assert repo.git("rev-parse", "HEAD") == head


def test_at_a_terminal_hooks_are_seen_and_are_ended_with_the_command(repo):
    done(repo)
    repo.write(".git/hooks/pre-commit", SLOW_HOOK.replace("touch .git/waiting", "printf Proceed?")).chmod(0o755)
    repo.write(".git/waiting", "")
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(repo.path)
        os.execve(BIN / "stepwell", ["stepwell", "done"], {**repo.env, "SLOW_HOOK": "pre-commit"})
    seen = b""
    while b"Proceed?" not in seen:
        seen += os.read(terminal, 1000)
    os.kill(pid, signal.SIGTERM)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 130
    os.close(terminal)
    assert not (repo.path / ".git/waiting").exists()
    retry = repo.run("done")
    assert retry.code == 0 and "Its git hooks had said:\nProceed?" in retry.err


def test_the_retry_of_init_makes_its_tag(plain):
    install_hooks(plain)
    child = begin(plain, ["init"], "post-commit")
    child.kill()
    child.communicate()
    plain.ok("init")
    assert plain.git("tag", "--points-at", "HEAD") == "protocol-initialised"
