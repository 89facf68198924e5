"""`init` leaves the user's source as it is, whatever the checks that it guesses would do."""

import pytest
from support.repo import QUICK_CHECK
from support.setup import script


def test_ruff_that_is_set_to_fix_only_reports(plain):
    plain.write("pyproject.toml", "[tool.ruff]\nfix = true\n")
    plain.write("calc.py", "import os\n")
    plain.commit_all()
    report = plain.ok("init")
    assert [each["result"] for each in report["evidence"]] == ["red"]
    assert plain.run("check").code == 1
    assert (plain.read("calc.py"), plain.git("status", "--porcelain")) == ("import os\n", "")


@pytest.mark.parametrize("has_commit", [True, False])
def test_checks_that_edit_without_saying_so_touch_only_a_copy(plain, has_commit):
    if not has_commit:
        plain.git("update-ref", "-d", "HEAD")
    script(plain, "tidy", "#!/bin/sh\necho tidy > app.txt; rm notes.txt\n")
    script(plain, "tests", f"#!/bin/sh\necho new > made.txt; echo more >> notes.txt\n{QUICK_CHECK}\n")
    plain.write("Makefile", "test:\n\t./tests\nlint:\n\t./tidy\n")
    plain.write("notes.txt", "Never committed\n")
    before = plain.files()
    report = plain.ok("init")
    after = plain.files()
    assert ({name: after[name] for name in before}, "made.txt" in after) == (before, False)
    assert report["checks"] == {"test": "make test"}
    assert "make lint" not in plain.git("show", "HEAD:.stepwell/config.toml")
    test, lint = report["warnings"]
    assert ("edited notes.txt" in test, "app.txt" in lint and "not a check" in lint) == (True, True)
    assert len(plain.git("worktree", "list").split("\n")) == 1


def test_a_lint_that_says_it_fixes_is_left_out_and_green_tests_count(plain):
    script(plain, "tests", f"#!/bin/sh\n{QUICK_CHECK}\n")
    plain.write("Makefile", "test:\n\t./tests\nlint:\n\teslint --fix .\n")
    report = plain.ok("init")
    assert (report["checks"], "`make lint` edits files" in report["warnings"][0]) == ({"test": "make test"}, True)
    assert [each["reused"] for each in plain.ok("check")["checks"]] == [True]


def test_a_missing_program_is_not_blamed_on_the_scratch_copy(plain):
    script(plain, "scripts/test", "#!/bin/sh\nno-such-runner\n")
    (warning,) = plain.ok("init")["warnings"]
    assert "was not found" in warning and "build folders" not in warning


def test_the_guess_is_shown_and_the_advised_command_changes_it(plain):
    script(plain, "mvnw", f"#!/bin/sh\n{QUICK_CHECK}\n")
    plain.write("pom.xml", "<project/>")
    plain.write("Makefile", "test:\n\twatchexec ./mvnw test\n")
    said = plain.run("init").out
    assert "test is `./mvnw -B test`" in said and 'stepwell init --check test="CMD"' in said
    assert "`make test` waits for changes" in said
    assert "-reports/TEST-*.xml" in plain.read(".stepwell/config.toml")
    assert plain.ok("init", "--check", f"test={QUICK_CHECK}")["checks"] == {"test": QUICK_CHECK}
