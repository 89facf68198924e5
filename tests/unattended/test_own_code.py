"""A run's worktrees test their own code, meet the team's hooks, and leave the user's environment alone."""

import shutil
import sys
import venv

import pytest
from support.night import WORK, reasons
from support.repo import BIN

from stepwell.core.proof.scratch.python import layer_environment, redirect_imports

PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
PATH_FILE = "{source}\n"
IMPORT_HOOK = (
    "import sys, importlib.util as u; sys.meta_path.append(type('Finder', (), dict(find_spec=staticmethod("
    "lambda name, path=None, target=None, u=u: u.spec_from_file_location(name, {source!a} + '/calc/__init__.py')"
    " if name == 'calc' else None))))\n"
)
STUB = '#!/bin/sh\nscript="$(dirname "$(dirname "$0")")/$(basename "$0")"\n[ ! -f "$script" ] || sh -e "$script"\n'


def check(repo, command):
    repo.replace(".stepwell/config.toml", "[checks]", f"[checks]\nown = '''{command}'''")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def editable_project(repo, environment, editable):
    repo.write(".gitignore", ".venv/\n__pycache__/\n")
    repo.write("src/calc/__init__.py", "RIGHT = True\n")
    venv.create(environment, symlinks=True)
    (environment / PACKAGES / "calc.pth").write_text(editable.format(source=str(repo.path / "src")))
    (environment / PACKAGES / "library.py").touch()
    (environment / "bin/judge").write_text(f"#!{environment}/bin/python\nimport calc, library\nassert calc.RIGHT\n")
    (environment / "bin/judge").chmod(0o755)


@pytest.mark.parametrize(
    ("place", "editable", "command"),
    [(".venv", PATH_FILE, "env -i .venv/bin/judge"), (".venv", IMPORT_HOOK, "judge"), ("../env", PATH_FILE, "judge")],
    ids=["inside", "hook", "outside"],
)
def test_an_editable_install_leads_to_the_worktrees_code(night, repo, place, editable, command):
    environment = (repo.path / place).resolve()
    editable_project(repo, environment, editable)
    check(repo, command)
    install = "python -c \"import site; open(site.getsitepackages()[0] + '/calc.pth', 'w')\""
    night.task("good", f"{install} && {command} && {WORK} && stepwell done")
    night.task("bad", 'echo "RIGHT = False" > src/calc/__init__.py; stepwell done; echo $? > "$NOTES/done"')
    night.save()
    before, path = contents(environment), {"PATH": f"{environment}/bin:{repo.env['PATH']}"}
    report = repo.run("run", "--json", "--agent-command", night.agent, env=path).json
    assert (report["done"], night.note("done")) == (["good"], "1")
    assert "Check `own` is red" in reasons(report)["bad"]
    assert contents(environment) == before
    assert not night.leftovers()


def test_compiled_programs_lie_in_the_worktrees_environment_and_yours_cannot_be_overwritten(night, repo):
    environment = repo.path / ".venv"
    editable_project(repo, environment, PATH_FILE)
    shutil.copy(shutil.which("cmp"), environment / "bin/tool")
    shutil.copy(BIN / "ruff", environment / "bin/ruff")
    check(repo, ".venv/bin/ruff check --no-cache src")
    is_a_copy = f'[ ! -L .venv/bin/tool ] && .venv/bin/tool .venv/bin/tool "{environment}/bin/tool"'
    night.task("good", f"{is_a_copy} && echo true | tee .venv/bin/tool > .venv/bin/ruff && {WORK}")
    night.task("bad", "echo 'import os' > src/calc/unused.py")
    night.save()
    before = contents(environment)
    report = night.report()
    assert report["done"] == ["good"]
    assert "F401" in reasons(report)["bad"]
    assert contents(environment) == before


def test_a_tool_that_only_reads_the_environment_finds_its_packages_and_the_worktrees_code(tmp_path):
    checkout, worktree = tmp_path / "checkout", str(tmp_path / "work")
    packages = checkout / ".venv" / PACKAGES
    venv.create(checkout / ".venv", symlinks=True)
    named = f"# comment\n\nimport os\n{checkout}/src\r\n{checkout}/.venv/src/cloned\n/elsewhere\n/café\nvendored\n"
    (packages / "editable.pth").write_bytes(named.encode())
    redirect_imports(worktree, [str(checkout)])
    layer_environment(str(checkout / ".venv"), f"{worktree}/.venv", worktree)
    assert (tmp_path / "work/.venv" / PACKAGES / "zz-stepwell.pth").read_text().splitlines()[1:] == [
        str(packages), f"{worktree}/src", f"{checkout}/.venv/src/cloned", "/elsewhere", f"{packages}/vendored",
    ]  # fmt: skip


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_workspace_packages_lead_to_the_worktree_even_through_a_dependency(night, repo):
    repo.write(".gitignore", "node_modules/\n.env\n")
    repo.write(".env", "SECRET=1\n")
    repo.write("packages/calc/index.js", "module.exports = true\n")
    repo.write("node_modules/plugin/index.js", "module.exports = require('calc')\n")
    (repo.path / "node_modules/calc").symlink_to("../packages/calc")
    check(repo, f"{shutil.which('node')} -e \"assert(require('plugin'))\"")
    night.task("good", f"test ! -e .env && echo // >> node_modules/plugin/index.js && {WORK}")
    night.task("bad", "echo 'module.exports = false' > packages/calc/index.js")
    night.save()
    before = contents(repo.path / "node_modules")
    report = night.report()
    assert (report["done"], list(reasons(report))) == (["good"], ["bad"])
    assert contents(repo.path / "node_modules") == before


def test_hooks_apply_where_their_stubs_are_ignored(night, repo):
    repo.write(".husky/_/.gitignore", "*\n")
    repo.write(".husky/_/pre-commit", STUB)
    (repo.path / ".husky/_/pre-commit").chmod(0o755)
    repo.write(".husky/pre-commit", "if [ -e bad.txt ]; then echo the team objects; exit 1; fi\n")
    repo.git("config", "core.hooksPath", ".husky/_")
    night.task("good")
    night.task("bad", f"{WORK}; rm -rf .husky/_")
    night.save()
    report = night.report()
    assert report["done"] == ["good"]
    assert "the team objects" in reasons(report)["bad"]


def hooks_outside(repo):
    (repo.path.parent / "hooks").mkdir()
    repo.git("config", "core.hooksPath", "../hooks")


def compiled_module(repo):
    repo.write(".gitignore", "*.so\n")
    repo.write("fast.cpython-311-x86_64-linux-gnu.so", "")


def linked_by_setup(repo):
    repo.write(".gitignore", "node_modules\n")
    repo.write("calc/index.js", "")
    (repo.path / "node_modules").mkdir()
    (repo.path / "node_modules/calc").symlink_to("../calc")
    repo.configure("[run]\nsetup = 'ln -s \"$STEPWELL_CHECKOUT/node_modules\" .'")


@pytest.mark.parametrize(
    ("arrange", "setting"),
    [
        (hooks_outside, "core.hooksPath"),
        (compiled_module, "[run] setup"),
        (linked_by_setup, "[run] setup"),
        (lambda repo: check(repo, f"cd {repo.path} && true"), "[checks]"),
    ],
)
def test_what_cannot_be_arranged_stops_the_run_and_names_the_setting(night, repo, arrange, setting):
    arrange(repo)
    night.task("a")
    night.save()
    report = night.report()
    assert (report["reason"], report["parked"], night.tries("a")) == ("worktree-unfit", [], [])
    assert setting in report["error"]["hint"]
    assert not night.leftovers()
