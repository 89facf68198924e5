"""A new attempt starts from the files of one that is over, and gets nothing else of it."""

import os

import pytest
from support.repo import Repo

from stepwell.core.projects import open_project
from stepwell.core.proof.scratch.unsaved import hand_over
from stepwell.runner.worktrees import Worktrees
from stepwell.store.records import templated

MESS = """
echo B > same-size; chmod +x mode; rm -r gone; ln -s left gone; echo new > new; echo secret > .env
echo hidden > hidden; git update-index --skip-worktree hidden; git add new; git rev-parse HEAD > .git-note
git rev-parse HEAD > "$(git rev-parse --git-path MERGE_HEAD)"
"""


@pytest.fixture
def worktrees(repo, monkeypatch):
    for name in ("same-size", "mode", "gone/file", "hidden", "left/alone"):
        repo.write(name, "A\n")
    repo.write(".gitignore", ".env\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "chore: add files")
    for name in set(os.environ) - set(repo.env):
        monkeypatch.delenv(name)
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)
    return Worktrees(open_project(str(repo.path)).layout)


def attempt(repo, worktrees, task):
    name = worktrees.add_attempt(task, repo.git("rev-parse", "HEAD"))
    hand_over(worktrees.path(name))
    return name, Repo(worktrees.path(name), repo.env)


def test_only_untouched_files_pass_to_the_next_attempt(repo, worktrees):
    name, first = attempt(repo, worktrees, "a")
    written = (first.path / "left/alone").stat().st_ctime_ns
    assert first.sh("sh", "-ec", MESS).code == 0
    worktrees.discard(name, reuse=True)
    assert repo.git("show", f"stepwell/task/{name}:new") == "new"
    assert repo.git("show", f"stepwell/task/{name}:gone") == "left"
    repo.write("later", "landed meanwhile\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "chore: add a file")

    _, second = attempt(repo, worktrees, "b")
    assert (second.path / "left/alone").stat().st_ctime_ns == written
    assert second.git("status", "--porcelain", "--ignored") == ""
    assert [second.read(each) for each in ("same-size", "gone/file", "hidden")] == ["A\n"] * 3
    assert second.read("later") and not os.access(second.path / "mode", os.X_OK)
    assert second.git("ls-files", "-v", "hidden") == "H hidden"
    assert second.sh("git", "rev-parse", "--verify", "--quiet", "MERGE_HEAD").code == 1


@pytest.mark.parametrize("addition", ["", "First the parser.\n"])
def test_a_templated_file_is_work_only_once_somebody_has_written_in_it(repo, worktrees, addition):
    name, place = attempt(repo, worktrees, "a")
    place.write(".stepwell/work/a/PLAN.md", templated.fill("PLAN.md", "# Plan", {}) + addition)
    worktrees.discard(name)
    assert bool(repo.git("branch", "--list", f"stepwell/task/{name}")) == bool(addition)


@pytest.mark.parametrize("mess", ["echo B > same-size", "echo B > new; git add new", "rm mode", "echo B > new"])
def test_a_spare_that_is_at_the_commit_already_is_still_put_in_order(repo, worktrees, mess):
    with worktrees.spare() as take:
        spare = Repo(worktrees.hold_exactly(take(), repo.git("rev-parse", "HEAD")), repo.env)
        assert spare.sh("sh", "-ec", mess).code == 0
        worktrees.hold_exactly(take(), repo.git("rev-parse", "HEAD"))
        assert spare.git("status", "--porcelain") == ""


def test_files_that_git_cannot_take_over_give_way_to_a_whole_checkout(repo, worktrees):
    repo.git("config", "core.splitIndex", "true")
    worktrees.discard(attempt(repo, worktrees, "a")[0], reuse=True)

    name, second = attempt(repo, worktrees, "b")
    assert (second.read("left/alone"), second.git("status", "--porcelain")) == ("A\n", "")
    assert second.git("branch", "--show-current") == f"stepwell/task/{name}"
    worktrees.discard(name, reuse=True)
    worktrees.sweep(attempts=True)
    assert not os.path.exists(worktrees.folder)


def test_a_post_checkout_hook_hears_of_every_attempt(repo, worktrees):
    repo.write(".git/hooks/post-checkout", '#!/bin/sh\necho "$1" > .env\n')
    (repo.path / ".git/hooks/post-checkout").chmod(0o755)
    worktrees.discard(attempt(repo, worktrees, "a")[0], reuse=True)

    assert set(attempt(repo, worktrees, "b")[1].read(".env").strip()) == {"0"}
