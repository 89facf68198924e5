"""JUnit XML, as Maven, Gradle and others write it."""

import os
import subprocess

import pytest
from support.runners import watched, write_files

from stepwell.core.proof.runners.base import LARGEST_REPORT

SUREFIRE = """<testsuite name="com.shop.CartTest">
  <testcase classname="com.shop.CartTest" name="adds(int)[1]"/>
  <testcase classname="com.shop.CartTest" name="adds(int)[2]"><skipped/></testcase>
  <testcase classname="com.shop.CartTest$Empty" name="throws"><error message="no"/></testcase>
  <testcase classname="com.shop.CartTest" name="retried"><flakyFailure/></testcase>
</testsuite>"""
RSPEC = '<testsuites><testsuite><testcase file="./a_spec.rb" name="&lt;b&gt; $(é)"/></testsuite></testsuites>'
CART = "src/test/java/com/shop/CartTest.java"


@pytest.fixture
def folder(tmp_path, env):
    subprocess.run(["git", "init", "-q", tmp_path / "a [b]"], env=env, check=True)
    files = {"cart": SUREFIRE, "spec": RSPEC, CART: "", "other/CartTest.java": ""}
    return write_files(tmp_path / "a [b]", {**files, "m/out/old.xml": '<testcase name="old"/>'})


@pytest.mark.parametrize("name", ["m/out", "m/out/", "*/out", "**/out/*.xml"])
def test_every_new_file_of_a_folder_or_pattern_is_read(folder, env, name):
    ran = watched(folder, "cp cart m/out/a.xml; cp spec m/out/b.xml; echo '<summary/>' >m/out/c.xml", env, junit=name)
    assert ran.counts == {
        f"{CART}::CartTest::adds": (1, 0, 1),
        f"{CART}::CartTest::Empty::throws": (0, 1, 0),
        f"{CART}::CartTest::retried": (1, 0, 0),
        "a_spec.rb::<b> $(é)": (1, 0, 0),
    }


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("true", "was left by an earlier run"),
        ("rm m/out/old.xml; cp cart m/out/a.xml; head -c 99 cart >m/out/b.xml", "m/out/b.xml is cut short"),
        ("touch m/out/a.xml", "is cut short"),
        (f"dd if=/dev/null of=m/out/a.xml bs=1 seek={LARGEST_REPORT + 1}", "is larger than 64 MiB"),
        ("""echo '<testsuite tests="5" skipped="2"/>' >m/out/a.xml""", "gives totals"),
    ],
)
def test_a_bad_report_proves_nothing(folder, env, command, cause):
    assert cause in watched(folder, command, env, junit="m/out").outcomes


def test_a_missing_report_and_other_encodings(folder, env):
    assert watched(folder, "true", env, junit="out.xml").outcomes == "its report out.xml was not written"
    for encoding in ("utf-16", "utf-8-sig", "iso-8859-1"):
        declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
        (folder / "spec").write_bytes((declared + RSPEC).encode(encoding))
        assert list(watched(folder, "cp spec out.xml", env, junit="out.xml").counts) == ["a_spec.rb::<b> $(é)"]


def test_a_report_of_a_known_runner_is_not_counted_twice(folder, env):
    folder = folder.rename(folder.parent / "plain")  # pytest takes brackets for parameters
    write_files(folder, {"test_a.py": "def test_a(): pass"})
    command = "python -m pytest -p no:cacheprovider --junitxml=m/out/own.xml; cp spec m/out/b.xml"
    ran = watched(folder, command, {**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, junit="m/out")
    assert ran.counts == {"test_a.py::test_a": (1, 0, 0), "a_spec.rb::<b> $(é)": (1, 0, 0)}


def test_reports_decide_the_check_and_leave_the_worktree_as_it_was(repo):
    write_files(repo.path.parent, {"cart": SUREFIRE, "spec": RSPEC, "totals": '<testsuite tests="5" skipped="2"/>'})
    config = """format = 1
[checks]
test = {command = 'mkdir -p out; cp ../cart out/a.xml; cp ../spec out/b.xml', junit = 'out'}
totals = {command = 'cp ../totals t.xml', junit = 't.xml'}
none = {command = 'echo "<testsuites/>" >n.xml', junit = 'n.xml', tests = true}
"""
    repo.write(".stepwell/config.toml", config)
    results = repo.run("check", "--json").json["checks"]
    assert [(each["tests"], each["failure"]) for each in results] == [
        (4, "com.shop.CartTest$Empty::throws failed, though the exit code was 0"),
        (3, None),
        (0, "no test executed"),
    ]
    assert repo.git("status", "--porcelain", "--", ":!.stepwell") == ""
    assert os.path.exists(f"{results[0]['log']}.zip")
