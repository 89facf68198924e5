import shutil

import pytest
from support.setup import everything, script


def git_that_says(repo, version):
    """The real git under another version number. It notes each time that it is asked."""
    answer = f'case "$*" in *" version") echo >> "$0.asked"; echo "git version {version}"; exit;; esac'
    path = script(repo, "../bin/git", f'#!/bin/sh\n{answer}\nexec "{shutil.which("git")}" "$@"\n')
    return {"PATH": f"{path.parent}:{repo.env['PATH']}"}


@pytest.mark.parametrize("command", ["init", "doctor", "upgrade", "uninstall", "status"])
def test_an_old_git_is_refused_in_one_line(repo, command):
    repo.ok("status")
    before = everything(repo)
    result = repo.run(command, env=git_that_says(repo, "2.25.1"))
    assert (result.code, result.text) == (1, "Error: Stepwell needs git 2.30 or later, and this is git 2.25.1.\n")
    assert everything(repo) == before


@pytest.mark.parametrize("version", ["2.30.0", "2.100.1 (Apple Git-154)", "3.0.0.windows.1"])
def test_a_recent_git_is_asked_once(repo, version):
    env = git_that_says(repo, version)
    repo.ok("next", env=env)
    repo.ok("list", env=env)
    assert repo.read("../bin/git.asked") == "\n"


def test_a_global_hooks_path_set_later_is_noticed_at_session_start(repo):
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    assert "commit-msg hook" in repo.hook("SessionStart")["systemMessage"]
