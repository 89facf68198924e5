import shutil
import time
from unittest import mock

import pytest
from support.repo import agent

A, B = {"env": agent("a")}, {"env": agent("b")}


def minutes_later(minutes):
    now = time.time
    return mock.patch("time.time", lambda: now() + minutes * 60)


@pytest.fixture
def task(repo):
    return repo.add("Export", "--commit")


def test_expiry_only_lets_others_take_the_task(repo, task):
    repo.ok("start", **A)
    repo.write("app.txt", "two\n")
    with minutes_later(59):
        assert repo.refused("start", **B)["code"] == "claimed"
    with minutes_later(61):
        assert repo.ok("done", **A)["status"] == "done"


def test_a_holder_that_lost_its_task_to_another_worktree_cannot_close_it(repo, task):
    other = repo.worktree()
    repo.ok("start", **A)
    repo.write("app.txt", "two\n")
    assert other.ok("next", **B)["action"] == "blocked"
    with minutes_later(61):
        assert other.ok("start", **B)["id"] == task
    assert repo.refused("done", task, **A)["code"] == "claim-lost"
    assert repo.read("app.txt") == "two\n" and repo.ok("show", task)["owner"] == "b"


def test_a_hook_renews_the_lease(repo, task):
    with minutes_later(-61):
        repo.ok("claim", **A)
    seen = repo.path / ".git/stepwell/seen/a"
    repo.sh("touch", "-t", "200001010000", seen)
    assert repo.ok("show", task)["status"] == "pending"
    repo.prompt("carry on", "a")
    assert repo.ok("show", task)["status"] == "claimed"


def test_a_live_sessions_task_needs_take_over_and_a_terminals_does_not(repo, task):
    repo.ok("start")
    assert repo.ok("start", **A)["owner"] == "a"
    assert "--take-over" in repo.refused("start", **B)["hint"]
    assert repo.ok("start", "--take-over", **B)["owner"] == "b"
    assert repo.refused("release", **A)["code"] == "claim-lost"


def test_an_ended_sessions_task_is_adopted_only_in_its_worktree(repo, task):
    repo.brief("a")
    repo.ok("start", **A)
    repo.hook("SessionEnd", "a", reason="other")
    assert repo.worktree().refused("start", task, **B)["code"] == "claimed"
    assert repo.ok("start", **B)["resumed"]


def test_a_cleared_conversation_inherits_only_its_own_claims(repo, task):
    theirs = repo.add("Import")
    for session, process, held in (("a", "1001", task), ("b", "1002", theirs)):
        repo.brief(session, env={"CLAUDE_PID": process})
        repo.ok("claim", held, env=agent(session))
    repo.brief("a2", source="clear", env={"CLAUDE_PID": "1001"})
    assert {each["id"]: each["owner"] for each in repo.ok("list")["tasks"]} == {task: "a2", theirs: "b"}


def test_a_conversation_that_moved_to_a_worktree_and_is_cleared_there_keeps_its_claim(repo, task):
    other, process = repo.worktree(), {"CLAUDE_PID": "1001"}
    repo.brief("a", env=process)
    other.ok("start", **A)
    other.brief("a2", source="clear", env=process)
    assert repo.ok("show", task)["owner"] == "a2"


def test_a_removed_worktree_holds_nothing(repo, task):
    other = repo.worktree()
    other.ok("start", **A)
    shutil.rmtree(other.path)
    assert repo.ok("start", **B)["id"] == task


@pytest.mark.parametrize("ending", ["merged and reverted", "squashed and reverted", "deleted", "reopened"])
def test_a_task_done_on_an_unmerged_branch_is_not_offered_until_that_ends(repo, task, ending):
    repo.git("switch", "-qc", "feature")
    repo.finish(task)
    repo.git("switch", "-q", "main")
    for _cached in (False, True):
        assert repo.ok("show", task)["done_on"] == "feature"
    assert repo.refused("start", task)["code"] == "done-elsewhere"
    if ending == "deleted":
        repo.git("branch", "-qD", "feature")
    elif ending == "reopened":
        repo.ok("reopen", task)
    else:
        repo.git("merge", "-q", "--ff-only" if ending.startswith("merged") else "--squash", "feature")
        if ending.startswith("squashed"):
            repo.git("commit", "-qm", "Export")
        repo.git("revert", "--no-edit", "HEAD")
    assert repo.ok("next")["task"]["id"] == task


def test_only_a_person_is_told_how_to_take_the_task_that_holds_everything_up(repo, task):
    repo.ok("claim", task, "--as", "other")
    assert f"`stepwell start {task} --take-over`" in repo.run("next").out
    assert "take-over" not in repo.run("next", env=agent()).out
    assert repo.ok("start", task, "--take-over")["status"] == "in_progress"
