"""`phase close` and `phase rollback` are killed after each thing that they change, and run again."""

import itertools
import os
import signal

import pytest
from support.planning import steps
from support.prepared import copied

from stepwell.system import files, git_commit
from stepwell.system.git import Git

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
CHANGING = {"commit", "reset", "update-ref", "checkout-index"}


def killed_after(repo, changes, *args):
    """Run a command in a child that gets SIGKILL after this many changes. False if it finished first."""
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert os.WIFSIGNALED(status) or os.WEXITSTATUS(status) == 0
        return os.WIFSIGNALED(status)
    code = 1
    try:
        made = itertools.count(1)

        def counting(function, is_change):
            def wrapper(*arguments, **options):
                result = function(*arguments, **options)
                if is_change(*arguments) and next(made) == changes:
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

            return wrapper

        watched = ("/tasks/", "/phases/", "/closing-phase", "/rollback.json")
        Git.call = counting(Git.call, lambda git, verb, *rest: verb in CHANGING)
        git_commit._run_git = counting(git_commit._run_git, lambda *arguments: True)
        os.link = counting(os.link, lambda source, target: target.endswith("index.lock"))
        git_commit._replace_index = counting(git_commit._replace_index, lambda *arguments: True)
        files.write = counting(files.write, lambda path, *rest: any(each in path for each in watched))
        code = repo.run(*args).code
    finally:
        os._exit(code)


def after_each_kill(repo, *args):
    for changes in itertools.count(1):
        copy = copied(repo, repo.path.parent / f"copy{changes}")
        if not killed_after(copy, changes, *args):
            assert changes > 6
            return
        copy.ok(*args)
        assert copy.git("status", "--porcelain") == ""
        assert copy.git("rev-parse", "HEAD^") == repo.git("rev-parse", "HEAD")
        yield copy


def test_a_retry_finishes_a_close(repo):
    repo.ok("phase", "add", "One")
    repo.ok("phase", "add", "Two")
    repo.ok("phase", "defer", "Later")
    repo.ok("commit", "--records")
    for copy in after_each_kill(repo, "phase", "close"):
        assert copy.git("tag", "--points-at", "HEAD") == "phase-1-one-closed"
        assert steps(copy) == {"2.1": ("Later", "pending")}


def test_a_retry_finishes_a_rollback(repo):
    repo.ok("phase", "add", "One")
    repo.ok("phase", "close")
    repo.ok("phase", "add", "Two")
    repo.ok("start", repo.add("Work", "--phase", "2"))
    repo.write("app.txt", "two\n")
    repo.write("new.txt", "two\n")
    repo.ok("done")
    repo.ok("phase", "close")
    for copy in after_each_kill(repo, "phase", "rollback", "1"):
        assert copy.git("diff", "phase-1-one-closed", "--", ".", ":!.stepwell") == ""
        assert copy.git("tag", "-l", "phase-2*") == ""
        assert len(copy.git("for-each-ref", "refs/stepwell/backup").splitlines()) == 2
        assert steps(copy) == {"2.1": ("Work", "pending")}
