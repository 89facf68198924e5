"""A read-only turn or stage lets no git command move a ref or push."""

import pytest
from support.flows import fire, shell_denial

from stepwell.guards.shell.first_look import Screen

MOVING = [
    "git push --force-with-lease", "git reset HEAD~1", "git update-ref -d HEAD", "git push", "git commit -m x",
    "git reset --soft HEAD^", "git branch topic", "git branch -D topic", "git branch -rd origin/x", "git branch -m new",
    "git branch -v topic", "git branch --sort=refname -f topic", "git tag v1", "git tag -d v1", "git tag -a -m -l v1",
    "git tag -mfinal v1", "git stash", "git stash drop", "git stash -m list", "git switch -c x", "git checkout main",
    "git checkout -b x main", "git checkout -", "git symbolic-ref HEAD refs/heads/x", "git notes add -m x",
    "git reflog expire --all", "git worktree add ../x", "git remote remove origin", "git replace a b", "git pull",
    "git fetch origin main:main", "git fetch . +HEAD:refs/heads/x", "git bisect start", "git filter-repo --force",
    "git submodule update", "git submodule foreach --recursive 'git push'", "git subtree push -P a origin b",
    "git -C . -c a.b=c --no-pager branch x", "git -C ../other reset HEAD~1", "cd /tmp && git --git-dir=x tag v1",
    "cd ../scratch && git push origin", "cd $SOMEWHERE && git tag v1", "sh -c 'git status; git push'",
    "env A=1 /usr/bin/git push", "git branch --merged | xargs git branch -d", "echo x | xargs git branch",
    "git branch $(echo x)", "git $VERB", "git status\ngit tag v1", "echo `git push`", "git branch 2>&1 topic",
    'git commit -m "add a --dry-run flag"', "git tag -a v1 -m 'use -l'", "git push # not -n", "git checkout main >&2",
    "git up", "git ship", "git again", "git br topic", "git -c alias.z=push z", "git loop", "git gc",
    "gh pr merge 7 --squash", "gh -R a/b pr merge", "gh pr checkout 7", "gh pr close 7 -d", "gh release create v1",
    "gh api -X DELETE repos/a/b/git/refs/heads/x", "gh api repos/a/b/merges -f base=main",
]  # fmt: skip
QUICK = [
    "git branch", "git branch --list 'fix/*'", "git branch -vv 2>&1 | head", "git branch -a --contains HEAD",
    "git branch --show-current", "git branch --sort -committerdate", "git tag", "git tag -l 'v*'", "git tag -n5",
    "git stash list", "git stash show -p", "git config --get user.name", "git reflog -5", "git reflog show main",
    "git remote get-url origin", "git worktree list", "git symbolic-ref --short HEAD", "git submodule status",
    "git -C sub log --oneline && git status", "git diff $(git merge-base HEAD main)", "git fetch --all --prune",
    "git fetch git@example.com:a/b", "git push --dry-run", "git lfs ls-files", "git --version", "gh pr view 7",
    "gh api repos/a/b/git/refs/heads/x",
]  # fmt: skip
PARSED = [
    "git lg -3", "git br --list", "git who", "git submodule foreach git status", "git branch --contains $(echo HEAD)",
    "cd ../scratch && git init && git commit -m x && git tag v1", "echo git push", "git branch > /tmp/branches",
    "git reset -- app.txt",
]  # fmt: skip
ALIASES = {
    "up": "push -u", "ship": "!git status && git push", "again": "up", "br": "branch", "loop": "loop",
    "lg": "log --graph", "who": "!git shortlog -s | head", "gc": "status",
}  # fmt: skip


@pytest.mark.parametrize("mode", ["turn", "stage"])
def test_only_git_commands_that_keep_refs_pass(repo, mode):
    repo.worktree()
    for name, meaning in ALIASES.items():
        repo.git("config", f"alias.{name}", meaning)
    assert [command for command in MOVING if shell_denial(repo, command)] == []
    if mode == "turn":
        fire(repo, "prompt", "UserPromptSubmit", prompt="d: why?")
    else:
        repo.ok("flow", "start", "apex")
    assert [command for command in MOVING if "read-only" not in shell_denial(repo, command)] == []
    assert [command for command in (*QUICK, *PARSED) if shell_denial(repo, command)] == []


def test_ordinary_reading_needs_no_parser():
    screens = (Screen(command, "") for command in QUICK)
    assert [screen.raw for screen in screens if screen.may_move_refs() or screen.may_write()] == []


def test_a_discussion_turn_denies_stepwells_own_commits_and_tags(repo):
    fire(repo, "prompt", "UserPromptSubmit", prompt="d: why?")
    for words in ("handoff --commit", "commit --records", "phase close", "phase rollback 1", "run"):
        assert "read-only" in shell_denial(repo, f"stepwell {words}")
    for words in ("phase list", "run --dry-run", "status"):
        assert shell_denial(repo, f"stepwell {words}") == ""
