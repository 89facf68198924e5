from support.repo import agent

from stepwell.core.splitting import just_after


def titles(repo, *arguments):
    return [task["title"] for task in repo.ok("list", *arguments)["tasks"]]


def test_tasks_are_found_by_text_status_phase_and_tag(repo):
    repo.ok("phase", "add", "Core")
    repo.add("Export to CSV", "--phase", "1", "--tag", "API", "--tag", "io", "--link", "https://example.com/1")
    repo.add("Invoices", "--body", "Round each\ntotal at the cafe\u0301.", "--tag", "api")
    repo.ok("drop", repo.add("Export to XML"))
    odd = "---\nid: odd-one\ntitle: Odd\nstatus: pending\ntags: {a: 1}\nlink: [2]\n---\n"
    repo.write(".stepwell/tasks/odd-one.md", odd)

    assert titles(repo, "EXPORT") == titles(repo, "1.1") == titles(repo, "--phase", "1") == ["Export to CSV"]
    assert titles(repo, "export", "--all") == ["Export to CSV", "Export to XML"]
    assert titles(repo, "each", "TOTAL") == titles(repo, "CAFÉ") == ["Invoices"]
    assert titles(repo, "--tag", "api") == titles(repo, "api") == ["Export to CSV", "Invoices"]
    assert titles(repo, "--tag", "api", "--tag", "IO") == ["Export to CSV"]
    assert titles(repo, "pending") == titles(repo, ".*") == titles(repo, "--tag", "a") == []
    assert titles(repo, "--status", "dropped") == ["Export to XML"]
    assert "`--all` shows 1 closed task" in repo.run("list", "xml").out
    repo.ok("start", "odd-one")
    assert titles(repo, "--status", "in_progress") == titles(repo, "ODD-") == ["Odd"]
    assert repo.read(".stepwell/tasks/odd-one.md") == odd

    for typed in ("odd", "ODD-ONE", "od-one"):
        assert "Did you mean `odd-one` (Odd)?" in repo.refused("show", typed)["message"]
    assert "(Invoices)?" in repo.refused("show", "invoices")["message"]
    assert "Did you mean" not in repo.refused("show", "unheard-of")["message"]

    def completions(words):
        variables = {"_STEPWELL_COMPLETE": "zsh_complete", "COMP_WORDS": f"stepwell {words}", "COMP_CWORD": "2"}
        return repo.spawn(env=variables).out.splitlines()

    assert completions("split odd") == ["plain", "odd-one", "Odd"]
    assert completions("start 1.") == ["plain", "1.1", "Export to CSV"]


def test_x_starts_the_task_that_it_names_and_is_otherwise_an_ordinary_prompt(repo):
    repo.add("First")
    second = repo.add("Second")
    assert repo.prompt("x axis") == repo.prompt(f"x {second} looks wrong") == {}
    assert "Second" in repo.prompt(f"x {second}")["hookSpecificOutput"]["additionalContext"]
    assert repo.ok("show", second)["status"] == "in_progress"


def test_a_split_keeps_the_work_and_the_place_and_hands_on_the_obligations(repo):
    repo.ok("phase", "add", "Core")
    before = repo.add("Before", "--phase", "1")
    whole = repo.add("Import", "--phase", "1", "--check", "test -e all", "--halt", "risky", "--body", "Details.")
    repo.add("Next step", "--phase", "1")
    loose = repo.add("Document", "--after", whole)
    repo.finish(before)
    repo.ok("start", whole)
    repo.write("header.txt", "work\n")
    assert repo.run("split", whole, "Only one").code == 2
    assert repo.refused("split", whole, "A", "B", "--as", "another")["code"] == "claimed"

    first, middle, last = repo.ok("split", "1.2", "Header", "Rows", "Footer", "--commit", env=agent())["tasks"]
    assert (first["id"], first["status"], first["acceptance_commands"]) == (whole, "in_progress", [])
    assert [each["step"] for each in (first, middle, last)] == ["1.2", "1.2a", "1.2b"]
    assert (middle["halt"], last["halt"], last["acceptance_commands"]) == ("risky", "risky", ["test -e all"])
    assert repo.ok("show", "1.3")["waits_for"] == repo.ok("show", loose)["waits_for"] == [last["id"]]
    assert "Details." in repo.ok("show", whole)["body"] and '"Import"' in repo.ok("show", last["id"])["body"]
    assert repo.ok("done", env=agent())["result"] == "verified"
    assert repo.refused("drop", last["id"], env=agent())["code"] == "needs-approval"
    repo.at_terminal("reject", last["id"], "--reason", "no")

    repo.ok("split", "1.2a", "Some rows", "More rows")
    assert titles(repo, "--phase", "1") == ["Some rows", "More rows", "Footer", "Next step"]
    assert repo.ok("show", "1.2c")["waits_for"] == [repo.ok("show", "1.2b")["id"]]
    assert repo.ok("validate")["problems"] == []
    assert repo.refused("split", whole, "A", "B")["code"] == "not-open"


def test_parts_are_exactly_a_microsecond_apart():
    times = [f"2027-03-01T10:00:00.{micro:06}Z" for micro in range(123_000, 125_000)]
    assert [just_after(time, 1) for time in times[:-1]] == times[1:]


def test_loose_parts_keep_their_place_and_an_agent_asks_before_it_splits_an_issue(repo):
    whole, _ = repo.add("Whole", "--workflow", "oneshot"), repo.add("Later")
    parts = repo.ok("split", whole, "One", "Two", "Three")["tasks"]
    assert titles(repo) == ["One", "Two", "Three", "Later"]
    assert {part["workflow"] for part in parts} == {"oneshot"}

    issue = repo.ok("issue", "open", "Crash", "--severity", "major")["id"]
    assert repo.refused("split", issue, "A", "B", env=agent())["code"] == "needs-approval"
    assert repo.at_terminal("approve", issue).code == 0
    assert [part["severity"] for part in repo.ok("split", issue, "A", "B", env=agent())["tasks"]] == ["major", None]
