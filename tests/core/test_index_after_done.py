"""The user's index after `done`: as `git commit` would leave it, whatever else happens to it meanwhile."""

import os
import stat
import sys

import pytest
from support.night import wait_for


@pytest.fixture
def working(repo):
    """A task with a change, beside a file that was changed before it started."""
    repo.write("mine.txt", "one\n")
    task = repo.add()
    repo.commit_all()
    repo.write("mine.txt", "two\n")
    repo.ok("start", task)
    repo.write("app.txt", "two\n")
    return repo


def hook(repo, name, script):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def staged(repo):
    assert not (repo.path / ".git/index.lock").exists()
    return repo.git("diff-index", "--cached", "--name-only", "HEAD").split()


@pytest.mark.parametrize("setting", ["core.splitIndex=false", "core.splitIndex=true", "feature.manyFiles=true"])
def test_it_agrees_with_the_commit_and_needs_no_refresh(working, setting):
    working.git("config", *setting.split("="))
    working.git("update-index", "--skip-worktree", "CLAUDE.md")
    working.ok("done")
    assert staged(working) == []
    assert working.git("diff-files", "--name-only") == "mine.txt"
    assert working.git("ls-files", "-t", "CLAUDE.md") == "S CLAUDE.md"
    working.git("fsck", "--strict")


def test_a_split_index_keeps_the_shared_file_that_it_needs(working):
    working.git("config", "core.splitIndex", "true")
    working.git("config", "splitIndex.sharedIndexExpire", "now")
    working.git("add", "mine.txt")
    for number in range(40):
        working.write(f"new{number}.txt", "new\n")
    working.ok("done")
    assert working.git("status", "--porcelain") == "M  mine.txt"


def test_a_kill_while_it_is_locked_leaves_no_lock(working):
    program = (
        "import os, sys; from stepwell.cli.main import run; link = os.link\n"
        "os.link = lambda *paths: (link(*paths), os.kill(os.getpid(), 9))\n"
        "run(['done'])"
    )
    assert working.sh(sys.executable, "-c", program).code == -9
    wait_for(lambda: not working.git("--no-optional-locks", "diff-index", "--cached", "HEAD"), seconds=60)
    assert staged(working) == []
    assert working.git("show", "HEAD:app.txt") == "two"


@pytest.mark.parametrize("name", ["pre-commit", "post-commit"])
def test_what_the_user_stages_while_a_hook_runs_stays_staged(working, name):
    hook(working, name, "env -u GIT_INDEX_FILE git add mine.txt")
    working.ok("done")
    assert staged(working) == ["mine.txt"]
    assert working.git("show", "HEAD:mine.txt") == "one"


def test_what_a_hook_stages_after_the_commit_is_not_staged_for_the_user(working):
    hook(working, "post-commit", "git add mine.txt")
    working.ok("done")
    assert staged(working) == []


def test_the_lock_of_another_git_is_neither_taken_nor_removed(working):
    hook(working, "post-commit", "echo theirs > .git/index.lock")
    working.run("done")
    assert working.read(".git/index.lock") == "theirs\n"


def test_an_index_that_is_a_link_stays_one(working, tmp_path):
    index = working.path / ".git/index"
    index.symlink_to(index.rename(tmp_path / "index"))
    working.ok("done")
    assert (index.is_symlink(), staged(working)) == (True, [])


def test_a_shared_repository_keeps_its_permissions(working):
    working.git("config", "core.sharedRepository", "group")
    working.ok("done")
    assert (working.path / ".git/index").stat().st_mode & stat.S_IWGRP


def test_a_disk_with_no_links_gets_the_same_result(working, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    working.ok("done")
    assert staged(working) == []
