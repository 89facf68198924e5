import os
import sys

from support.repo import QUICK_CHECK


def use_checks(repo, toml):
    repo.write(".stepwell/config.toml", f"format = 1\n[checks]\n{toml}\n")


def runs(repo):
    return (repo.path.parent / "runs").read_text().count("\n")


def test_green_evidence_is_reused_for_the_same_content_and_red_never_is(repo):
    use_checks(repo, f"test = '''echo >> ../runs; {QUICK_CHECK}'''")
    repo.ok("check")
    repo.add()
    repo.write("cdocs/note.md", "not work")
    os.utime(repo.path / "app.txt")
    assert repo.ok("check")["checks"][0]["reused"]
    repo.ok("check", "--fresh")
    assert runs(repo) == 2
    repo.write("broken", "")
    assert repo.run("check").code == repo.run("check").code == 1
    assert runs(repo) == 4
    assert repo.ok("next")["action"] == "fix-checks"
    (repo.path / "broken").unlink()
    assert repo.ok("next")["action"] == "start"
    assert repo.ok("check")["green"]
    assert runs(repo) == 4


def test_a_failure_shows_the_end_and_keeps_the_whole_log(repo):
    use_checks(repo, "lint = 'seq 1000 3000; exit 4'")
    result = repo.run("check")
    assert "Running lint" in result.err
    assert "exit code 4" in result.out
    assert "  3000" in result.out
    assert "  1000" not in result.out
    with open(result.out.rpartition("Whole log: ")[2].strip()) as log:
        assert len(log.readlines()) == 2001


def test_a_test_check_that_executed_nothing_is_red(repo):
    use_checks(
        repo,
        "test = 'echo 2 skipped in 0.1s'\nlint = 'echo 2 skipped in 0.1s'\n"
        "unit = {command = 'echo no tests ran in 0.1s', tests = true}",
    )
    failures = [check["failure"] for check in repo.run("check", "--json").json["checks"]]
    assert failures == ["no test executed", None, "no test executed"]


def test_a_check_past_its_time_limit_is_ended_with_its_children(repo):
    use_checks(repo, "slow = {command = 'flock ../held sleep 60 & wait', timeout = 0.3}")
    assert "timed out after 0.3 s" in repo.run("check").out
    assert repo.sh("flock", "--wait", "20", "../held", "true").code == 0


def test_a_junit_report_counts_only_when_this_run_wrote_it(repo):
    repo.write("test_it.py", "def test_a(): pass\ndef test_b(): pass\n")
    use_checks(repo, f"test = '{sys.executable} -m pytest -p no:cacheprovider --junitxml=out.xml >/dev/null'")
    assert repo.ok("check")["checks"][0]["tests"] == 2
    assert repo.git("status", "--porcelain", "--", ":!.stepwell") == "?? test_it.py"
    repo.write("old.xml", "<testsuite><testcase/></testsuite>")
    use_checks(repo, "test = {command = 'true', junit = 'old.xml'}")
    assert repo.ok("check")["checks"][0]["tests"] is None


def test_checks_that_change_content_run_once_more(repo):
    use_checks(repo, "format = 'echo >> ../runs; echo tidy > app.txt'")
    assert repo.ok("check")["green"]
    assert runs(repo) == 2
    use_checks(repo, "noisy = 'echo more >> app.txt'")
    assert "app.txt" in repo.refused("check")["message"]


def test_checking_leaves_the_index_alone(repo):
    repo.write("app.txt", "staged\n")
    repo.git("add", "app.txt")
    repo.write("app.txt", "unstaged\n")
    repo.write("new.txt", "new\n")
    index = (repo.path / ".git/index").read_bytes()
    repo.ok("check")
    assert (repo.path / ".git/index").read_bytes() == index


def test_evidence_is_not_reused_while_a_submodule_has_changes(repo):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repo.clone().path, "lib")
    repo.commit_all()
    use_checks(repo, "lint = 'test ! -e lib/broken'")
    assert repo.ok("check")["green"]
    repo.write("lib/broken", "")
    assert repo.run("check").code == 1
