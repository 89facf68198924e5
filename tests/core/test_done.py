import pytest
from support.repo import QUICK_CHECK, Repo, agent


@pytest.fixture
def task(repo):
    task = repo.add("Export")
    repo.ok("start", env=agent())
    return task


def done(repo, *flags):
    return repo.ok("done", *flags, env=agent())


def refusal(repo, *flags):
    before, head = repo.files(), repo.git("rev-parse", "HEAD")
    error = repo.refused("done", *flags, env=agent())
    assert (repo.files(), repo.git("rev-parse", "HEAD")) == (before, head)
    assert error["hint"]
    return error["code"]


def committed(repo):
    return [
        name for name in repo.git("show", "--name-only", "--format=").split("\n") if not name.startswith(".stepwell/")
    ]


def git_hook(repo, name, script):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_one_commit_holds_the_work_and_the_closing_and_reverting_it_reopens(repo, task):
    repo.write("new [1]*.txt", "new\n")
    (repo.path / "app.txt").unlink()
    closed = done(repo, "-m", "export rows", "--type", "fix")["closed"]
    assert closed.keys() >= {"at", "by", "work", "checks", "result", "approvals"}
    assert closed["checks"] == [{"name": "test", "command": QUICK_CHECK, "result": "green", "tests": 1}]
    assert repo.git("log", "-2", "--format=%s") == f"fix({task}): export rows\nchore(tasks): add Export"
    trailers = repo.git("log", "-1", "--format=%(trailers)")
    assert trailers == f"Stepwell-Task: {task}\nStepwell-Evidence: verified {closed['work']}"
    assert committed(repo) == ["app.txt", "new [1]*.txt"]
    assert repo.git("status", "--porcelain") == ""
    assert done(repo, task)["commit"] is None
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.ok("next")["task"]["id"] == task


def test_it_ends_with_the_status_display(repo, task):
    repo.add("Import", "--command", "/plan", "--commit")
    repo.write("a", "")
    out = repo.run("done", env=agent()).out
    assert out.endswith(f"Committed: feat({task}): Export\n\nNext: Import\n  `/plan`\n  Model: sonnet | Restart: no\n")


def test_refusals_change_nothing(repo, task):
    assert refusal(repo) == "nothing-changed"
    repo.write("broken", "")
    assert refusal(repo) == "checks-red"
    assert refusal(repo, "--no-changes", "trust me") == "checks-red"
    assert refusal(repo, repo.add("Other")) == "not-started"
    (repo.path / "broken").rename(repo.path / "fixed")
    repo.write(".git/MERGE_HEAD", repo.git("rev-parse", "HEAD"))
    assert refusal(repo) == "git-busy"
    (repo.path / ".git/MERGE_HEAD").unlink()
    assert done(repo)["result"] == "verified"


def test_files_that_were_dirty_before_the_start_are_left_out(repo):
    repo.write("app.txt", "mine, staged\n")
    repo.git("add", "app.txt")
    for name in ("mine", "touched", "wanted"):
        repo.write(name, "mine\n")
    repo.add()
    repo.ok("start", env=agent())
    repo.write("touched", "the task's\n")
    closed = done(repo, "--include", "wanted")
    assert (closed["result"], closed["left_out"]) == ("partial", ["app.txt", "mine"])
    assert committed(repo) == ["touched", "wanted"]
    assert repo.git("status", "--porcelain") == "M  app.txt\n?? mine"


def test_work_committed_since_the_start_counts(repo, task):
    repo.write("a", "")
    assert repo.ok("commit", "-m", "half of it", env=agent())["subject"] == f"chore({task}): half of it"
    assert done(repo)["result"] == "verified"


def test_work_survives_being_set_aside(repo, task):
    repo.write("half", "")
    repo.ok("block", "--reason", "waiting", env=agent())
    repo.ok("reopen", task)
    repo.ok("start", env=agent())
    assert done(repo)["result"] == "verified"
    assert committed(repo) == ["half"]


def test_no_changes_needs_a_reason_and_keeps_it(repo, task):
    assert done(repo, "--no-changes", "it works already")["closed"]["no_changes"] == "it works already"


def test_weakened_checks_need_a_person_even_after_a_restart(repo, task):
    repo.write("broken", "")
    repo.write(".stepwell/config.toml", "[checks]\ntest = 'true'\n")
    assert refusal(repo) == "needs-approval"
    repo.ok("release", env=agent())
    repo.ok("start", env=agent())
    assert refusal(repo) == "needs-approval"
    assert repo.at_terminal("approve", env=agent()).code == repo.spawn("approve", stdin="y\n").code == 1
    assert repo.at_terminal("approve").code == 0
    assert [each["gate"] for each in done(repo)["closed"]["approvals"]] == ["changed-checks"]


def test_a_waiver_needs_a_person_and_lapses_with_the_content(repo, task):
    waive = ("--waive", "test", "--reason", "the runner is down")
    repo.write("broken", "")
    assert refusal(repo, *waive) == "needs-approval"
    assert repo.ok("next")["action"] == "gate"
    repo.at_terminal("approve")
    repo.write("broken", "more")
    assert refusal(repo, *waive) == "needs-approval"
    repo.write("broken", "")
    assert refusal(repo, *waive) == "needs-approval"
    repo.at_terminal("approve")
    assert done(repo, *waive)["result"] == "waived"


def test_an_agent_may_move_tests_but_not_delete_them(repo):
    repo.write("test_a.py", "def test_a(): pass\n")
    repo.write("test_b.py", "def test_b(): assert 1 + 1 == 2\n")
    repo.commit_all()
    repo.add()
    repo.ok("start", env=agent())
    (repo.path / "test_a.py").rename(repo.path / "test_c.py")
    (repo.path / "test_b.py").unlink()
    assert "deleted: test_b.py." in repo.refused("done", env=agent())["message"]
    repo.git("checkout", "test_b.py")
    assert done(repo)["result"] == "verified"


def test_a_ticked_box_is_verified_and_repaired(repo):
    task = repo.ok("add", "Ticked", "--commit")
    repo.replace(task["path"], "status: pending", "status: done")
    repo.write("broken", "")
    assert repo.refused("done", task["id"])["code"] == "checks-red"
    (repo.path / "broken").unlink()
    assert repo.ok("done", task["id"])["result"] == "verified"


def test_the_users_git_hook_keeps_its_verdict(repo):
    repo.add("Export", "--commit")
    repo.ok("start", env=agent())
    repo.write("a", "")
    git_hook(repo, "pre-commit", "echo no secrets please; exit 1")
    assert refusal(repo) == "git-failed"
    assert repo.git("diff", "--cached", "--name-only") == ""
    git_hook(repo, "pre-commit", "")
    assert done(repo)["result"] == "verified"


@pytest.mark.parametrize("ending", ["exit 1", "git add a", "exit 0"])
def test_what_a_git_hook_rewrites_is_checked_again(repo, task, ending):
    repo.write("a", "untidy\n")
    git_hook(
        repo,
        "pre-commit",
        f"git diff --cached --name-only | grep -qx a && grep -q untidy a || exit 0\necho neat > a; {ending}",
    )
    closed = done(repo)["closed"]
    assert repo.git("show", "HEAD:a") == "neat"
    assert repo.git("status", "--porcelain") == ""
    assert repo.ok("check")["work"] == closed["work"]
    assert repo.git("log", "--format=%s").count("feat(") == 1


def test_a_git_hook_that_breaks_the_checks_leaves_no_closing_commit(repo, task):
    repo.ok("commit", "--records")
    repo.write("a", "")
    git_hook(repo, "pre-commit", "touch broken; git add broken")
    head = repo.git("rev-parse", "HEAD")
    assert repo.refused("done", env=agent())["code"] == "checks-red"
    assert repo.git("rev-parse", "HEAD") == head


def test_it_works_with_no_check_no_commit_yet_and_a_detached_head(tmp_path, env):
    repo = Repo.create(tmp_path / "new", env)
    repo.ok("init", "--no-commit")
    assert repo.finish(repo.add())["result"] == "unverified"
    repo.git("checkout", "-q", "--detach")
    assert repo.finish(repo.add())["status"] == "done"


def test_a_nested_repository_is_not_swept_in(repo, task):
    Repo.create(repo.path / "vendor", repo.env).write("file", "")
    repo.write("a", "")
    done(repo)
    assert committed(repo) == ["a"]


def test_commit_outside_a_task_takes_what_is_staged_or_else_everything(repo):
    repo.write("a", "")
    repo.write("b", "")
    repo.git("add", "a")
    assert repo.ok("commit", "-m", "Just a")["files"] == ["a"]
    assert repo.ok("commit")["files"] == ["b"]
    assert "Nothing to commit." in repo.run("commit").out


def test_a_closing_that_was_typed_and_committed_is_checked_all_the_same(repo, task):
    path = repo.ok("show", task)["path"]
    repo.replace(path, "status: pending", "status: done\nclosed: {at: 2026-01-01, result: verified}")
    repo.write("broken", "")
    repo.commit_all("feat: all done")
    assert refusal(repo) == "checks-red"
