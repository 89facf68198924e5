"""Submodules, repositories inside the worktree, and LFS: content that git does not see from the top."""

import pytest
from support.repo import Repo

FROM_FOLDER = ("-c", "protocol.file.allow=always")


@pytest.fixture
def outer(repo):
    """Its check is red while lib/value says `bad`."""
    library = Repo.create(repo.path.parent / "library", repo.env)
    library.write("value", "old\n")
    library.commit_all()
    repo.git(*FROM_FOLDER, "submodule", "add", "-q", library.path, "lib")
    repo.write(".stepwell/config.toml", "format = 1\n[checks]\nvalue = '! grep -qs bad lib/value web/value'\n")
    repo.write(".gitignore", "*.pyc\n")
    repo.commit_all()
    repo.ok("start", repo.add("Export", "--commit"))
    return repo


def is_reused(repo):
    return repo.ok("check")["checks"][0]["reused"]


@pytest.mark.parametrize("ignore", ["none", "dirty", "all"])
def test_an_edit_in_a_submodule_is_named_and_never_verified(outer, ignore):
    outer.git("config", "submodule.lib.ignore", ignore)
    outer.write("lib/value", "new\n")
    assert "lib/value" in outer.refused("done")["hint"]
    outer.write("test.txt", "needs the edit\n")
    closed = outer.ok("done")
    assert (closed["result"], closed["left_out"]) == ("partial", ["lib/value"])
    assert outer.read("lib/value") == "new\n"


def test_a_submodules_commit_is_held_by_its_pointer(outer):
    outer.write("lib/value", "new\n")
    outer.write("lib/cache.pyc", "ignored by the outer repository")
    outer.git("-C", "lib", "commit", "-qam", "new")
    assert outer.ok("done")["result"] == "verified"
    assert outer.git("rev-parse", "HEAD:lib") == outer.git("-C", "lib", "rev-parse", "HEAD")


@pytest.mark.parametrize("place", ["submodule", "absent submodule", "repository"])
def test_evidence_lapses_when_nested_content_changes(outer, place):
    path = "web/value" if place == "repository" else "lib/value"
    if place == "absent submodule":
        outer.git("submodule", "deinit", "-q", "lib")
    Repo.create(outer.path / "web", outer.env)
    outer.write(path, "good\n")
    assert [is_reused(outer), is_reused(outer)] == [False, True]
    outer.write(path, "bad\n")
    outer.write("a", "")
    assert outer.refused("done")["code"] == "checks-red"
    outer.write(path, "good\n")
    assert ("web/" if place == "repository" else path) in outer.ok("done")["left_out"]


def test_a_worktree_inside_the_checkout_is_other_work(outer):
    outer.git("worktree", "add", "-q", "--detach", "sessions/one")
    outer.write("a", "")
    assert outer.ok("done")["result"] == "verified"


def test_a_phase_is_not_verified_over_nested_content(outer):
    outer.ok("release")
    outer.ok("phase", "add", "One", "--commit")
    outer.write("lib/value", "new\n")
    assert "(partial)" in (out := outer.run("phase", "close").out) and "lib/value" in out


def test_an_lfs_file_is_checked_by_its_content_and_committed_with_its_object(repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.ok("start", repo.add("Export", "--commit"))
    repo.write("model.bin", "one")
    assert [is_reused(repo), is_reused(repo)] == [False, True]
    repo.write("model.bin", "two")
    assert not is_reused(repo)
    repo.ok("done", "--include", ".gitattributes")
    (repo.path / "model.bin").unlink()
    repo.git("checkout", "model.bin")
    assert repo.git("show", "HEAD:model.bin").startswith("version ") and repo.read("model.bin") == "two"


def test_a_repository_that_was_staged_as_a_bare_pointer_is_not_verified(outer):
    web = Repo.create(outer.path / "web", outer.env)
    web.write("value", "good\n")
    web.commit_all()
    outer.git("add", "-A")
    closed = outer.ok("done")
    assert (closed["result"], closed["left_out"]) == ("partial", ["web/"])
    assert outer.git("status", "--porcelain") == ""


def test_a_submodules_own_settings_hide_nothing(outer):
    outer.git("-C", "lib", "config", "status.showUntrackedFiles", "no")
    outer.write("lib/new", "")
    outer.write("a", "")
    assert outer.ok("done")["left_out"] == ["lib/new"]
