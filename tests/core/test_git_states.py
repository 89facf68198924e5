"""`done` and `commit` in the odd states that real repositories are in."""

import pytest
from support.repo import agent


@pytest.fixture
def task(repo):
    task = repo.add("Export", "--commit")
    repo.ok("start")
    return task


def test_a_file_that_was_untracked_and_ignored_leaves_the_repository(repo, task):
    repo.git("rm", "-q", "--cached", "app.txt")
    repo.write(".gitignore", "app.txt\n")
    repo.write("app.txt", "a secret\n")
    assert repo.ok("done")["result"] == "verified"
    assert repo.git("ls-tree", "HEAD", "app.txt") == repo.git("status", "--porcelain") == ""
    assert repo.read("app.txt") == "a secret\n"


def test_a_mode_that_only_the_index_knows_is_committed(repo, task):
    repo.git("config", "core.fileMode", "false")
    repo.git("update-index", "--chmod=+x", "app.txt")
    repo.ok("done")
    assert repo.git("ls-tree", "HEAD", "app.txt").startswith("100755")


def test_conflicts_from_a_stash_are_never_committed(repo, task):
    repo.write("app.txt", "stashed\n")
    repo.git("stash", "-q")
    repo.write("app.txt", "committed\n")
    repo.git("commit", "-qnam", "other")
    repo.sh("git", "stash", "pop")
    for verb in ("done", "commit"):
        assert "conflicts: app.txt" in repo.refused(verb)["message"]


def test_a_hook_that_reformats_records_and_fails_does_not_lock_done_out(repo):
    script = """for file in $(git diff --cached --name-only | grep md$); do
      grep -q tidy $file || { echo tidy >> $file; failed=1; }
    done; exit $failed"""
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)
    assert repo.finish(repo.add())["result"] == "verified"
    assert repo.ok("handoff", "--commit")["commit"]
    assert repo.git("status", "--porcelain") == ""


def test_a_task_file_that_is_gone_or_renamed(repo, task):
    (file,) = repo.path.glob(".stepwell/tasks/*")
    text = file.read_text()
    file.unlink()
    assert repo.ok("next")["command"] == f"stepwell release {task}"
    repo.write(".stepwell/tasks/better.md", text)
    repo.ok("done", "--no-changes", "none needed")
    assert repo.git("ls-files", ".stepwell/tasks") == ".stepwell/tasks/better.md"


def test_a_long_title_makes_short_subjects(repo):
    repo.finish(repo.add("word " * 60))
    assert all(len(subject) <= 100 for subject in repo.git("log", "--format=%s").splitlines())


def test_a_first_line_that_git_keeps_is_judged_though_it_looks_like_a_comment(repo, task):
    assert "refused" in repo.sh("git", "commit", "--allow-empty", "-m", "#12 wip", "-m", "feat: body").err


def test_commit_does_not_pass_a_workflows_commit_gate(repo, task):
    repo.ok("flow", "start", "oneshot")
    repo.write("a", "x")
    assert repo.refused("commit", "-m", "fix: x", env=agent())["code"] == "commit-gate"
