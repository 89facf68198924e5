"""The run without the fix must load the old code, and must really fail."""

import shutil
import site
import sys
import venv

import pytest
from support.planning import refused_unchanged

from stepwell.core.proof.regression_rules import command_for, why_not_failing

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

# The two things that `pip install -e` leaves in an environment: a path, or a hook that maps a name to a file.
PATH_FILE = "{source}\n"
IMPORT_HOOK = (
    "import sys, importlib.util as u; sys.meta_path.append(type('Finder', (), dict(find_spec=staticmethod("
    "lambda name, path=None, target=None, u=u: u.spec_from_file_location(name, {source!a} + '/calc/__init__.py')"
    " if name == 'calc' else None))))\n"
)
UNIT_TEST = """\
import unittest
from calc import {names}

class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


def started_issue(repo):
    repo.commit_all()
    repo.ok("start", repo.ok("issue", "open", "Adding subtracts", "--severity", "major")["id"])


def python_project(repo, editable):
    repo.write(".gitignore", ".venv/\n__pycache__/\n.pytest_cache/\n")
    repo.write("src/calc/__init__.py", "def add(a, b):\n    return a - b\n")
    venv.create(repo.path / ".venv", symlinks=True)
    packages = f".venv/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    repo.write(f"{packages}/calc.pth", editable.format(source=str(repo.path / "src")))
    repo.write(f"{packages}/tools.pth", site.getsitepackages()[0])
    started_issue(repo)
    repo.write("src/calc/__init__.py", "def add(a, b):\n    return a + b\n\nplus = add\n")


@pytest.mark.parametrize("editable", [PATH_FILE, IMPORT_HOOK], ids=["path", "hook"])
def test_an_editable_install_leads_to_the_old_code(repo, editable):
    python_project(repo, editable)
    options = ("done", "--test-command", ".venv/bin/python -m unittest tests/test_add.py")
    repo.write("tests/test_add.py", UNIT_TEST.format(names="add, plus"))
    assert "cannot import name 'plus'" in repo.refused(*options)["message"]
    repo.write("tests/test_add.py", UNIT_TEST.format(names="add"))
    assert repo.ok(*options)["closed"]["regression"]["failure"] == "exit code 1"
    assert (repo.path / ".venv/pyvenv.cfg").exists()


def test_pytest_is_launched_as_the_projects_check_launches_it(repo):
    repo.configure('unit = "test -d nowhere && .venv/bin/python -m pytest -q tests; true"')
    python_project(repo, PATH_FILE)
    repo.write("tests/test_add.py", "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n")
    closed = repo.ok("done", "--test", "tests/test_add.py::test_add", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert closed["closed"]["regression"]["command"] == ".venv/bin/python -m pytest tests/test_add.py::test_add"


@needs_node
def test_node_modules_are_lent_and_a_workspace_package_leads_to_the_old_code(repo):
    env = {"PATH": f"{repo.env['PATH']}:{shutil.which('node').rpartition('/')[0]}"}
    repo.write(".gitignore", "node_modules/\n")
    repo.write("node_modules/five/index.js", "module.exports = 5\n")
    repo.write("packages/calc/index.js", "exports.add = (a, b) => a - b\n")
    (repo.path / "node_modules/@app").mkdir()
    (repo.path / "node_modules/@app/calc").symlink_to("../../packages/calc")
    started_issue(repo)
    repo.write("packages/calc/index.js", "exports.add = (a, b) => a + b\n")
    repo.write("packages/calc/new.js", "")
    test = (
        "require('node:test')('adds', () => require('assert').equal(require('@app/calc').add(2, 3), require('five')))"
    )
    repo.write("add.test.js", f"require('@app/calc/new')\n{test}")
    assert "Cannot find module" in refused_unchanged(repo, "done", env=env)["message"]
    repo.write("add.test.js", test)
    assert repo.ok("done", env=env)["closed"]["regression"]["command"] == "node --test add.test.js"
    assert repo.read("node_modules/five/index.js")


@pytest.mark.parametrize(
    ("code", "output", "why"),
    [
        (1, "E  assert -1 == 5\n1 failed in 0.02s", None),
        (1, "ModuleNotFoundError: No module named 'typo'\n1 failed in 0.02s", None),
        (1, "Traceback (most recent call last):\nAssertionError", None),
        (101, "test result: FAILED. 0 passed; 1 failed; 0 ignored", None),
        (1, "--- FAIL: TestAdd (0.00s)\nFAIL", None),
        (1, "Tests:       1 failed, 1 total", None),
        (2, "ImportError while importing test module\n1 error in 0.05s", "did not load"),
        (1, "fixture 'db' not found\n1 passed, 1 error in 0.05s", "no test failed"),
        (5, "no tests ran in 0.00s", "no test executed"),
        (1, "Test suite failed to run\nTests:       0 total", "did not load"),
        (101, "error: could not compile `calc` (test)", "did not load"),
        (1, "FAIL\tcalc [build failed]", "did not load"),
        (2, "python: can't open file 'x.py'", "did not load"),
        (127, "", "could not be run"),
    ],
)
def test_a_test_that_could_not_start_has_not_failed(code, output, why):
    found = why_not_failing(code, output)
    assert found is None if why is None else why in found


@pytest.mark.parametrize(
    ("tests", "check", "command"),
    [
        (
            ["t/test_a.py", "t/test b.py"],
            "ruff check . && uv run pytest -x t",
            "uv run pytest t/test_a.py 't/test b.py'",
        ),
        (["api/test_a.py"], "cd api && PYTHONPATH=src pytest", "(cd api && PYTHONPATH=src pytest test_a.py)"),
        (["test_a.py:42"], "pip install pytest; python -m unittest discover", "python -m unittest test_a.py"),
        (["test_a.py"], ". env/bin/activate && mypy && pytest", ". env/bin/activate && pytest test_a.py"),
        (["repro.py"], "make test", 'PYTHONPATH="$PYTHONPATH:." python3 repro.py'),
        (["a.test.ts"], "npm test", "npx --no-install vitest run a.test.ts"),
        (["pkg/a_test.go"], "go test ./...", "go test -v ./pkg"),
        (["tests/add.rs"], "cargo test", "cargo test --manifest-path Cargo.toml --test add"),
        (["a_spec.rb"], "rspec", None),
    ],
)
def test_the_command_for_a_test_file(tests, check, command):
    assert command_for(tests, [check], lambda path: '"vitest"' * (path == "package.json")) == command
