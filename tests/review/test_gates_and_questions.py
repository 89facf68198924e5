"""What waits in other worktrees and in parked tasks, and what a person is shown of it."""

import pytest
from support.flows import PLAN, at_plan_gate, plan_path, stage
from support.repo import agent
from support.reviewing import listed, planned

from stepwell.core.projects import open_project
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.review import operations


def test_a_plan_in_another_worktree_is_shown_rejected_and_approved(repo):
    assert repo.run("review").out == "Nothing waits for you.\n"
    other = repo.worktree()
    task = at_plan_gate(other, env=agent())
    (item,) = repo.ok("review")["items"]
    assert (item["id"], item["kind"], item["title"], item["worktree"]) == (task, "gate", "Export", str(other.path))
    assert repo.ok("review", task)["plan"] == PLAN
    assert repo.refused("reject", "--reason", "Mine now", env=agent("s2"))["code"] == "no-gate"
    assert repo.refused("reject", task, "--reason", "No", env={"STEPWELL_TASK": "x"})["code"] == "no-gate"

    repo.ok("reject", task, "--reason", "Document it too")
    assert listed(repo) == []
    other.write(plan_path(task), f"{PLAN}- [ ] Document it \x1b[2J\n")
    other.refused("flow", "advance", env=agent())
    shown = repo.run("review", task).out
    assert "Document it too" in shown and "\n+- [ ] Document it" in shown and "\x1b" not in shown

    assert repo.at_terminal("approve").code == 0
    assert (stage(other), listed(repo)) == ("implement", [])


def test_an_action_is_refused_once_what_was_shown_has_changed(repo):
    task = at_plan_gate(repo, env=agent())
    shown = repo.ok("review", task)["digest"]
    repo.write(plan_path(task), "# Another plan\n")
    project = open_project(str(repo.path))
    with pytest.raises(Refused, match="changed since it was shown"):
        operations.reject(project, Actor(owner="me"), task, "No", route="board", shown=shown)
    project.database.close()
    assert listed(repo) == [(task, "gate")]


def test_a_gate_on_work_shows_the_diff_and_a_question_is_answered_by_a_person(repo):
    planned(repo, "a")
    other = repo.worktree()
    other.write("before.md", "not the task's\n")
    other.ok("start", "a", env=agent())
    other.write("new.py", "print(1)\n")
    other.ok("ask", "Round up or down?", env=agent())
    assert [(item["kind"], item["summary"]) for item in repo.ok("review")["items"]] == [
        ("question", "Round up or down?")
    ]
    repo.ok("note", "a", "Up, I guess", env=agent("s2"))
    assert listed(repo) == [("a", "question")]
    repo.ok("note", "a", "Down")
    assert listed(repo) == []

    other.refused("done", "--waive", "lint", "--reason", "slow", env=agent())
    diff = repo.ok("review", "a")["diff"]
    assert "+print(1)" in diff and "before.md" not in diff
