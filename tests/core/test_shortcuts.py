from support.repo import agent


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def answer(reply):
    assert reply["continue"] is False
    return reply["stopReason"]


def stop(repo, session="s1", **fields):
    return repo.hook("Stop", session, **fields)


def test_x_against_r(repo):
    assert "No pending tasks" in answer(repo.prompt("x"))
    assert "Nothing to resume" in answer(repo.prompt("r"))
    task = repo.add("Export", "--body", "Use commas.")
    assert "Nothing to resume" in answer(repo.prompt("r"))
    started = context(repo.prompt(" x\n"))
    assert f"Started task {task}: Export" in started
    assert "Use commas." in started
    assert f"Resumed task {task}" in context(repo.prompt("r"))
    assert "--commit" in context(repo.prompt("xc"))
    assert "held by s1" in answer(repo.prompt("x", session="s2"))


def test_p_reads_a_task_line_and_fills_in_defaults(repo):
    answer(repo.prompt("p: **Design** — `/design a.md` | opus | restart"))
    answer(repo.prompt("p: $(touch hacked) now\nWith a second line."))
    first, second = repo.ok("list")["tasks"]
    assert [first[key] for key in ("title", "command", "model", "restart")] == ["Design", "/design a.md", "opus", True]
    assert [second[key] for key in ("title", "model", "restart")] == ["$(touch hacked) now", "sonnet", False]
    assert repo.ok("show", second["id"])["body"] == "With a second line."
    assert answer(repo.prompt("s")).startswith("Next: Design\n")


def test_expansions_and_the_users_own(repo):
    repo.configure('[shortcuts]\nlg = "Review the last commit."\n"q:" = "Answer in one line."')
    assert "--commit" not in context(repo.prompt("h"))
    assert "--commit" in context(repo.prompt("hc"))
    assert "stepwell commit" in context(repo.prompt("ci"))
    assert "Review the last commit." in context(repo.prompt("lg"))
    assert "Answer in one line." in context(repo.prompt("q: why?"))


def test_anything_else_meets_silence(repo):
    repo.add()
    before = repo.files()
    for prompt in ("", "X", "x marks the spot", "then hc", "p:", "p:x", "note: x", "/s"):
        assert repo.prompt(prompt) == {}, prompt
    assert repo.files() == before


def test_a_discussion_is_read_only_for_one_turn_of_one_session(repo):
    def edit(session="s1"):
        return repo.hook("PreToolUse", session, tool_name="Edit", tool_input={"file_path": str(repo.path / "app.txt")})

    repo.prompt("d: which parser?")
    assert edit()["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert edit("s2") == {}
    repo.prompt("Interrupted, so no Stop fired. Go ahead.")
    assert edit() == {}


def test_stop_sends_back_three_times_whatever_the_agent_does_between(repo):
    repo.add()
    repo.prompt("x")
    for _ in range(3):
        assert stop(repo)["decision"] == "block"
        repo.hook("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    released = stop(repo)
    assert "decision" not in released
    assert "is not done" in released["systemMessage"]
    assert stop(repo) == {}


def test_stop_lets_go_of_questions_other_sessions_background_work_and_blocks(repo):
    repo.add()
    repo.prompt("x")
    assert stop(repo, "s2") == {}
    assert stop(repo, background_tasks=[{"id": "a", "status": "running"}]) == {}
    repo.prompt("<task-notification>\nfinished</task-notification>")
    assert stop(repo)["decision"] == "block"
    repo.prompt("What does this function do?")
    assert stop(repo) == {}
    repo.prompt("r")
    repo.ok("block", "--reason", "needs a key", env=agent())
    assert stop(repo) == {}


def test_without_auto_commit_x_stops_at_green_checks(repo):
    repo.configure("[commit]\nauto = false")
    repo.add()
    assert "stepwell done" not in context(repo.prompt("x"))
    repo.write("a", "")
    assert "stepwell check" in stop(repo)["reason"]
    repo.ok("check", env=agent())
    assert stop(repo) == {}
    repo.prompt("xc")
    assert "stepwell done" in stop(repo)["reason"]


def test_p_keeps_a_paragraph_that_is_too_long_for_a_title(repo):
    paragraph = "Export " + "and more " * 80 + "at last"
    repo.prompt(f"p: {paragraph}")
    (task,) = repo.ok("list")["tasks"]
    assert task["title"].startswith("Export and more")
    assert repo.ok("show", task["id"])["body"] == paragraph


def test_p_does_not_cut_a_sentence_at_a_bar_or_after_bold_words(repo):
    titles = ["support a | b in filters", "**CSV** export is slow"]
    for title in titles:
        repo.prompt(f"p: {title}")
    assert [task["title"] for task in repo.ok("list")["tasks"]] == titles
