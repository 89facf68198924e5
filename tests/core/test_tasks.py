import io

from support.repo import Repo, agent


def titles(repo, *flags):
    return [task["title"] for task in repo.ok("list", *flags)["tasks"]]


def test_tasks_start_by_priority_and_then_by_age(repo):
    assert repo.ok("next")["action"] == "bootstrap"
    for title, priority in (("a", "low"), ("b", "medium"), ("c", "CRITICAL"), ("d", "medium")):
        repo.add(title, "--priority", priority)
    assert titles(repo) == ["c", "b", "d", "a"]
    assert repo.ok("next", cwd=".stepwell/tasks")["task"]["title"] == "c"


def test_a_new_task_has_the_documented_keys(repo):
    task = repo.ok("add", "Fix: a #1\nthing", "--command", "/design x", "--model", "opus", "--restart")
    expected = {"title": "Fix: a #1 thing", "status": "pending", "step": None, "priority": "medium", "after": []}
    expected |= {"command": "/design x", "model": "opus", "restart": True}
    assert task.items() >= expected.items()
    assert task["id"][0].isalpha()
    assert repo.ok("show", task["id"]).items() >= expected.items()


def test_a_dependency_is_enforced_until_it_is_done(repo):
    first = repo.add("first", "--priority", "low")
    second = repo.add("second", "--after", first, "--priority", "high")
    assert repo.ok("next")["task"]["id"] == first
    assert repo.refused("start", second)["code"] == repo.refused("claim", second)["code"] == "dependencies"
    assert repo.refused("edit", first, "--after", second)["code"] == "cycle"
    repo.finish(first)
    assert repo.ok("next")["task"]["id"] == second


def test_all_blocked_is_not_all_done(repo):
    first = repo.add("first")
    second = repo.add("second", "--after", first)
    repo.ok("block", first, "--reason", "needs a key")
    step = repo.ok("next")
    assert step["action"] == "blocked"
    assert "needs a key" in step["reason"]
    assert repo.refused("claim")["code"] == "nothing-ready"
    repo.ok("drop", first)
    assert f"{second} waits for {first} (dropped)" in repo.ok("next")["reason"]
    repo.ok("drop", second)
    assert repo.ok("next")["action"] == "done"
    assert (titles(repo), titles(repo, "--all")) == ([], ["first", "second"])
    assert repo.ok("reopen", first)["status"] == "pending"


def test_one_task_is_in_progress_in_a_worktree(repo):
    first, second = repo.add(), repo.add()
    assert repo.ok("claim", second)["status"] == "claimed"
    assert repo.ok("start")["id"] == second
    assert repo.ok("start")["resumed"]
    assert repo.ok("next")["action"] == "resume"
    assert repo.refused("start", first)["code"] == "busy"
    assert repo.ok("release")["status"] == "pending"
    assert repo.ok("start")["id"] == first


def test_only_whole_ids_match(repo):
    task = repo.add()
    assert f"Did you mean `{task}`" in repo.refused("show", task[:-1])["message"]


def test_a_halted_task_needs_a_person_before_an_agent_starts_it(repo):
    task = repo.add("Rotate keys", "--halt", "secret_needed")
    assert repo.refused("start", env=agent())["code"] == "needs-approval"
    assert repo.refused("edit", task, "--halt", "", env=agent())["code"] == "human-only"
    assert repo.at_terminal("approve").code == 0
    assert repo.ok("start", env=agent())["id"] == task


def test_records_are_committed_only_when_asked(repo):
    repo.write("app.txt", "mine\n")
    repo.git("add", "app.txt")
    repo.add("loose")
    assert repo.ok("status")["uncommitted_records"] == 1
    repo.add("kept", "--commit")
    assert repo.git("show", "--name-only", "--format=%s").startswith("chore(tasks): add kept")
    assert len(repo.ok("commit", "--records")["files"]) == 1
    assert repo.git("status", "--porcelain") == "M  app.txt"
    assert repo.ok("commit", "--records")["commit"] is None


def test_wrong_usage_exits_2_with_a_hint(repo):
    for arguments in (["stauts"], ["add"], ["add", " "], ["list", "--al"], ["add", "x", "--priority", "soon"]):
        result = repo.run(*arguments, "--json")
        assert (result.code, result.json["error"]["code"]) == (2, "usage")
        assert result.json["error"]["hint"]
    assert "Did you mean `status`" in repo.run("stauts").err


def test_outside_a_project_the_hint_is_init(plain, tmp_path):
    assert plain.refused("status")["code"] == "not-initialised"
    assert "stepwell init" in Repo(tmp_path, plain.env).refused("list")["hint"]


def test_titles_cannot_drive_the_terminal_and_survive_an_ascii_locale(repo):
    ascii_only = {"LANG": "C", "LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert repo.spawn("add", "café \x1b[2J", env=ascii_only).code == 0
    assert "café \ufffd[2J" in repo.spawn("list", env=ascii_only).out


def test_the_shell_completes_commands_and_task_ids(repo):
    def complete(line):
        words = {"_STEPWELL_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return [item.partition(",")[2] for item in repo.spawn(env=words).out.split()]

    task = repo.add()
    assert complete("stepwell hand") == ["handoff"]
    assert complete(f"stepwell start {task[0]}") == [task]


def test_a_closed_pipe_changes_neither_the_work_nor_the_exit_code(repo):
    repo.ok("start", repo.add())
    script = "{ stepwell done --no-changes none 2>&1; echo $? > .git/code; } | true"
    repo.sh("sh", "-c", script)
    assert repo.read(".git/code") == "0\n"


def test_a_failed_commit_does_not_invite_a_second_record(repo):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    for command in (("add", "Export"), ("handoff",)):
        assert "`stepwell commit --records`" in repo.refused(*command, "--commit")["hint"]


def test_rows_break_between_words_on_a_narrow_terminal(repo, monkeypatch):
    title = "Export every ledger row, with its category and its currency, to a spreadsheet"
    repo.add(title)
    assert title in repo.run("list", env={"COLUMNS": "40"}).out
    monkeypatch.setattr("support.repo.io.StringIO", type("Terminal", (io.StringIO,), {"isatty": lambda _: True}))
    for verb in ("list", "status"):
        rows = repo.run(verb, env={"COLUMNS": "40"}).out.split("\n")
        assert all(len(row) <= 40 for row in rows if "`" not in row)
        assert title in " ".join(" ".join(rows).split())
