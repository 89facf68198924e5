import os

import pytest
from support.drifting import alarms, findings
from support.prepared import copied, judge_messages
from support.repo import agent

LINES = "".join(f"line {number}\n" for number in range(1, 21))
REFS = ("for-each-ref", "--format=%(refname)", "refs/stepwell")


@pytest.fixture
def repo(light, tmp_path, env):
    repo = copied(light, tmp_path, env)
    for name in ("long.txt", "mine.txt", "gone.txt", "folder/only.txt", "tests/test_old.py"):
        repo.write(name, LINES)
    repo.write(".gitignore", "*.log\n")
    repo.commit_all()
    return repo


def work(repo):
    files = {name: text for name, text in repo.files().items() if not name.startswith(".stepwell")}
    return files, repo.git("status", "--porcelain", "--", ":!.stepwell"), repo.git("diff", "--cached")


def trailer(repo):
    return repo.git("log", "-1", "--format=%(trailers:key=Stepwell-Task,valueonly)").strip()


def changed_by_task(repo):
    return [line.split(" b/")[1] for line in repo.run("flow", "diff").out.splitlines() if line.startswith("diff --git")]


def test_suspended_work_comes_back_as_it_was_after_a_hotfix(repo):
    task = repo.add("Export", "--commit")
    repo.replace("mine.txt", "line 1\n", "my own\n")
    repo.write("scratch.txt", "mine\n")
    before = work(repo)
    repo.ok("start", task)
    repo.replace("long.txt", "line 1\n", "staged\n")
    repo.write("new café.txt", "staged\n")
    repo.git("add", "long.txt", "new café.txt")
    repo.replace("long.txt", "line 10\n", "not staged\n")
    repo.replace("mine.txt", "line 20\n", "the task's\n")
    repo.git("rm", "-q", "gone.txt", "folder/only.txt")
    repo.write("folder", b"\0now a file").chmod(0o755)
    repo.write("deep/er/untracked.txt", "new\n")
    os.symlink("long.txt", repo.path / "link")
    during = work(repo)

    assert repo.refused("suspend", "--as", "another")["code"] == "claimed"
    suspended = repo.ok("suspend")
    assert work(repo) == before and suspended["left"] == ["mine.txt", "scratch.txt"]
    assert f"Suspended: Export (`stepwell start {task}`" in repo.run("status").out
    assert [each["id"] for each in repo.ok("list", "--status", "suspended")["tasks"]] == [task]
    assert repo.refused("start", task, env={"STEPWELL_TASK": task})["code"] == "suspended"
    assert repo.ok("start", task)["resumed"] and work(repo) == during and os.access(repo.path / "folder", os.X_OK)
    assert repo.git(*REFS) == "" and repo.ok("status")["suspended"] == []

    repo.ok("suspend")
    repo.git("gc", "-q", "--prune=now")
    repo.ok("start", repo.add("Hotfix"))
    repo.replace("long.txt", "line 20\n", "hotfix\n")
    repo.ok("done")
    repo.ok("start", task)
    assert repo.read("long.txt") == during[0]["long.txt"].decode().replace("line 20\n", "hotfix\n")
    assert repo.git("diff", "--cached", "--numstat", "long.txt") == "1\t1\tlong.txt"
    repo.ok("done")
    assert repo.git("status", "--porcelain") == "?? scratch.txt" and alarms(repo) == []


def test_work_that_no_longer_applies_is_kept_and_can_be_merged_by_hand(repo):
    task = repo.ok("start", repo.add("Export", "--commit"))["id"]
    repo.replace("long.txt", "line 5\n", "the task's\n")
    repo.write("new.txt", "new\n")
    repo.write("kept.log", "forced\n")
    repo.git("add", "-f", "kept.log")
    repo.ok("suspend")
    repo.write("kept.log", "ignored, and held nowhere\n")
    assert "kept.log" in repo.refused("start", task)["message"]
    (repo.path / "kept.log").unlink()
    repo.replace("long.txt", "line 5\n", "hotfix\n")
    assert "Commit or stash long.txt" in repo.refused("start", task, "--merge")["hint"]
    repo.commit_all()

    before, refusal = work(repo), repo.refused("start", task)
    assert refusal["files"] == ["long.txt"] and f"stepwell start {task} --merge" in refusal["hint"]
    assert work(repo) == before and repo.ok("show", task)["suspended"]
    assert repo.ok("start", task, "--merge")["conflicts"] == ["long.txt"]
    assert "the task's" in repo.read("long.txt") and repo.read("new.txt") == "new\n"
    assert repo.git(*REFS) == f"refs/stepwell/resumed/{task}"
    for verb in ("done", "suspend"):
        assert "long.txt" in repo.refused(verb)["message"]
    repo.write("long.txt", "both\n")
    repo.git("add", "long.txt")
    assert repo.ok("done")["result"] == "verified"


def test_what_no_ref_can_hold_is_refused_and_nothing_changes(repo):
    repo.ok("start", repo.add("Export", "--commit"))
    repo.git("rm", "-q", "--cached", "app.txt")
    repo.write(".gitignore", "app.txt\n")
    repo.write("app.txt", "a secret\n")
    before = work(repo)
    assert repo.refused("suspend")["code"] == "file-in-the-way" and work(repo) == before
    repo.git("reset", "-q", "--hard")
    repo.git("init", "-q", "inner")
    repo.write("inner/file.txt", "x")
    assert "inner" in repo.refused("suspend")["message"] and repo.git(*REFS) == ""


def test_the_ref_alone_is_enough_and_works_in_another_worktree(repo):
    task = repo.ok("start", repo.add("Export", "--commit", "--workflow", "debug"))["id"]
    stage = repo.ok("flow", "status")["stage"]
    repo.write("new.txt", "new\n")
    repo.ok("suspend")
    other = repo.worktree()
    other.ok("start", task)
    assert (other.read("new.txt"), other.ok("flow", "status")["stage"]) == ("new\n", stage)
    other.ok("suspend")
    for path in repo.path.glob(".git/stepwell/stepwell.db*"):
        path.unlink()
    repo.ok("start", task)
    assert repo.read("new.txt") == "new\n"


@pytest.mark.parametrize("verb", ["suspend", "release"])
def test_commits_made_meanwhile_are_not_the_tasks_and_its_earlier_ones_stay_so(repo, verb):
    task = repo.ok("start", repo.add("Export", "--commit"), env=agent())["id"]
    repo.replace("long.txt", "line 1\n", "committed\n")
    repo.git("rm", "-q", "tests/test_old.py")
    repo.ok("commit", env=agent())
    repo.write("new.txt", "new\n")
    repo.ok(verb, env=agent())
    repo.replace("long.txt", "line 20\n", "hotfix\n")
    repo.replace("app.txt", "one", "hotfix")
    repo.git("commit", "-qam", "Hotfix")
    repo.ok("start", task, env=agent())
    assert changed_by_task(repo) == ["long.txt", "new.txt", "tests/test_old.py"]
    assert "hotfix" not in repo.run("flow", "diff").out
    assert repo.refused("done", env=agent())["gate"]["kind"] == "removed-tests"


@pytest.mark.parametrize("verb", ["suspend", "release"])
def test_an_agent_sheds_no_check_by_putting_a_task_down_even_in_another_worktree(repo, verb):
    task = repo.ok("start", repo.add("Export", "--commit", "--check", "test -e all"), env=agent())["id"]
    repo.ok(verb, env=agent())
    repo.write(".stepwell/config.toml", "[checks]\ntest = 'true'\n")
    repo.replace(repo.ok("show", task)["path"], "test -e all", "exit 0")
    repo.commit_all()
    other = repo.worktree()
    other.ok("start", task, env=agent())
    other.write("new.txt", "new\n")
    assert other.refused("done", env=agent())["gate"]["kind"] == "changed-checks"
    assert other.at_terminal("approve", task).code == 0
    assert other.refused("done", env=agent())["gate"]["kind"] == "changed-acceptance"


def test_commits_that_are_pulled_in_during_a_task_are_not_its_work(repo):
    task = repo.add("Export", "--commit")
    mine = repo.clone()
    mine.write("unpushed.txt", "from before\n")
    mine.commit_all()
    mine.ok("start", task, env=agent())
    mine.write("first.txt", "no trailer: this clone has no hook\n")
    mine.commit_all()
    repo.git("rm", "-q", "tests/test_old.py")
    repo.commit_all()
    mine.git("pull", "-q", "--rebase")
    mine.write("second.txt", "")
    assert changed_by_task(mine) == ["first.txt", "second.txt"]
    assert mine.ok("done", env=agent())["result"] == "verified"


def test_a_branch_made_after_start_is_the_tasks_and_a_hotfix_elsewhere_is_not(repo):
    judge_messages(repo)
    task = repo.ok("start", repo.add("Export", "--commit"))["id"]
    repo.git("switch", "-qc", "feature")
    assert alarms(repo) == []
    repo.git("switch", "-q", "main")
    repo.write("app.txt", "hotfix\n")
    repo.git("commit", "-qam", "Hotfix, in any shape")
    assert trailer(repo) == ""
    (alarm,) = [each for each in findings(repo) if each["level"] == "alarm"]
    assert alarm["expected"] == "feature" and "stepwell suspend" in alarm["hint"]

    repo.git("switch", "-q", "feature")
    repo.write("export.txt", "work\n")
    repo.commit_all("feat: begin")
    assert trailer(repo) == task and alarms(repo) == []
    repo.git("switch", "-qc", "too-late")
    assert alarms(repo) == ["branch-mismatch"]
    repo.git("switch", "-q", "main")
    assert "stepwell suspend" in repo.refused("done")["hint"]
    repo.ok("suspend")
    assert "git switch 'feature'" in repo.refused("start", task)["hint"]
    repo.git("switch", "-q", "feature")
    repo.git("rebase", "-q", "main")
    repo.ok("start", task)
    assert changed_by_task(repo) == ["export.txt"] and repo.ok("done")["result"] == "verified"


@pytest.mark.parametrize("way", ["committed", "accepted", "squash staged", "squash reworked"])
def test_a_task_can_be_finished_on_another_branch(repo, way):
    task = repo.add("Export", "--commit")
    repo.git("branch", "other")
    if way == "accepted":  # the other branch lacks the task's start
        repo.write("app.txt", "later\n")
        repo.commit_all()
    repo.ok("start", task)
    if "squash" in way:
        repo.write("export.txt", "a first try\n")
        repo.ok("commit")
    repo.git("switch", "-q", "other")
    if way == "squash staged":
        repo.git("merge", "-q", "--squash", "main")
    else:
        repo.write("export.txt", "work\n")
        repo.commit_all()
    if way == "accepted":
        repo.ok("drift", "--accept")
    assert repo.ok("done")["result"] == "verified"


def test_start_makes_a_branch_named_after_the_task_and_finds_it_again(repo):
    task, waiting = repo.add("Export to CSV"), repo.add("Later", "--commit")
    repo.ok("block", waiting, "--reason", "no")
    assert repo.refused("start", waiting, "--branch") and repo.git("branch", "--show-current") == "main"
    assert repo.ok("start", "--branch")["branch"] == repo.git("branch", "--show-current") == f"{task}-export-to-csv"
    repo.write("export.txt", "work\n")
    repo.ok("suspend")
    repo.git("switch", "-q", "main")
    repo.ok("start", task, "--branch")
    assert repo.git("branch", "--show-current") == f"{task}-export-to-csv" and findings(repo) == []
    assert repo.ok("done")["result"] == "verified"
