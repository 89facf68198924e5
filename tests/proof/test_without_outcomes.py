"""What holds where the check is no known runner: counts, acceptance commands, `flaky` and `require`."""

import pytest
from support.flows import type_approve
from support.repo import agent
from support.shop import begin, flags_of, make_shop, runs

AGENT = {"env": agent()}
STRICT = '\n[proof]\nrequire = ["unproven"]\n'


def test_counts_are_compared_with_no_earlier_evidence(repo):
    make_shop(repo, 'echo "$(cat count) passed in 0.1s"', files={"count": "3"})
    begin(repo)
    repo.write("count", "2")
    assert "executed 2 tests, and 3 at the start" in repo.refused("done", **AGENT)["message"]
    repo.write("count", "4")
    assert "no test runner that Stepwell knows" in flags_of(repo.ok("done", **AGENT))["tests-unknown"]
    assert runs(repo) == 3


@pytest.mark.parametrize("name", ["test/a.js", "test_b.sh", "ATest.java", "a_spec.rb"])
def test_deleting_any_kind_of_test_file_needs_approval(repo, name):
    make_shop(repo, "true", files={name: "a test\n"})
    begin(repo)
    repo.git("mv", name, "old.txt")
    assert f"Test files were deleted: {name}" in repo.refused("done", **AGENT)["message"]


def test_only_an_acceptance_command_from_before_the_start_proves(repo):
    make_shop(repo, "true")
    first = begin(repo, "--check", "grep -q cents shop.py", "--check", "true")
    repo.write("shop.py", "cents\n")
    assert repo.ok("done", **AGENT)["proof"]["by"] == ["accept-1"]
    second = begin(repo, "--check", "sh tests/accept.sh")
    repo.write("shop.py", "euros\n")
    repo.write("tests/accept.sh", "exit 0\n")
    repo.ok("edit", second, "--check", "grep -q euros shop.py", **AGENT)
    cause = flags_of(repo.ok("done", **AGENT))["unproven"]
    assert "accept-1 passes without the change too" in cause and "added after the start" in cause
    assert repo.ok("show", first)["proof"]["proven"]


def test_a_check_that_is_green_only_when_run_again_is_flaky(repo):
    make_shop(repo, 'test "$(wc -l < $HOME/runs)" -gt 1')
    begin(repo)
    repo.write("shop.py", "")
    assert repo.refused("done", **AGENT)["code"] == "checks-red"
    assert "`test` failed on these same files" in flags_of(repo.ok("done", **AGENT))["flaky"]


def test_under_require_neither_a_typed_type_nor_a_restart_excuses_an_agent(repo):
    make_shop(repo, "true", STRICT)
    task = begin(repo)
    repo.write("shop.py", "")
    repo.replace(".stepwell/config.toml", '"unproven"', "")
    repo.ok("release", **AGENT)
    repo.ok("edit", task, "--type", "chore", **AGENT)
    repo.ok("start", task, **AGENT)
    assert repo.refused("done", "--type", "chore", **AGENT)["gate"]["kind"] == "proof"
    type_approve(repo)
    repo.write("shop.py", "# more\n")
    assert repo.refused("done", "--type", "chore", **AGENT)["gate"]["kind"] == "proof"
    type_approve(repo)
    closed = repo.ok("done", "--type", "chore", **AGENT)["closed"]
    assert [each["gate"] for each in closed["approvals"]] == ["proof"]


def test_under_require_a_planned_chore_a_change_of_prose_and_a_person_pass(repo):
    make_shop(repo, "true", STRICT)
    begin(repo, "--type", "chore")
    repo.write("shop.py", "")
    assert "unproven" not in flags_of(repo.ok("done", **AGENT))
    begin(repo)
    repo.write("README.md", "A shop.\n")
    assert "`done --type docs` may fit" in repo.refused("done", **AGENT)["message"]
    assert "unproven" not in flags_of(repo.ok("done", "--type", "docs", **AGENT))
    assert "unproven" in flags_of(repo.finish(repo.add()))


def test_an_issue_is_not_blamed_for_tests_that_a_pull_removed(repo):
    make_shop(repo, "true", files={"test_old.sh": "true\n"})
    other = repo.clone()
    other.git("rm", "-q", "test_old.sh")
    other.commit_all()
    repo.git("remote", "add", "origin", other.path)
    repo.ok("start", repo.ok("issue", "open", "No cents", "--severity", "major")["id"], **AGENT)
    repo.git("pull", "-q", "--ff-only", "origin", "main")
    repo.write("shop.py", "cents\n")
    repo.write("test_cents.sh", "grep -q cents shop.py\n")
    assert repo.ok("done", **AGENT)["proof"]["by"] == ["test_cents.sh"]


def test_the_preview_names_every_approval_that_done_would_ask_for(repo):
    make_shop(repo, "true")
    begin(repo)
    assert "no code has changed since the start" in flags_of(repo.ok("check", "--proof", **AGENT))["unproven"]
    repo.write("shop.py", "")
    repo.replace(".stepwell/config.toml", "; true", "; true; true")
    preview = repo.run("--json", "check", "--proof", **AGENT)
    assert preview.code == 1
    assert [gate["kind"] for gate in preview.json["gates"]] == [repo.refused("done", **AGENT)["gate"]["kind"]]
