import json
from pathlib import Path

import pytest
from support.flows import PLAN, at_plan_gate, fire, plan_path, stage, told, type_approve
from support.repo import agent

SKILL = ".claude/skills/approve/SKILL.md"
PAYLOADS = Path(__file__).parents[1] / "payloads/claude"


def choose(repo, question, label, **more):
    response = {"answers": {question: label}, **more}
    fields = {"tool_name": "AskUserQuestion", "tool_input": response, "tool_response": response}
    return told(fire(repo, "after-tool", "PostToolUse", **fields))


def accept_plan(repo, text, **more):
    response = {**json.loads((PAYLOADS / "PostToolUse-ExitPlanMode.json").read_text())["tool_response"], "plan": text}
    response |= more
    return told(
        fire(repo, "after-tool", "PostToolUse", tool_name="ExitPlanMode", tool_input={}, tool_response=response)
    )


def question(repo):
    return repo.ok("flow", "status")["gate"]["question"]


def test_nothing_that_an_agent_can_produce_approves(repo):
    at_plan_gate(repo)
    assert "`/approve`" in repo.refused("approve", env=agent())["hint"]
    assert repo.refused("approve")["code"] == "human-only"
    assert repo.at_terminal("approve", env=agent()).code == 1
    for text in ("approve", "/approve"):
        fire(repo, "prompt", "UserPromptSubmit", prompt=text)
    assert "no person attends" in type_approve(repo, env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    prefilled = {"answers": {question(repo): "Approve"}}
    fire(repo, "after-tool", "PostToolUse", tool_name="AskUserQuestion", tool_input=prefilled, tool_response={})
    choose(repo, question(repo), "Approve", afkTimeoutMs=60000)
    assert "opened no gate" in choose(repo, "Shall I fix a typo?", "Approve")
    repo.write(SKILL, "---\nname: approve\n---\nRun stepwell flow status.\n")
    assert "an agent could send it" in type_approve(repo)
    repo.write(SKILL, "---\ndisable-model-invocation: true\n---\nApprove the pull request.\n")
    assert type_approve(repo) == ""
    assert stage(repo) == "plan"


def test_the_question_dialog(repo):
    at_plan_gate(repo)
    assert "still waiting" in choose(repo, question(repo), "What about the tests?")
    assert "Rejected" in choose(repo, question(repo), "Reject")
    repo.refused("flow", "advance")
    assert "implement, 3 of 6" in choose(repo, question(repo), "Approve (Recommended)")


def test_the_plan_dialog_approves_the_text_that_it_showed(repo):
    assert accept_plan(repo, "A plan outside any workflow") == ""
    task = repo.ok("flow", "start", "apex")["task"]
    repo.write(plan_path(task), "A draft that nobody saw\n")
    assert accept_plan(repo, PLAN, isAgent=True) == ""
    assert "implement, 3 of 6" in accept_plan(repo, PLAN)
    assert repo.read(plan_path(task)) == PLAN
    assert [path.read_text() for path in repo.path.glob(".stepwell/local/plans/*")] == ["A draft that nobody saw\n"]
    assert "Approved" in accept_plan(repo, "A second plan\n")
    assert repo.ok("flow", "advance")["stage"] == "verify"


def test_a_rejection_keeps_the_stage_and_its_reason(repo):
    task = at_plan_gate(repo)
    assert repo.ok("reject", task, "--reason", "too broad")["gate"]["verdict"] == "rejected"
    assert "too broad" in repo.run("flow", "status").out
    assert "rejected before: too broad" in repo.refused("flow", "advance")["message"]
    assert "Nothing was approved" in type_approve(repo, "only step one")
    assert "Reason: no tests" in type_approve(repo, "no, no tests")
    assert stage(repo) == "plan"
    assert "Approved" in type_approve(repo, task)


def test_a_person_may_approve_before_being_asked(repo):
    assert "No gate is waiting" in type_approve(repo)
    repo.configure('[skills]\nprefix = "sw-"')
    task = repo.ok("flow", "start", "apex", "--stage", "plan")["task"]
    assert "Nothing is written" in type_approve(repo, name="sw-approve")
    repo.write(plan_path(task), PLAN)
    assert "implement, 3 of 6" in type_approve(repo, name="sw-approve")


@pytest.mark.parametrize("route", ["terminal", "skill", "dialog"])
def test_a_waiting_gate_whose_subject_changed_is_asked_anew(repo, route):
    def approve():
        if route == "terminal":
            return repo.at_terminal("approve").text
        return type_approve(repo) if route == "skill" else choose(repo, question(repo), "Approve")

    task = at_plan_gate(repo)
    repo.write(plan_path(task), "Something else entirely\n")
    assert "PLAN.md has changed since this was asked" in approve()
    assert stage(repo) == "plan"
    assert "implement, 3 of 6" in approve()


def test_a_waiver_takes_the_same_routes_and_goes_stale_too(repo):
    repo.ok("start", repo.add(), env=agent())
    repo.write("broken", "")
    waive = ("done", "--waive", "test", "--reason", "the runner is down")
    assert "`/approve`" in repo.refused(*waive, env=agent())["hint"]
    repo.write("app.txt", "more\n")
    assert "nothing was approved" in type_approve(repo)
    repo.refused(*waive, env=agent())
    assert "run the refused command again" in type_approve(repo)
    assert [each["route"] for each in repo.ok(*waive, env=agent())["closed"]["approvals"]] == ["skill"]
