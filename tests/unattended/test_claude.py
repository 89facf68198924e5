"""`run` with the real Claude Code."""

from pathlib import Path

import pytest
from support.claude import BINARY, bash, beside_api, say, use
from support.night import reasons
from support.repo import BIN

WRITE = use("Write", file_path="made.txt", content="work\n")


@pytest.fixture
def claude(repo):
    folder = Path(repo.env["HOME"]) / "bin"
    folder.mkdir()
    (folder / "claude").symlink_to(BINARY)
    variables = {"PATH": f"{folder}:{repo.env['PATH']}", "CLAUDE_CODE_MAX_RETRIES": "0"}
    return lambda *script: beside_api(repo, [BIN / "stepwell", "run", "--json"], script, variables)


def test_a_failed_login_stops_the_run_and_a_rate_limit_is_waited_out(night, repo, claude):
    night.task("a", model="haiku", body="Mind the tabs.")
    night.save("rate_limit_seconds = 1")

    stopped = claude({"status": 401, "repeat": True})
    assert (stopped.process.code, stopped.result["reason"], stopped.result["parked"]) == (1, "login", [])
    assert repo.ok("show", "a")["status"] == "pending"

    exchange = claude(WRITE, {"status": 429}, bash('stepwell done -m "make a file"'), say("Done."))
    assert exchange.result["done"] == night.landed() == ["a"]
    assert exchange.result["cost_usd"] > 0
    assert "rate-limited" in exchange.process.err
    assert "made.txt" in night.files()
    assert "Mind the tabs." in exchange.heard(0)
    assert "haiku" in exchange.requests[-1]["model"]
    assert repo.git("log", "-1", "--format=%s", "stepwell/run") == "feat(a): make a file"


def test_a_denied_permission_and_a_spent_budget_park_their_tasks(night, repo, claude):
    night.task("a")
    night.task("b")
    night.save("task_cost = 0.5")
    outside = use("Write", file_path=str(repo.path / "mine.txt"), content="mine\n")
    giving_up = [say("I may not.")] * 4  # it is sent back three times
    report = claude(outside, bash("python3 -c 'print(1)'"), *giving_up, {**WRITE, "input_tokens": 400_000}).result
    assert reasons(report) == {
        "a": "permission denied: Write, Bash(python3); see `[run] allowed_tools`",
        "b": "reached its cost limit of $0.5",
    }
    assert not (repo.path / "mine.txt").exists()


def test_work_is_not_accepted_when_the_hooks_did_not_run(night, repo, claude):
    night.task("a")
    night.save("""host_args = ["--settings", '{"disableAllHooks": true}']""")
    report = claude(WRITE, say("Done.")).result
    assert (report["reason"], night.landed()) == ("no-hooks", [])


def test_a_fresh_session_that_may_not_edit_reviews_the_change(night, repo, claude):
    night.task("a")
    night.save("review = true")
    author = (WRITE, bash('stepwell done -m "make a file"'), say("Done."))
    meddling = use("Write", file_path="extra.txt", content="the reviewer's\n")
    exchange = claude(*author, meddling, say('It is fine.\n{"verdict": "approve", "notes": "Read made.txt."}'))
    assert exchange.result["done"] == ["a"] and "extra.txt" not in night.files()
    assert "Review of task a" in exchange.heard(3) and "+work" in exchange.heard(3)
    assert "permission" in exchange.heard(4).lower()
    assert "Read made.txt." in repo.git("show", "stepwell/run:.stepwell/tasks/a.md")
