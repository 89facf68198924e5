"""The real pytest and unittest."""

import re
import sys

import pytest
from support.runners import one, unwatched, watched, write_files

from stepwell.core.proof.outcomes import Selection

PYTEST = "python -m pytest -p no:cacheprovider"
SHOP = """
import subprocess, sys, pytest

@pytest.mark.parametrize("n", [1, 2, pytest.param("a::b[", marks=pytest.mark.skip)])
def test_cases(n): assert n == 1

@pytest.mark.xfail
def test_expected(): assert False

def test_no_fixture(missing): pass

def test_parts(subtests):
    for n in range(3):
        with subtests.test(n=n): assert n == 0

class TestCart:
    def test_starts_a_runner(self):
        assert subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True).returncode == 1
"""
INNER = "import unittest\nclass Inner(unittest.TestCase):\n    def test_red(self): self.fail()\n"
CASES = """
import unittest

class Cart(unittest.TestCase):
    def test_total(self): pass
    def test_parts(self):
        for n in range(3):
            with self.subTest(n=n): self.assertEqual(n, 0)
    @unittest.expectedFailure
    def test_expected(self): self.fail()

class Database(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("no database")
    def test_a(self): pass
    def test_b(self): pass
"""


@pytest.fixture
def env(env):
    return {**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def timeless(output):
    return re.sub(r"\d+\.\d+s|0x[0-9a-f]+", "", output)


def test_pytest_reports_each_function_and_prints_what_it_would_have(tmp_path, env):
    doctest = 'def one():\n    """\n    >>> 1\n    1\n    """\n'
    write_files(tmp_path, {"api/tests/test_shop.py": SHOP, "api/inner.py": INNER, "api/shop.py": doctest})
    write_files(tmp_path, {"Makefile": f"test:\n\tcd api && {PYTEST} tests shop.py --junitxml=own.xml || true\n"})
    env["PYTEST_ADDOPTS"] = "--doctest-modules"
    ran = watched(tmp_path, "make test", env)
    assert ran.counts == {
        "api/tests/test_shop.py::test_cases": (1, 1, 1),
        "api/tests/test_shop.py::test_expected": (0, 0, 1),
        "api/tests/test_shop.py::test_no_fixture": (0, 1, 0),
        "api/tests/test_shop.py::test_parts": (0, 1, 0),
        "api/tests/test_shop.py::TestCart::test_starts_a_runner": (1, 0, 0),
        "api/shop.py::shop.one": (1, 0, 0),
    }
    assert [test.name for test in ran.outcomes.tests.values() if test.errors] == ["test_no_fixture"]
    assert (tmp_path / "api/own.xml").exists()
    assert timeless(ran.output) == timeless(unwatched(tmp_path, "make test", env).stdout)


@pytest.mark.parametrize(
    "options", ["-x tests", "tests/test_other.py tests/test_a.py tests/test_b.py", "-p xdist -n 1"]
)
def test_a_narrowed_pytest_collects_no_other_file(tmp_path, env, options):
    files = {
        "src/shop.py": "",
        "tests/test_a.py": "import shop\ndef test_red(): assert 0\ndef test_b(): pass\ndef test_c(): open('ran', 'w')",
        "tests/test_b.py": "from shop import missing",
        "tests/test_other.py": "open('ran', 'w')",
    }
    only = Selection(files=["tests/test_b.py"], tests=[one("tests/test_a.py", name) for name in ("test_red", "test_b")])
    ran = watched(write_files(tmp_path, files), f"{PYTEST} -o pythonpath=src {options}", env, only)
    assert ran.counts == {"tests/test_a.py::test_red": (0, 1, 0), "tests/test_a.py::test_b": (1, 0, 0)}
    assert list(ran.outcomes.unloadable) == ["tests/test_b.py"]
    assert "ImportError: cannot import name 'missing'" in ran.outcomes.unloadable["tests/test_b.py"]
    assert not (tmp_path / "ran").exists()


def test_a_conftest_that_does_not_load(tmp_path, env):
    ran = watched(write_files(tmp_path, {"conftest.py": "import missing"}), PYTEST, env)
    assert "No module named 'missing'" in ran.outcomes.unloadable["conftest.py"]


def test_a_runner_that_is_cut_short_gives_a_cause(tmp_path, env):
    ran = watched(write_files(tmp_path, {"test_a.py": "import os\ndef test_a(): os._exit(0)"}), PYTEST, env)
    assert ran.outcomes == "the runner ended before it had reported its tests"


def test_unittest_counts_neither_subtests_nor_fixtures(tmp_path, env):
    write_files(tmp_path, {"tests/test_cart.py": CASES, "tests/test_broken.py": "import missing"})
    command = "python -m unittest discover -s tests"
    ran = watched(tmp_path, command, env)
    assert ran.counts == {
        "tests/test_cart.py::Cart::test_total": (1, 0, 0),
        "tests/test_cart.py::Cart::test_parts": (0, 1, 0),
        "tests/test_cart.py::Cart::test_expected": (0, 0, 1),
        "tests/test_cart.py::Database::test_a": (0, 0, 1),
        "tests/test_cart.py::Database::test_b": (0, 0, 1),
    }
    assert ran.outcomes.unloadable == {"tests/test_broken.py": "ModuleNotFoundError: No module named 'missing'"}
    assert timeless(ran.output) == timeless(unwatched(tmp_path, command, env).stdout)
    narrowed = watched(tmp_path, command, env, Selection(tests=[one("tests/test_cart.py", "Cart::test_total")]))
    assert (narrowed.code, narrowed.counts) == (0, {"tests/test_cart.py::Cart::test_total": (1, 0, 0)})


def test_the_projects_own_sitecustomize_still_runs(tmp_path, env):
    write_files(tmp_path, {"own/sitecustomize.py": "print('own')"})
    assert watched(tmp_path, "python -c pass", {**env, "PYTHONPATH": "own"}).output == "own\n"


@pytest.mark.parametrize("command", [f'PYTHONPATH="src" {sys.executable} -m pytest', "make check"])
def test_a_command_with_its_own_pythonpath(tmp_path, env, command):
    files = {"src/shop.py": "", "test_a.py": "import shop\ndef test_a(): pass"}
    write_files(tmp_path, {**files, "Makefile": f"check:\n\tPYTHONPATH=src {PYTEST}\n"})
    assert watched(tmp_path, command, env).counts == {"test_a.py::test_a": (1, 0, 0)}


def test_what_the_runner_reports_outranks_the_exit_code(repo):
    repo.write("test_skipped.py", "import pytest\n@pytest.mark.skip\ndef test_a(): pass\n")
    repo.write("test_red.py", "def test_a(): assert 0\n")
    repo.write("test_cart.py", CASES.replace("n, 0", "n, n"))
    launch = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTEST}"
    commands = [
        f"{launch} -q -q test_skipped.py",
        f"{launch} --collect-only",
        f"{launch} test_red.py || true",
        "python -m unittest test_cart",
        f"{launch} --collect-only; echo 'Tests: 3 passed'",
    ]
    checks = [f'c{number} = {{command = "{command}", tests = true}}' for number, command in enumerate(commands)]
    repo.write(".stepwell/config.toml", "\n".join(["format = 1\n[checks]", *checks]))
    assert [(each["tests"], each["failure"]) for each in repo.run("check", "--json").json["checks"]] == [
        (0, "no test executed"),
        (0, "no test executed"),
        (1, "test_red.py::test_a failed, though the exit code was 0"),
        (2, None),
        (3, None),
    ]
