from datetime import datetime

import pytest
from support.flows import fire, stage, type_approve
from support.repo import agent

AGENT = {"env": agent()}


@pytest.fixture
def task(repo):
    """In apex, at its review."""
    task = repo.ok("flow", "start", "apex", "--stage", "implement", "--title", "Export", **AGENT)["task"]
    work_until_review(repo, "a,b\n")
    return task


def work_until_review(repo, text):
    repo.write("export.txt", text)
    repo.ok("flow", "advance", **AGENT)
    assert repo.ok("flow", "advance", **AGENT)["stage"] == "review"


def unreviewed(repo):
    closed = repo.ok("show", repo.ok("done", **AGENT)["id"])["closed"]
    return [flag["detail"] for flag in closed.get("proof", {}).get("flags", []) if flag["kind"] == "unreviewed"]


def test_a_review_with_nothing_written_is_flagged(repo, task):
    assert "will flag the task `unreviewed`" in repo.run("flow", "advance", **AGENT).out
    repo.write("more.txt", "added afterwards\n")
    assert unreviewed(repo) == ["Workflow apex has a review stage, and no verdict was recorded."]


def test_a_verdict_lapses_with_an_edit(repo, task):
    repo.ok("flow", "verdict", "approve", "--notes", "Read it all", **AGENT)
    assert "unreviewed" not in repo.run("flow", "advance", **AGENT).out
    repo.write("export.txt", " a,b\n")
    assert unreviewed(repo) == ["The files have changed since the last verdict."]


def test_changes_go_back_with_the_notes_until_a_person_must_hear_of_it(repo, task):
    assert "+a,b" in repo.ok("flow", "diff")["diff"]
    assert repo.run("flow", "verdict", "approve", "--notes", " ").code == 2
    for round in (1, 2):
        assert repo.ok("flow", "verdict", "changes", "--notes", f"Finding {round}", **AGENT)["stage"] == "implement"
        assert f"Finding {round}" in repo.ok("start", **AGENT)["brief"].partition("\n")[0]
        work_until_review(repo, f"round {round}\n")

    third = repo.ok("flow", "verdict", "changes", "--notes", "Finding 3", **AGENT)
    assert (third["stage"], third["gate"]["kind"]) == ("review", "review-rounds")
    for way_round in ("implement", "verify"):
        assert repo.refused("flow", "advance", way_round, **AGENT)["code"] == "needs-approval"
    repo.refused("flow", "advance", "implement", **AGENT)
    assert "Approved" in type_approve(repo)
    assert stage(repo) == "implement"

    work_until_review(repo, "right\n")
    repo.ok("flow", "verdict", "approve", "--notes", "All three are fixed", env=agent("reviewer"))
    assert repo.ok("start", **AGENT)["brief"].startswith("Since revised and approved.")
    repo.ok("flow", "advance", **AGENT)
    assert unreviewed(repo) == []
    assert "Review: approved, as recorded by another session: All three are fixed" in repo.run("show", task).out


def test_notes_and_verdicts_made_within_a_second_keep_their_order(repo, task):
    verdict = repo.ok("flow", "verdict", "changes", "--notes", "Finding", **AGENT)["verdict"]
    (note,) = repo.ok("note", "--list")["notes"]
    assert datetime.fromisoformat(verdict["at"]) < datetime.fromisoformat(note["at"])


def test_a_task_with_no_workflow_owes_no_review_but_keeps_one(repo):
    assert repo.refused("flow", "verdict", "approve", "--notes", "Fine")["code"] == "no-task"
    repo.write("mine.txt", "from before\n")
    repo.ok("start", repo.add(), **AGENT)
    repo.write("first.txt", "committed\n")
    repo.git("add", "first.txt")
    repo.git("commit", "-qm", "feat: first")
    repo.write("second.txt", "new\n")
    diff = repo.ok("flow", "diff")["diff"]
    assert [line for line in diff.split("\n") if line.startswith("+++")] == ["+++ b/first.txt", "+++ b/second.txt"]
    told = [repo.run("flow", "verdict", "changes", "--notes", "It lacks a test", **AGENT).out for _ in range(3)]
    assert ["stepwell ask" in each for each in told] == [False, False, True]
    assert unreviewed(repo) == ["The review asked for changes: It lacks a test"]


def test_a_verdict_survives_a_clean_rebase(repo):
    upstream = repo.worktree("upstream")
    upstream.write("theirs.txt", "theirs\n")
    upstream.commit_all("feat: theirs")
    repo.ok("flow", "start", "apex", "--stage", "implement", **AGENT)
    repo.write("first.txt", "committed\n")
    repo.git("add", "first.txt")
    repo.git("commit", "-qm", "feat: first")
    work_until_review(repo, "a,b\n")
    repo.ok("flow", "verdict", "approve", "--notes", "Read it all", **AGENT)
    repo.ok("flow", "advance", **AGENT)
    repo.git("rebase", "-q", "upstream")
    assert "unreviewed" not in repo.run("flow", "status").out
    assert "theirs" not in repo.ok("flow", "diff")["diff"]
    assert unreviewed(repo) == []


def test_an_agent_cannot_approve_a_change_that_is_known_to_be_red(repo):
    repo.ok("start", repo.add("Export", "--check", "test -e export.txt"), **AGENT)
    repo.write("other.txt", "x\n")
    assert repo.run("check", **AGENT).code == 1
    approve = ("flow", "verdict", "approve", "--notes", "Read it")
    assert repo.refused(*approve, **AGENT)["code"] == "checks-red"
    repo.ok(*approve)
    repo.write("export.txt", "a,b\n")
    repo.ok(*approve, **AGENT)


def test_a_reviewing_subagent_may_read_and_run_but_not_write(repo):
    def is_denied(name, command):
        fields = {"agent_id": "a1", "agent_type": name, "tool_name": "Bash", "tool_input": {"command": command}}
        return "a reviewer is read-only" in str(fire(repo, "before-tool", "PreToolUse", **fields))

    reading = ("stepwell flow diff", "stepwell check", "git diff HEAD", "pytest -q", f"touch {repo.path.parent}/try.py")
    writing = ("sed -i s/a/b/ app.txt", "git stash", "git restore app.txt", "stepwell done -m x")
    assert [each for each in (*reading, *writing) if is_denied("x-reviewer", each)] == list(writing)
    assert [is_denied(name, "touch app.txt") for name in ("stepwell:x-reviewer", "ux-reviewer")] == [True, False]
