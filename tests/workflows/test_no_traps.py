import pytest
from support.flows import PLAN, plan_path, shell_denial, stage, type_approve, write_denial
from support.repo import agent

AGENT = {"env": agent()}


def test_a_method_starts_nothing_and_moves_only_along_the_workflows_own_way(repo):
    assert repo.ok("flow", "join", "research", **AGENT)["task"] is None
    assert (repo.ok("list")["tasks"], write_denial(repo, "app.txt")) == ([], "")

    repo.ok("start", repo.add(), **AGENT)
    before = repo.files()
    assert [repo.ok("flow", "join", each, **AGENT)["joined"] for each in ("research", "troubleshoot")] == [False, False]
    assert (repo.files(), stage(repo), write_denial(repo, "app.txt")) == (before, None, "")

    repo.ok("flow", "start", "apex", **AGENT)
    moves = [repo.ok("flow", "join", each, **AGENT) for each in ("research", "review", "plan", "implement")]
    assert [(each["joined"], each["stage"], each["gate"]) for each in moves] == [
        (False, "analyze", None), (False, "analyze", None), (True, "plan", None), (False, "plan", None),
    ]  # fmt: skip


def test_debugging_may_write_a_reproducing_test_and_no_code(repo):
    repo.ok("flow", "start", "debug", **AGENT)
    for path in ("tests/test_export.py", "pkg/export_test.go", "src/export.test.ts", "tests/data/rows.csv"):
        assert write_denial(repo, path) == ""
        repo.write(path, "fails\n")
    assert shell_denial(repo, "mkdir -p tests && echo x > tests/test_more.py") == ""
    assert all(write_denial(repo, path) for path in ("app.txt", "src/latest.py"))
    assert repo.ok("flow", "advance", **AGENT)["stage"] == "fix"


@pytest.mark.parametrize("workflow", ["oneshot", "debug"])
def test_the_gate_into_commit_runs_the_checks_first(repo, workflow):
    repo.ok("flow", "start", workflow, "--stage", "fix", **AGENT)
    repo.write("broken", "")
    assert "--waive CHECK" in repo.refused("flow", "advance", **AGENT)["hint"]
    assert repo.ok("flow", "status")["gate"] is None
    (repo.path / "broken").rename(repo.path / "fixed")
    assert repo.refused("flow", "advance", **AGENT)["code"] == "needs-approval"
    type_approve(repo)
    assert repo.ok("done", **AGENT)["status"] == "done"


def test_a_check_that_cannot_pass_does_not_bar_that_gate(repo):
    repo.ok("flow", "start", "oneshot", **AGENT)
    repo.write("broken", "")
    assert repo.run("flow", "advance", "--waive", "tset", **AGENT).code == 2
    assert "left out: test" in repo.refused("flow", "advance", "--waive", "test", **AGENT)["gate"]["context"]
    type_approve(repo)
    assert stage(repo) == "commit"
    assert repo.refused("done", "--waive", "test", "--reason", "It is down", **AGENT)["gate"]["kind"] == "waiver"


def test_steps_made_from_a_plan_replace_their_parent(repo):
    parent = repo.add("Export", "--check", "test -e export")
    announce = repo.add("Announce it", "--after", parent)
    repo.ok("flow", "start", "apex", parent, "--stage", "plan", **AGENT)
    repo.write(plan_path(parent), PLAN)
    repo.ok("phase", "add", "Export")
    assert repo.refused("flow", "replace", "--phase", "1", **AGENT)["code"] == "no-steps"
    first, last = repo.add("Rows", "--phase", "1"), repo.add("Headers", "--phase", "1", "--check", "test -e headers")

    assert repo.refused("flow", "replace", "--phase", "1", **AGENT)["gate"]["kind"] == "replace"
    type_approve(repo)
    replaced = repo.ok("flow", "replace", "--phase", "1", **AGENT)
    assert (replaced["status"], replaced["reason"]) == ("dropped", "replaced by 1.1, 1.2")
    assert repo.ok("show", announce)["after"] == [last]
    assert repo.ok("show", last)["acceptance_commands"] == ["test -e headers", "test -e export"]
    assert write_denial(repo, "app.txt") == ""
    started = repo.ok("start", **AGENT)
    assert (started["id"], plan_path(parent) in started["brief"], repo.read(plan_path(parent))) == (first, True, PLAN)
    assert repo.run("validate").code == 0


def test_whoever_writes_steps_during_a_task_is_told_how_they_replace_it(repo):
    repo.ok("start", repo.add("Export"), **AGENT)
    assert "replace" not in repo.run("add", "Other work", **AGENT).out
    repo.write(".stepwell/plans/export.md", "# Export\n\n## Phase 1: Export\n\n### Steps\n\n- Rows\n")
    assert "`stepwell flow replace --phase 1`" in repo.run("plan", "apply", ".stepwell/plans/export.md", **AGENT).out
    assert "`stepwell flow replace --phase 1`" in repo.run("add", "Headers", "--phase", "1", **AGENT).out
    assert "replace" not in repo.run("add", "From a terminal", "--phase", "1").out
    repo.ok("flow", "start", "apex", "--stage", "plan", **AGENT)
    assert "`stepwell flow replace ID...`" in repo.run("add", "Totals", **AGENT).out


def test_a_rejection_reaches_the_next_conversation_although_the_last_began_before_init(repo):
    task = repo.ok("flow", "start", "apex", "--stage", "plan", "--title", "Export", **AGENT)["task"]
    repo.write(plan_path(task), PLAN)
    repo.refused("flow", "advance", **AGENT)
    repo.ok("reject", "--reason", "Stream the rows", **AGENT)
    repo.hook("SessionEnd", reason="prompt_input_exit")
    assert "Stream the rows" in repo.prompt("x", "s2")["hookSpecificOutput"]["additionalContext"].partition("\n")[0]


def test_steps_do_not_wait_for_a_later_step_that_their_parent_did_not_wait_for(repo):
    repo.ok("phase", "add", "Now")
    repo.ok("start", repo.add("Parent", "--phase", "1"), **AGENT)
    repo.add("Unrelated", "--phase", "1", "--no-after")
    part = repo.add("Part", "--phase", "1")
    repo.ok("flow", "replace", part, **AGENT)
    assert repo.ok("show", part)["after"] == []


def test_steps_added_at_the_end_of_the_parents_phase_take_its_place_in_the_order(repo):
    repo.ok("phase", "add", "Now")
    repo.ok("phase", "add", "Later")
    repo.add("Parent", "--phase", "1", "--check", "true", "--commit")  # handed over, so nobody is asked
    for title in ("Next", "Last"):
        repo.add(title, "--phase", "1")
    repo.ok("start", "1.1", **AGENT)
    assert repo.refused("flow", "replace", repo.add("Far", "--phase", "2"), **AGENT)["code"] == "later-phase"
    for title in ("Part A", "Part B"):
        repo.add(title, "--phase", "1")
    repo.ok("flow", "replace", "--phase", "1", **AGENT)
    assert repo.ok("show", "1.5")["acceptance_commands"] == ["true"]
    order = [repo.finish(repo.ok("next")["task"]["id"])["title"] for _ in range(4)]
    assert order == ["Part A", "Part B", "Next", "Last"]
