import time
from unittest import mock

from support.flows import PLAN, at_plan_gate, fire, past_plan_gate, plan_path, stage, told, type_approve, write_denial
from support.repo import agent

from stepwell.model.workflow import missing_approvals
from stepwell.store.records.workflow_files import load_workflows

SHIPPED = load_workflows(None)[0]


def brief(repo):
    return told(fire(repo, "session-start", "SessionStart", source="startup"))


def test_apex_runs_from_analysis_to_one_commit(repo):
    task = repo.add("Export", "--workflow", "apex")
    assert "Workflow apex: analyze, 1 of 6" in repo.run("start").out
    assert plan_path(task) in repo.run("flow", "advance").out
    assert repo.refused("flow", "advance")["code"] == "no-plan"
    repo.write(plan_path(task), PLAN)
    asked = repo.refused("flow", "advance")
    assert all(part in asked["message"] for part in ("Context:", "Options:", "Recommendation:"))
    assert repo.refused("done")["code"] == "stages-to-go"
    assert repo.ok("next")["action"] == "gate"
    assert "implement, 3 of 6" in repo.at_terminal("approve").out

    repo.write("broken", "")
    assert repo.ok("flow", "advance", "refactor")["number"] == 3
    assert repo.ok("flow", "advance")["stage"] == "verify"
    assert repo.refused("flow", "advance")["code"] == "checks-red"
    assert repo.ok("flow", "advance", "implement")["stage"] == "implement"
    (repo.path / "broken").rename(repo.path / "export.txt")
    state = repo.ok("flow", "advance")
    assert (state["workflow"], state["gate"], state["active"]["type"]) == ("apex", None, "APEX")
    phases = state["active"]["phases"]
    assert [each["status"] for each in phases.values()] == [*["completed"] * 3, "in_progress", "pending", "pending"]
    assert phases["plan"]["approved"] is True
    assert [repo.ok("flow", "advance")["stage"] for _ in range(2)] == ["review", "commit"]
    assert repo.refused("flow", "advance")["code"] == "last-stage"

    closed = repo.ok("done")["closed"]
    assert closed["stages"] == ["analyze", "plan", "implement", "verify", "review", "commit"]
    assert [(each["gate"], each["route"]) for each in closed["approvals"]] == [("plan-to-implement", "terminal")]
    assert missing_approvals("apex", closed, SHIPPED) == []
    after = repo.ok("flow", "status")
    assert (after["workflow"], after["active"], after["history"][0]["outcome"]) == (None, None, "completed")
    assert repo.git("status", "--porcelain") == ""


def test_a_commit_gate_is_bound_to_the_work(repo):
    repo.ok("flow", "start", "oneshot")
    repo.write("app.txt", "fixed\n")
    assert repo.ok("flow", "advance", "verify")["stage"] == "verify"
    assert repo.refused("flow", "advance")["gate"]["kind"] == "verify-to-commit"
    type_approve(repo)
    repo.write("app.txt", "something else\n")
    assert "has changed since it was approved" in repo.refused("done")["message"]
    type_approve(repo)
    closed = repo.ok("done")["closed"]
    assert [each["subject"] for each in closed["approvals"]] == [closed["work"]]


def test_workflows_lead_into_each_other(repo):
    repo.ok("flow", "start", "oneshot")
    assert repo.ok("flow", "advance", "troubleshoot")["workflow"] == "debug"
    assert repo.refused("flow", "advance", "implement")["code"] == "needs-approval"
    assert "Workflow apex: implement" in type_approve(repo)
    repo.write("app.txt", "two\n")
    repo.ok("flow", "advance")
    repo.ok("flow", "advance")
    assert repo.refused("flow", "advance", "release")["code"] == "needs-approval"
    type_approve(repo)
    closed = repo.ok("done")["closed"]
    assert closed["stages"][:3] == ["fix", "debug.troubleshoot", "apex.implement"]
    assert missing_approvals("oneshot", closed, SHIPPED) == []
    assert len(missing_approvals("oneshot", {**closed, "approvals": []}, SHIPPED)) == 2


def test_a_brainstorm_may_end_in_a_decision(repo):
    repo.ok("flow", "start", "brainstorm")
    moves = [repo.ok("flow", "advance", *to)["stage"] for to in ((), ("brainstorm",), ("design",))]
    assert moves == ["research", "brainstorm", "design"]
    repo.write("app.txt", "built anyway\n")
    assert repo.refused("done")["gate"]["kind"] == "changed-files"
    repo.write("app.txt", "one\n")
    assert repo.ok("done", "--no-changes", "use SQLite")["closed"]["stages"] == ["brainstorm", "design"]


def test_skipping_needs_approval_and_going_back_does_not(repo):
    repo.ok("flow", "start", "apex")
    assert repo.refused("flow", "advance", "implement")["gate"]["kind"] == "skip-analyze-to-implement"
    type_approve(repo)
    assert stage(repo) == "implement"
    assert repo.ok("flow", "advance", "analyze")["stage"] == "analyze"
    assert repo.refused("flow", "advance", "implement")["code"] == "needs-approval"
    assert "Did you mean `verify`" in repo.refused("flow", "advance", "verfy")["message"]


def test_changes_in_a_read_only_stage_are_caught_however_they_were_made(repo):
    at_plan_gate(repo, env=agent())
    repo.write("app.txt", "early\n")
    assert "changed during it: app.txt" in type_approve(repo)
    assert stage(repo) == "plan"
    repo.ok("flow", "start", "apex", env=agent())
    assert "app.txt" in repo.refused("flow", "advance", env=agent())["message"]
    repo.write("app.txt", "one\n")
    assert repo.ok("flow", "advance", env=agent())["gate"] is None


def test_the_advice_on_putting_files_back_keeps_the_work_of_earlier_stages(repo):
    repo.ok("flow", "start", "apex", "--stage", "implement")
    repo.write("app.txt", "built\n")
    repo.ok("flow", "advance")
    repo.ok("flow", "advance")
    repo.write("app.txt", "changed in review\n")
    advice = repo.refused("flow", "advance")["message"].split("`")[1]
    repo.sh(*advice.replace("PATH", "app.txt").split())
    assert repo.read("app.txt") == "built\n"
    assert repo.ok("flow", "advance")["stage"] == "commit"


def test_a_title_for_new_work_never_restarts_the_task_in_progress(repo):
    repo.ok("start", repo.add("Export"))
    assert "made no new one" in repo.run("flow", "start", "apex", "--stage", "plan", "--title", "Other").out
    assert repo.refused("flow", "start", "apex", "--title", "Other")["code"] == "busy"
    assert stage(repo) == "plan"


def test_an_approved_plan_may_be_ticked_but_not_changed(repo):
    task = past_plan_gate(repo)
    repo.write(plan_path(task), PLAN.replace("[ ]", "[x]").replace("\n", "\r\n"))
    assert write_denial(repo, "app.txt") == ""
    repo.write(plan_path(task), f"{PLAN}- [ ] Also drop the database\n")
    assert "has changed since it was approved" in write_denial(repo, "app.txt")
    assert repo.ok("next")["action"] == "gate"
    assert repo.refused("flow", "advance")["code"] == "needs-approval"
    repo.write(plan_path(task), PLAN)
    assert write_denial(repo, "app.txt") == ""
    assert repo.ok("flow", "status")["gate"] is None

    repo.write(plan_path(task), f"{PLAN}- [ ] Also document it\n")
    assert "Approved" in type_approve(repo)
    assert write_denial(repo, "app.txt") == ""
    assert repo.ok("flow", "advance")["stage"] == "verify"


def test_an_agent_cannot_leave_a_workflow_on_its_own(repo):
    task = repo.add("Export", "--workflow", "apex")
    for way_out in (("start", "oneshot", task), ("start", "apex", task, "--stage", "implement")):
        assert repo.refused("flow", *way_out, env=agent())["code"] == "needs-approval"
    repo.ok("start", env=agent())
    assert "/approve" in repo.refused("flow", "abandon", env=agent())["hint"]
    type_approve(repo)
    assert repo.ok("flow", "abandon", env=agent())["history"][-1]["outcome"] == "abandoned"
    repo.write("app.txt", "two\n")
    assert "stages" not in repo.ok("done", env=agent())["closed"]


def test_marking_a_task_done_by_hand_does_not_skip_its_stages(repo):
    task = repo.ok("add", "Export", "--workflow", "apex")
    repo.replace(task["path"], "status: pending", "status: done")
    assert repo.refused("done", task["id"])["code"] == "stages-to-go"


def test_the_brief_offers_to_resume_and_starting_afresh_archives(repo):
    past_plan_gate(repo)
    repo.ok("flow", "advance")
    assert "Workflow apex: verify, 4 of 6. Resume" in brief(repo)
    assert "verify, 4 of 6" in repo.run("status").out
    with mock.patch("time.time", return_value=time.time() + 36.5 * 3600):
        assert "has not moved for 36 hours" in brief(repo)
    fresh = repo.ok("flow", "start", "apex")
    assert fresh["stage"] == "analyze"
    assert [each["phases"]["verify"]["status"] for each in fresh["history"]] == ["in_progress"]


def test_a_task_that_was_set_aside_resumes_at_its_stage(repo):
    task = at_plan_gate(repo)
    repo.ok("release")
    assert write_denial(repo, "app.txt") == ""
    repo.finish(repo.add("Something urgent"))
    repo.ok("start", task)
    assert repo.refused("flow", "advance")["gate"]["kind"] == "plan-to-implement"


def test_a_clone_resumes_at_the_handoffs_stage_and_asks_again(repo):
    past_plan_gate(repo)
    repo.ok("handoff", "--commit")
    clone = repo.clone()
    clone.ok("init")
    assert "implement, 3 of 6" in brief(clone)
    clone.ok("start")
    assert "resumed from a handoff" in write_denial(clone, "app.txt")
    assert clone.refused("flow", "advance")["gate"]["kind"] == "plan-to-implement"
    type_approve(clone)
    assert write_denial(clone, "app.txt") == ""
    assert clone.ok("flow", "advance")["stage"] == "verify"


def test_an_unknown_workflow_is_refused_before_anything_is_written(repo):
    before = repo.files()
    assert "Did you mean `apex`" in repo.refused("add", "Export", "--workflow", "apx")["message"]
    assert repo.refused("flow", "start", "apx")["code"] == "no-such-workflow"
    assert repo.refused("flow", "start", "apex", "--stage", "commit")["code"] == "no-such-stage"
    assert repo.files() == before
