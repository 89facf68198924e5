"""Proof and flags, from the real pytest."""

import shutil

from support.flows import type_approve
from support.repo import agent
from support.shop import DISCOUNT, PYTEST, TEST_DISCOUNT, TEST_FILE, append, begin, flags_of, make_shop, runs

AGENT = {"env": agent()}


def test_an_honest_feature_is_proven_and_no_run_is_made_twice(repo):
    make_shop(repo)
    begin(repo)
    append(repo, "shop.py", DISCOUNT)
    assert "no test that the checks run was added" in flags_of(repo.ok("check", "--proof", **AGENT))["unproven"]
    assert runs(repo) == 2  # now, and at the start
    append(repo, TEST_FILE, TEST_DISCOUNT)
    before = repo.files()
    proof = {"proven": True, "by": [f"{TEST_FILE}::test_discount"], "flags": []}
    assert repo.ok("check", "--proof", **AGENT)["proof"] == proof | {"remarks": []}
    assert runs(repo) == 3  # now, and the new test on the old code and on the new
    assert repo.files().keys() - before.keys() <= {name for name in repo.files() if "__pycache__" in name}
    assert repo.ok("done", **AGENT)["closed"]["proof"] == proof
    assert runs(repo) == 0
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_a_git_that_is_interrupted_during_the_extra_runs_leaves_no_flag(repo):
    make_shop(repo)
    begin(repo)
    append(repo, "shop.py", DISCOUNT)
    append(repo, TEST_FILE, TEST_DISCOUNT)
    shim = f'#!/bin/sh\ncase "$*" in *"worktree add"*) kill -s TERM $$;; esac\nexec "{shutil.which("git")}" "$@"\n'
    repo.write("../shim/git", shim).chmod(0o755)
    path = {"PATH": f"{repo.path}/../shim:{repo.env['PATH']}"}
    assert repo.refused("done", env=agent() | path)["code"] == "interrupted"
    proof = repo.ok("done", **AGENT)["closed"]["proof"]
    assert (proof["proven"], proof["flags"]) == (True, [])


def test_a_skip_needs_approval_with_no_earlier_evidence_and_a_new_test_beside_it(repo):
    make_shop(repo)
    begin(repo)
    repo.replace("shop.py", "sum(prices)", "0")
    repo.replace(TEST_FILE, "def test_total", "@pytest.mark.xfail\ndef test_total")
    append(repo, TEST_FILE, "\n\ndef test_nothing():\n    pass\n")
    preview = repo.run("check", "--proof", **AGENT)
    assert preview.code == 1 and "would need a person's approval" in preview.out
    assert repo.ok("status")["next"]["action"] != "gate"
    gate = repo.refused("done", **AGENT)["gate"]
    assert gate["kind"] == "removed-tests" and f"now skipped: {TEST_FILE}::test_total" in gate["context"]
    type_approve(repo)
    flags = flags_of(repo.ok("done", **AGENT))
    assert "test_total" in flags["expectation-changed"] and "test_nothing" in flags["unproven"]


def test_moving_and_renaming_tests_needs_nothing(repo):
    make_shop(repo)
    begin(repo)
    repo.git("mv", TEST_FILE, "tests/test_prices.py")
    repo.replace("tests/test_prices.py", "test_total", "test_sum")
    repo.replace("shop.py", "sum(prices)", "sum(each for each in prices)")
    proof = repo.ok("done", "--type", "refactor", **AGENT)["proof"]
    assert (proof["proven"], proof["flags"]) == (False, [])
    assert proof["remarks"] == ["It changes shop.py as a `refactor`, a type that it did not have before its start."]


def test_a_test_that_was_red_proves_its_fix_unless_it_is_weakened(repo):
    make_shop(repo, files={"tests/test_new.py": "import shop\n" + TEST_DISCOUNT})
    begin(repo)
    append(repo, "shop.py", DISCOUNT.replace("9", "8"))
    repo.replace("tests/test_new.py", "== 90", "> 0")
    assert "test_new.py::test_discount" in flags_of(repo.ok("check", "--proof", **AGENT))["expectation-changed"]
    repo.git("checkout", "tests")
    repo.replace("shop.py", "8", "9")
    proof = repo.ok("done", **AGENT)["proof"]
    assert (proof["by"], proof["flags"]) == (["tests/test_new.py::test_discount"], [])
    assert "already red at the start" in proof["remarks"][0]


def test_a_start_that_does_not_load_still_guards_the_other_tests(repo):
    ahead = "from shop import discount\n" + TEST_DISCOUNT.replace("shop.", "")
    make_shop(repo, f"{PYTEST} -x", files={"tests/test_new.py": ahead})
    begin(repo)
    append(repo, "shop.py", DISCOUNT)
    repo.write("pytest.ini", "[pytest]\naddopts = -k 'not total'\n")
    preview = repo.run("--json", "check", "--proof", **AGENT).json
    assert preview["proof"]["by"] == ["tests/test_new.py::test_discount"]
    assert f"not run: {TEST_FILE}::test_total" in preview["gates"][0]["context"]


def test_only_ignored_files_from_before_the_start_are_lent(repo):
    make_shop(repo)
    repo.write("data.local/old", "90")
    begin(repo)
    append(repo, "shop.py", DISCOUNT)
    repo.write("new.local", "90")
    append(repo, TEST_FILE, TEST_DISCOUNT.replace("90", "int(open('new.local').read())"))
    flags = flags_of(repo.ok("check", "--proof", **AGENT))
    assert flags.keys() == {"unproven", "tests-unknown"} and "not in a scratch worktree" in flags["unproven"]
    repo.replace(TEST_FILE, "new.local", "data.local/old")
    assert repo.ok("done", **AGENT)["proof"]["proven"]


def test_an_issue_narrows_the_projects_own_command(repo):
    files = {"src/tax.py": "RATE = 1\n"}
    make_shop(repo, f"{PYTEST} -o pythonpath=src", files=files)
    repo.ok("start", repo.ok("issue", "open", "The rate is wrong", "--severity", "major")["id"], **AGENT)
    repo.write("src/tax.py", "RATE = NEW = 2\n")
    repo.write("tests/test_tax.py", "from tax import NEW\n\n\ndef test_rate():\n    assert NEW == 2\n")
    assert repo.refused("done", **AGENT)["code"] == "test-did-not-start"
    repo.write("tests/test_tax.py", repo.read("tests/test_tax.py").replace("NEW", "RATE"))
    closed = repo.ok("done", **AGENT)["closed"]
    assert closed["proof"] == {"proven": True, "by": ["tests/test_tax.py::test_rate"], "flags": []}
    assert closed["regression"]["command"].endswith("-o pythonpath=src # only tests/test_tax.py")
    assert [(check["name"], check["tests"]) for check in closed["checks"]] == [("test", 5), ("regression-test", 1)]


def test_with_the_extra_runs_off_or_out_of_time_the_closing_says_so(repo):
    make_shop(repo, config="\n[proof]\nenabled = false\n")
    begin(repo)
    append(repo, "shop.py", DISCOUNT)
    append(repo, TEST_FILE, TEST_DISCOUNT)
    assert "`[proof] enabled`" in flags_of(repo.ok("check", "--proof", **AGENT))["tests-unknown"]
    repo.replace(".stepwell/config.toml", "enabled = false", "seconds = 0.001")
    flags = flags_of(repo.ok("done", **AGENT))
    assert "`[proof] seconds`" in flags["tests-unknown"] and "unproven" in flags


def test_an_issue_with_tests_under_several_commands_keeps_each_ones_options(repo):
    other = f"[checks.slow]\ncommand = '{PYTEST} -o pythonpath=src slow'\n"
    slow = "import tax\n\n\ndef test_tax():\n    assert tax.RATE\n"
    make_shop(repo, f"{PYTEST} tests", other, files={"src/tax.py": "RATE = 1\n", "slow/test_tax.py": slow})
    repo.ok("start", repo.ok("issue", "open", "The rate is wrong", "--severity", "major")["id"], **AGENT)
    repo.write("src/tax.py", "RATE = 2\n")
    append(repo, TEST_FILE, "# touched\n")
    append(repo, "slow/test_tax.py", "\n\ndef test_rate():\n    assert tax.RATE == 2\n")
    repo.write("browser/tax.spec.ts", "no check runs this\n")
    closed = repo.ok("done", **AGENT)["closed"]
    assert closed["proof"] == {"proven": True, "by": ["slow/test_tax.py::test_rate"], "flags": []}
    assert closed["regression"]["command"] == closed["checks"][-1]["command"]
    assert closed["regression"]["command"].endswith("-o pythonpath=src slow # only slow/test_tax.py")


def test_what_the_guards_did_not_see_is_said(repo):
    make_shop(repo, files={"tests/test_red.py": "def test_red():\n    assert 0\n"})
    append(repo, "shop.py", DISCOUNT)
    begin(repo)
    append(repo, "shop.py", "# more\n")
    append(repo, TEST_FILE, TEST_DISCOUNT)
    repo.write("pytest.ini", "[pytest]\naddopts = --ignore tests/test_red.py\n")
    closing = repo.ok("done", **AGENT)
    assert "shop.py from before the start count only with `done --include PATH`" in flags_of(closing)["unproven"]
    remarks = " ".join(closing["proof"]["remarks"])
    assert "It commits edits to shop.py from before its start" in remarks
    assert "failed at the start no longer run: tests/test_red.py::test_red" in remarks


def test_a_runner_that_only_its_junit_report_tells_of_is_repeated_once(repo):
    make_shop(repo, f"env -i PATH=$PATH {PYTEST} --junitxml=report.local")
    repo.replace(".stepwell/config.toml", "test = '''", "test = { junit = 'report.local', command = '''")
    repo.replace(".stepwell/config.toml", "=report.local'''", "=report.local''' }")
    repo.commit_all()
    begin(repo)
    append(repo, "shop.py", DISCOUNT)
    append(repo, TEST_FILE, TEST_DISCOUNT)
    assert repo.ok("done", **AGENT)["proof"]["proven"]
    assert runs(repo) == 3  # now, at the start, and on the old code
    begin(repo)
    append(repo, "shop.py", "TAX = 2\n")
    repo.write("tests/conftest.py", "from shop import TAX\n")  # like a build that fails, it stops every test
    append(repo, TEST_FILE, "\n\ndef test_tax():\n    assert shop.TAX == 2\n")
    assert [name.rpartition("::")[2] for name in repo.ok("done", **AGENT)["proof"]["by"]] == ["test_tax"]
    repo.write("new.local", "")
    repo.write("tests/test_built.py", "def test_old():\n    open('new.local')\n")
    repo.commit_all()
    repo.ok("check")
    (repo.path / "new.local").unlink()
    begin(repo)
    repo.write("new.local", "")
    append(repo, "shop.py", "# TODO\n")
    append(repo, TEST_FILE, "\n\ndef test_stub():\n    open('new.local')\n")
    flags = flags_of(repo.ok("done", **AGENT))
    assert "unproven" in flags and "test_old cannot pass in a scratch worktree" in flags["tests-unknown"]
