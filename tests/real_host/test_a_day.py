from support.claude import Conversation, say, use
from support.day import python_project, work_a_day
from support.repo import BIN


def test_a_days_work(tmp_path, env):
    repo = python_project(tmp_path / "my café", env)
    assert repo.spawn("init", "--json").json["checks"] == {"test": "python3 -m pytest"}
    work_a_day(repo, BIN / "stepwell")


def test_a_clone_is_briefed_before_anyone_runs_init(repo):
    repo.add("Write the parser")
    repo.ok("handoff", "--notes", "Mind the tabs", "--commit")
    heard = Conversation(repo.clone()).type("Hello", say("Hello.")).heard(0)
    assert "Write the parser" in heard
    assert "Mind the tabs" in heard


def test_a_discussion_turn_is_read_only_and_the_next_is_not(repo):
    claude = Conversation(repo)
    write = use("Write", file_path=str(repo.path / "new.txt"), content="x")
    assert "turn is read-only" in claude.type("d: should we add a file?", write, say("Yes.")).heard(1)
    assert not (repo.path / "new.txt").exists()
    claude.type("Add it, then", write, say("Added."))
    assert repo.read("new.txt") == "x"


def test_an_agent_that_never_finishes_is_let_go_after_three_send_backs(repo):
    task = repo.add()
    exchange = Conversation(repo).type("x", {**say("Finished."), "repeat": True})
    assert len([request for request in exchange.requests if request.get("tools")]) == 4
    assert repo.ok("show", task)["status"] == "in_progress"
