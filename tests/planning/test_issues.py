import pytest
from support.planning import approve, fields, refused_unchanged
from support.repo import agent

from stepwell.core.projects import open_project
from stepwell.core.queue import load_queue
from stepwell.planning.issues import halt_of

SHOWS_THE_BUG = "grep -q fixed app.txt\n"


@pytest.fixture
def issue(repo):
    return repo.ok("issue", "open", "Wrong word", "--severity", "major", "--symptom", "It says one.")


def fix(repo, test=SHOWS_THE_BUG):
    repo.write("app.txt", "fixed\n")
    repo.write("tests/test_word.sh", test)


def test_severity_decides_between_a_journal_line_and_a_task(repo):
    noted = repo.ok("issue", "open", "A typo", "--severity", "Minor", "--symptom", "allow\nfor allowed")
    assert repo.read(noted["path"]).endswith("minor issue: A typo. Symptom: allow for allowed\n")
    assert repo.ok("list", "--all")["tasks"] == []
    repo.add("Feature", "--priority", "critical")
    blocker = repo.ok("issue", "open", "Crash", "--severity", "blocker")
    assert repo.read(blocker["path"]).endswith("## Symptom\n\n## Repro\n\n## Hypothesis\n\n## Resolution\n")
    assert repo.ok("next")["action"] == "blocker"
    assert noted.keys() == blocker.keys()
    repo.configure('[issues]\ntracked = ["P1"]\njournal_only = ["major"]')
    assert repo.ok("issue", "open", "B", "--severity", "major")["id"] is None
    assert repo.ok("issue", "open", "C", "--severity", "p1")["severity"] == "p1"
    assert repo.run("issue", "open", "D", "--severity", "blocker").code == 2


def test_a_blocker_with_no_hypothesis_halts_a_run(repo):
    for title, hypothesis in (("Blank", ""), ("Vague", "<your guess>"), ("Known", "An off-by-one.")):
        repo.ok("issue", "open", title, "--severity", "blocker", "--hypothesis", hypothesis)
    project = open_project(str(repo.path))
    halts = {task.title: halt_of(project, task) for task in load_queue(project).tasks}
    project.database.close()
    assert halts == {"Blank": "blocker_no_hypothesis", "Vague": "blocker_no_hypothesis", "Known": None}


def test_done_needs_a_test_that_fails_before_and_passes_after(repo, issue):
    repo.ok("start", issue["id"])
    assert refused_unchanged(repo, "done", "--no-changes", "it is fine")["code"] == "no-fix"
    repo.write("app.txt", "fixed\n")
    assert "--test PATH" in refused_unchanged(repo, "done")["hint"]
    assert "does not exist" in refused_unchanged(repo, "done", "--test", "nothing.sh")["message"]
    for test, code in {
        "false\n": "checks-red",
        "true\n": "test-passes-before",
        "test -d .git\n": "test-not-portable",
        "grep -q fixed app.txt || no-such-program\n": "test-did-not-start",
    }.items():
        fix(repo, test)
        assert refused_unchanged(repo, "done")["code"] == code
    fix(repo)
    proof = repo.ok("done")["closed"]["regression"]
    assert (proof["test"], proof["command"]) == (["tests/test_word.sh"], "sh tests/test_word.sh")
    assert repo.git("show", f"{proof['before']}:app.txt") == "one"
    assert "## Resolution\n\nRegression test: tests/test_word.sh." in repo.git("show", f"HEAD:{issue['path']}")
    assert repo.git("log", "-1", "--format=%s") == f"fix({issue['id']}): Wrong word"


def test_an_issue_closes_without_a_start_and_leaves_older_changes_out(repo):
    repo.write("mine.txt", "unrelated\n")
    repo.write("repro.sh", SHOWS_THE_BUG)
    ref = repo.ok("issue", "open", "Wrong word", "--severity", "major")["id"]
    repo.write("app.txt", "fixed\n")
    assert refused_unchanged(repo, "issue", "close", ref)["code"] == "no-regression-test"
    assert repo.ok("show", ref)["status"] == "pending"
    assert repo.ok("issue", "close", ref, "--test", "../repro.sh", cwd=".stepwell")["left_out"] == ["mine.txt"]
    assert repo.git("status", "--porcelain") == "?? mine.txt"


def test_a_fix_that_is_committed_already_is_proven_in_a_clone(repo, issue):
    repo.ok("commit", "--records")
    fix(repo)
    repo.commit_all()
    clone = repo.clone()
    closed = clone.ok("issue", "close", issue["id"], "--test-command", "sh tests/test_word.sh")["closed"]
    assert closed["regression"]["failure"] == "exit code 1"


def test_a_fix_survives_being_put_down_and_picked_up(repo, issue):
    repo.ok("start", issue["id"])
    repo.write("app.txt", "fixed\n")
    repo.ok("release")
    repo.ok("start", issue["id"])
    fix(repo)
    repo.write("notes.txt", "more\n")
    assert repo.ok("done")["status"] == "done"


def test_an_agent_cannot_shed_the_obligation(repo, issue):
    def code(*args):
        return refused_unchanged(repo, *args, env=agent())["code"]

    ref, path = issue["id"], issue["path"]
    assert code("drop", ref) == "human-only"
    repo.write("app.txt", "fixed\n")
    repo.commit_all()
    repo.replace(path, "status: pending", "status: done")
    assert code("done", ref) == "no-regression-test"
    repo.git("checkout", path)
    repo.ok("start", ref, env=agent())
    repo.write("other.txt", "work\n")
    repo.replace(path, "severity: major\n", "")
    assert code("done") == "no-regression-test"
    assert code("done", "--waive", "regression-test", "--reason", "hard") == "needs-approval"
    approve(repo)
    repo.ok("done", "--waive", "regression-test", "--reason", "hard", env=agent())
    closed = fields(repo, path)["closed"]
    assert (closed["result"], closed["checks"][-1]["name"]) == ("waived", "regression-test")


def test_nor_by_editing_the_config_in_a_clone(repo, issue):
    repo.ok("commit", "--records")
    clone = repo.clone()
    clone.configure('[issues]\ntracked = []\njournal_only = ["major"]')
    clone.ok("start", issue["id"], env=agent())
    clone.write("app.txt", "fixed\n")
    assert clone.refused("done", env=agent())["code"] == "no-regression-test"
