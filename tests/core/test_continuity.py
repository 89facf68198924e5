from support.repo import agent

STATE = ".stepwell/local/STATE.md"


def test_the_status_display(repo):
    assert repo.run("status").out == "No pending tasks.\n"
    repo.add("Design", "--command", "/design a.md", "--model", "opus", "--restart")
    repo.add("Build", "--model", "haiku")
    repo.add("Ship", "--model", "sonnet")
    repo.ok("commit", "--records")
    assert repo.run("status").out == (
        "Next: Design\n  `/design a.md`\n  Model: opus | Restart: yes\n\nPending:\n- Build (haiku)\n- Ship\n"
    )
    labels = [line.partition(":")[0] for line in repo.run("status", "--verbose").out.splitlines()[1:]]
    assert labels[:6] == ["Last action", "Git", "Git sync", "Open blockers", "Test/eval status", "Proposed next action"]


def test_notes_typed_into_state_reach_the_handoff_and_a_clone(repo):
    repo.add()
    repo.ok("status")
    repo.write(STATE, repo.read(STATE) + "Dates are UTC.\n\n## Gotchas\nMind the tabs.\n")
    repo.write("app.txt", "not a record\n")
    repo.ok("handoff", "--next", "Write the parser", "--commit")
    assert repo.git("status", "--porcelain") == " M app.txt"
    assert "Write the parser" in repo.read(".stepwell/local/next.md")
    status = repo.clone().ok("status")
    assert status["notes"] == "Dates are UTC.\n\n## Gotchas\nMind the tabs."
    assert status["next_action"] == "Write the parser"


def test_a_typed_next_action_lapses_when_its_task_closes(repo):
    first, _ = repo.add(), repo.add()
    repo.ok("handoff", "--next", "Finish the first", "--notes", "Still true")
    repo.finish(first)
    brief = repo.brief()
    assert "Finish the first" not in brief
    assert "Still true" in brief


def test_only_ones_own_newer_handoff_replaces_an_unedited_state(repo):
    def hand_off_elsewhere(notes, env=None):
        other.ok("handoff", "--summary", f"about {notes}", "--notes", notes, "--commit", env=env)
        repo.git("pull", "-q", other.path)
        return repo.ok("status")["notes"]

    repo.ok("handoff", "--notes", "first", "--commit")
    other = repo.clone()
    assert hand_off_elsewhere("theirs", {"GIT_AUTHOR_EMAIL": "other@example.com"}) == "first"
    assert "about theirs" in repo.brief()
    assert hand_off_elsewhere("laptop") == "laptop"
    repo.replace(STATE, "\nlaptop", "\nedited")
    assert hand_off_elsewhere("later") == "edited"


def test_a_state_that_cannot_be_read_is_reported_and_kept(repo):
    task = repo.add()
    repo.write(STATE, "my notes, and no headings")
    assert f"{STATE}:1" in repo.brief()
    assert repo.finish(task)["status"] == "done"
    assert repo.refused("handoff")["path"] == STATE
    assert repo.read(STATE) == "my notes, and no headings"


def test_the_brief_notices_how_git_moved_but_not_stepwells_own_commits(repo):
    repo.finish(repo.add())
    repo.ok("handoff", "--commit")
    assert "control:drift" not in repo.brief()
    repo.git("checkout", "-q", "-b", "other")
    repo.git("commit", "-q", "--allow-empty", "-m", "by hand")
    repo.write("app.txt", "changed\n")
    brief = repo.brief()
    for expected in (
        "type: branch-mismatch",
        "actual: other",
        "type: commit-mismatch",
        "by hand",
        "uncommitted-mismatch",
    ):
        assert expected in brief


def test_the_brief_is_capped_and_leads_with_the_next_action(repo):
    repo.add("long " * 99, "--command", "c" * 3000, "--halt", "h" * 3000)
    repo.ok("handoff", "--next", "n" * 9000, "--notes", "é" * 9000)
    for number in range(9):
        repo.write(f".stepwell/tasks/{number}{'x' * 100}.md", "")
    repo.git("checkout", "-q", "-b", "b" * 200)
    brief = repo.brief()
    assert len(brief) <= 2000
    assert brief.startswith("[stepwell] Next: start")
    assert "did not fit" in brief


def test_a_subagent_is_briefed_too(repo):
    repo.add("Write the parser")
    repo.ok("start", env=agent())
    reply = repo.hook("SubagentStart", agent_id="a1")["hookSpecificOutput"]
    assert reply["hookEventName"] == "SubagentStart"
    assert "Write the parser" in reply["additionalContext"]
    assert "stepwell done" not in reply["additionalContext"]
