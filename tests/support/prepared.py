"""Repositories that are built once and copied for each test."""

import shutil

from support.repo import Repo

_SKIP = "\nexit 0 # skipped\n"
_HOOK = ".git/hooks/commit-msg"


def copied(repo, folder, env=None):
    copy = Repo(shutil.copytree(repo.path, folder / repo.path.name, symlinks=True), env or repo.env)
    copy.git("update-index", "-q", "--refresh")
    return copy


def lightened(repo):
    """Without the skills, so that copies are quick, and with a commit-msg hook that starts no Python."""
    repo.write(_HOOK, repo.read(_HOOK).replace("\n", _SKIP, 1))
    repo.git("rm", "-rq", "--", ".claude", ":!.claude/settings.json")
    repo.git("commit", "-qm", "chore: go without the skills")
    return packed(repo)


def packed(repo):
    repo.git("gc", "-q", "--prune=now")
    return repo


def judge_messages(repo):
    """Let the commit-msg hook of a lightened repository run again."""
    repo.replace(_HOOK, _SKIP, "\n")
