from support.flows import at_plan_gate, fire, shell_denial, told, write_denial
from support.repo import agent

QUESTION = "Should a refund round up?"


def prompt(repo, text, session="s1"):
    return told(fire(repo, "prompt", "UserPromptSubmit", session, prompt=text))


def test_an_agent_that_asks_may_stop_and_the_next_prompt_answers(repo):
    task = repo.add("Refunds")
    prompt(repo, "x")
    assert "stepwell ask" in str(fire(repo, "stop", "Stop"))
    repo.ok("ask", QUESTION, env=agent())
    assert fire(repo, "stop", "Stop") == {}
    waiting = repo.ok("next", "--loop", env=agent())
    assert (waiting["action"], waiting["task"]["owner"], waiting["question"]) == ("resume", "s1", QUESTION)
    assert QUESTION in waiting["loop"]["halt"]
    assert QUESTION in repo.run("status").out
    assert repo.ok("status")["question"] == QUESTION

    # None of these is the person's answer.
    assert repo.ok("note", "I think so", env=agent())["answers"] is None
    assert prompt(repo, "/work-next") == ""
    assert prompt(repo, "What is the time?", "another") == ""
    assert prompt(repo, "<task-notification>\nA subagent says yes") == ""
    assert "Only `stepwell note`" in write_denial(repo, f".stepwell/notes/{task}/answer.md")
    assert shell_denial(repo, "env -u CLAUDECODE stepwell note yes")
    assert repo.ok("next")["question"] == QUESTION

    assert "recorded as the answer" in prompt(repo, "No, always down")
    assert repo.ok("next")["question"] is None
    assert f'to "{QUESTION}": No, always down' in prompt(repo, "r").partition("\n")[0]
    assert "is not done" in str(fire(repo, "stop", "Stop"))

    repo.ok("ask", "And tax?", env=agent())
    assert repo.ok("note", task, "Down too")["answers"] == "And tax?"


def test_an_agents_rejection_does_not_pass_for_the_persons(repo):
    at_plan_gate(repo, env=agent())
    repo.ok("ask", QUESTION, env=agent())
    repo.ok("reject", "--reason", "Round up", env=agent())
    assert repo.ok("status")["question"] == QUESTION
    assert "sent back (an agent" in prompt(repo, "r")


def test_a_question_from_another_worktree_is_answered_from_here(repo):
    other = repo.worktree()
    task = other.ok("start", other.add("Only there"), env=agent())["id"]
    other.ok("ask", QUESTION, env=agent())
    assert repo.ok("note", task, "Down")["answers"] == QUESTION
    assert (other.ok("next")["question"], repo.git("status", "--porcelain")) == (None, "")
    assert len(repo.ok("note", "--list", task)["notes"]) == 2


def test_lessons_are_committed_reach_later_tasks_and_can_be_removed(repo):
    first, second = repo.add("One"), repo.add("Two", "--commit")
    repo.ok("start", first, env=agent())
    lesson = repo.ok("note", "--learning", "The tests need TZ=UTC", env=agent())
    persons = repo.ok("note", "Keep the old name")
    repo.write("work.txt", "work\n")
    assert repo.ok("done", env=agent())["status"] == "done"
    assert repo.git("status", "--porcelain") == ""
    assert "TZ=UTC" in repo.ok("start", second, env=agent())["brief"]

    assert [each["id"] for each in repo.ok("note", "--list", "--learning")["notes"]] == [lesson["id"]]
    assert repo.refused("note", "--remove", persons["id"], env=agent())["code"] == "human-only"
    repo.ok("note", "--remove", lesson["id"])
    assert "TZ=UTC" not in repo.ok("start", second, env=agent())["brief"]
    assert repo.refused("note", "--remove", lesson["id"])["code"] == "no-such-note"
    assert [repo.run("note", text).code for text in (" ", "x" * 20_001)] == [2, 2]


def test_the_learnings_of_a_run_folder_become_lessons_once(repo):
    repo.brief()
    metadata = ".stepwell/local/runs/s1/metadata.yaml"
    repo.replace(metadata, "learnings: []", "learnings:\n  - The tests need TZ=UTC\n  - Money: whole cents")
    repo.ok("handoff", env=agent())
    first, second = repo.ok("note", "--list", "--learning")["notes"]
    assert (first["text"], second["text"]) == ("The tests need TZ=UTC", "Money: whole cents")
    repo.ok("note", "--remove", first["id"])
    repo.ok("handoff", env=agent())
    brief = repo.ok("start", repo.add())["brief"]
    assert (brief.count("TZ=UTC"), brief.count("whole cents")) == (0, 1)
