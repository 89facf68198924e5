import pytest
from support.faults import kill, run_with_fault
from support.repo import agent

from stepwell.core.projects import open_project
from stepwell.model.actor import Actor
from stepwell.store.state import events

SOMEONE = Actor(owner="someone")


@pytest.fixture
def project(repo):
    project = open_project(str(repo.path))
    yield project
    project.database.close()


def summaries(repo, *options):
    return [event["summary"] for event in repo.ok("log", *options)["events"]]


def test_the_log_is_filtered_by_task_session_and_kind(repo):
    first, second = repo.add("First"), repo.add("Second")
    repo.finish(first, env=agent("aaaa-1"))
    repo.ok("claim", second, env=agent("aaab-2"))
    assert summaries(repo, "--task", first) == [
        "added: First", "claimed", "started", "test: green", f"done (verified): feat({first}): First",
    ]  # fmt: skip
    assert summaries(repo, "--session", "aaab") == ["claimed"]
    assert summaries(repo, "--kind", "Check", "--kind", "claim", "--task", first) == ["claimed", "test: green"]
    assert repo.ok("log", "-n", "1")["more"] and summaries(repo, "-n", "1") == ["claimed"]
    assert repo.refused("log", "--session", "aaa")["code"] == "ambiguous-session"
    assert repo.refused("log", "--task", "nothing")["code"] == "no-such-task"
    misspelt = repo.run("log", "--kind", "refusals")
    assert misspelt.code == 2 and "Did you mean `refusal`?" in misspelt.err


def test_a_refusal_is_logged_under_the_task_that_it_is_about(repo):
    theirs, mine = repo.add("Theirs"), repo.add("Mine")
    repo.ok("claim", theirs, "--as", "ann")
    repo.ok("start", mine)
    repo.refused("claim", theirs)
    assert [event["task"] for event in repo.ok("log", "--kind", "refusal")["events"]] == [theirs]


def test_it_says_which_hook_blocked_and_why(repo):
    repo.prompt("d: just talk")
    repo.hook("PreToolUse", tool_name="Write", tool_input={"file_path": str(repo.path / "app.txt"), "content": ""})
    line = repo.run("log", "--kind", "refusal").out
    assert "before-tool hook:" in line and "read-only" in line


def test_it_holds_no_contents_command_lines_or_output(repo):
    secret = "hunter2"
    repo.replace(".stepwell/config.toml", "1 failed in", f"{secret} 1 failed in")
    repo.commit_all()
    repo.add()
    repo.ok("start", env=agent())
    write = {"file_path": str(repo.write("broken", "")), "content": secret * 750_000}
    assert repo.hook("PreToolUse", tool_name="Write", tool_input=write) == {}
    assert repo.hook("PostToolUse", tool_name="Write", tool_input=write, tool_response=write) == {}
    repo.hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": f"KEY={secret} login {secret}"})
    assert repo.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"KEY={secret} git commit -n -m {secret}"})
    assert secret in repo.refused("done", env=agent())["message"]
    assert secret not in repo.run("log", "--json", "--all").out
    shown = repo.run("log").out
    assert "Write broken" in shown and "(failed)" in shown and "done: Check `test` is red" in shown


def test_a_fold_that_is_killed_at_any_step_loses_and_doubles_nothing(repo, project):
    for step in range(3):
        events.record(project.layout, SOMEONE, "claim", f"before kill {step}")
        assert run_with_fault(repo, ["log"], step=step, fault=kill) is None
    assert summaries(repo, "--kind", "claim") == [f"before kill {step}" for step in range(3)]
    assert not list(repo.path.glob(".git/stepwell/events.spool*"))


def test_a_torn_line_or_a_rolled_back_reader_loses_nothing_else(repo, project):
    repo.write(".git/stepwell/events.spool", b'\n[17, "che\xff')
    events.record(project.layout, SOMEONE, "claim", "caf\udce9", paths=["x" * 5000], failed=True)
    with pytest.raises(KeyError), project.writing():
        assert len(events.query(project, kind="claim")) == 1
        raise KeyError
    assert [(each.summary, each.details) for each in events.query(project, kind="claim")] == [
        ("caf?", {"failed": True})
    ]


def test_its_size_is_bounded_and_tool_actions_crowd_out_nothing(repo, project, monkeypatch):
    monkeypatch.setattr(events, "KEPT_PER_KIND", 20)
    monkeypatch.setattr(events, "SPOOL_BYTES", 1000)
    events.record(project.layout, SOMEONE, "approval", "approved")
    for number in range(200):
        events.record(project.layout, SOMEONE, "tool", str(number))
        assert sum(path.stat().st_size for path in repo.path.glob(".git/stepwell/events.spool*")) <= 1000
    assert summaries(repo, "--kind", "approval", "--kind", "tool") == ["approved", *map(str, range(180, 200))]
