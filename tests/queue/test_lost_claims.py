"""A worktree whose task is taken from it is free, and is told why once."""

import json

import pytest
from support.flows import at_plan_gate, fire, shell_denial, told, write_denial
from support.prepared import judge_messages
from support.repo import BIN, agent

OTHER = agent("s2")


def stop(repo, session="s1"):
    return fire(repo, "stop", "Stop", session)


def executing(repo, *add):
    """This worktree runs `x`. Returns the task and a second worktree."""
    task = repo.ok(*(add or ("add", "Export")))["id"]
    repo.ok("commit", "--records")
    other = repo.worktree()
    fire(repo, "prompt", "UserPromptSubmit", prompt="x")
    assert stop(repo)["decision"] == "block"
    return task, other


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["start"], "taken over by s2 in "),
        (["claim"], "taken over by s2 in "),
        (["release"], "released"),
        (["drop"], "dropped"),
        (["block", "--reason", "later"], "blocked"),
    ],
)
def test_the_stop_hook_lets_go_and_says_why_once(repo, command, cause):
    task, other = executing(repo)
    other.ok(*command, task, "--take-over", env=OTHER)
    assert cause in repo.refused("done", env=agent())["hint"]
    answer = stop(repo)
    assert "decision" not in answer
    assert cause in answer["systemMessage"]
    assert stop(repo) == fire(repo, "prompt", "UserPromptSubmit", prompt="hello") == {}


def test_a_task_closed_from_the_main_worktree_frees_a_linked_one(repo):
    task = repo.add()
    repo.ok("commit", "--records")
    linked = repo.worktree()
    fire(linked, "prompt", "UserPromptSubmit", prompt="x")
    repo.replace(repo.ok("show", task)["path"], "status: pending", "status: done")
    repo.ok("done", task, "--take-over", env=OTHER)
    answer = fire(linked, "after-tool", "PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert "no longer in progress" in answer["hookSpecificOutput"]["additionalContext"]
    assert stop(linked) == {}


def test_every_guard_lifts(repo):
    judge_messages(repo)
    task = at_plan_gate(repo, env=agent())
    repo.ok("commit", "--records")
    other = repo.worktree()
    assert write_denial(repo, "app.txt")
    other.ok("start", task, "--take-over", env=OTHER)

    assert write_denial(repo, "app.txt") == shell_denial(repo, "git commit -n") == ""
    repo.git("commit", "--allow-empty", "-m", "any message")
    assert "Stepwell-Task" not in repo.git("log", "-1")
    line = repo.sh(BIN / "stepwell-hook", "claude", "statusline", stdin=json.dumps({"cwd": str(repo.path)})).out
    assert line == "No task in progress\n"
    assert "taken over by s2" in repo.brief()
    assert "no longer in progress" not in repo.brief()
    assert shell_denial(other, "git commit -n")


def test_a_take_over_that_is_refused_frees_nobody(repo):
    task, other = executing(repo, "issue", "open", "Crash", "--severity", "blocker")
    for command in (["done"], ["issue", "close"]):
        other.refused(*command, task, "--take-over", env=OTHER)
        assert "no longer" not in told(answer := stop(repo))
        assert answer["decision"] == "block"


def test_work_on_another_task_frees_nobody(repo):
    _, other = executing(repo)
    other.finish(other.add("Import"), env=OTHER)
    assert stop(repo)["decision"] == "block"


def test_the_stop_hook_holds_only_the_claims_owner(repo):
    task, _ = executing(repo)
    repo.ok("start", task, "--take-over", env=OTHER)
    fire(repo, "prompt", "UserPromptSubmit", "s2", prompt="r")
    assert stop(repo) == {}
    assert stop(repo, "s2")["decision"] == "block"
