"""With a global hooks folder, Stepwell's own folder keeps out neither git-lfs's hooks nor later ones of the user's."""

import os
import shutil
from pathlib import Path

import pytest
from support.repo import SYSTEM_PATH, Repo
from support.setup import lean_init, script

LFS_HOOKS = ("pre-push", "post-checkout", "post-commit", "post-merge")


@pytest.fixture
def shared(plain):
    """The global hooks folder of a user who has git-lfs, and a remote to push to."""
    if not shutil.which("git-lfs", path=SYSTEM_PATH):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("git-lfs is not installed")
    folder = Path(plain.env["HOME"], "hooks")
    folder.mkdir()
    plain.git("lfs", "install", "--skip-repo")
    plain.git("config", "--global", "core.hooksPath", "~/hooks")
    plain.git("init", "-q", "--bare", "../remote.git")
    plain.git("remote", "add", "origin", (plain.path.parent / "remote.git").as_uri())
    return folder


def commit_large_file(repo):
    repo.sh("git", "lfs", "track", "*.bin")
    repo.write("large.bin", "large")
    repo.commit_all()


def uploaded(repo):
    repo.git("push", "-q", "origin", "main")
    return list(Repo(repo.path.parent / "remote.git/lfs/objects", repo.env).files().values())


@pytest.mark.parametrize("folder", ["empty", "missing", "has lfs hooks"])
def test_a_file_tracked_after_init_is_uploaded(plain, shared, folder):
    if folder == "missing":
        shared.rmdir()
    elif folder == "has lfs hooks":
        plain.git("lfs", "install")
    lean_init(plain)
    commit_large_file(plain)
    assert uploaded(plain) == [b"large"]
    plain.git("lfs", "install")
    assert {each["level"] for each in plain.ok("doctor")["findings"] if each["subject"] == "git"} == {"ok"}
    assert bool(plain.ok("uninstall")["warnings"]) == (folder == "missing")


def test_a_clone_of_the_first_release_is_noticed_and_repaired(plain, shared):
    lean_init(plain)
    for name in LFS_HOOKS:
        (plain.path / ".git/stepwell-hooks" / name).unlink()
        text = f'#!/bin/sh\nhook=\'{shared}/{name}\'\n[ ! -x "$hook" ] || exec "$hook" "$@"\n'
        script(plain, f".git/stepwell-hooks/{name}", text)
    assert "git-lfs" in plain.run("doctor").out
    commit_large_file(plain)
    assert plain.run("doctor").code == 1
    assert "git lfs push --all" in plain.ok("upgrade")["warnings"][0]
    assert (uploaded(plain), list(shared.iterdir())) == ([b"large"], [])
    assert "git-lfs" not in plain.run("doctor").out


def test_a_hook_added_later_runs_and_is_never_written_over(plain, shared):
    lean_init(plain)
    hook = script(plain, shared / "pre-commit", "#!/bin/sh\necho $0; exit 1\n")
    assert plain.sh("git", "commit", "--allow-empty", "-m", "x").code == 1
    plain.ok("upgrade")
    assert plain.sh("git", "commit", "--allow-empty", "-m", "x").text == f"{hook}\n"
    plain.ok("uninstall")
    assert (list(shared.iterdir()), (plain.path / ".git/stepwell-hooks").exists()) == ([hook], False)
