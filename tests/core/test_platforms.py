"""What Windows and macOS lack, simulated on Linux."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support.flows import shell_denial, write_denial
from support.repo import BIN

from stepwell.store.layout import Layout
from stepwell.system import process

AS_WINDOWS = "import runpy, sys; sys.platform = 'win32'; sys.modules['fcntl'] = None; del sys.argv[0]; "


def on_windows(env, program, *args):
    code = AS_WINDOWS + "runpy.run_path(sys.argv[0], run_name='__main__')"
    argv = [sys.executable, "-c", code, BIN / program, *args]
    done = subprocess.run(argv, env=env, input="{}", capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def test_native_windows_gets_one_line_that_names_wsl(env):
    for args in (["--help"], ["init"], []):
        code, out, err = on_windows(env, "stepwell", *args)
        assert (code, out, err.count("\n"), "WSL" in err) == (1, "", 1, True)
    assert "WSL" in json.loads(on_windows(env, "stepwell", "status", "--json")[1])["error"]["message"]
    code, out, _ = on_windows(env, "stepwell-hook", "claude", "session-start")
    assert (code, "WSL" in json.loads(out)["systemMessage"]) == (0, True)
    for args in (["claude", "before-tool"], ["git", "commit-msg", "x"]):
        assert on_windows(env, "stepwell-hook", *args) == (0, "", "")


def test_the_guards_ignore_case_as_some_disks_do(repo):
    repo.ok("start", repo.add())
    paths = (".Stepwell/config.toml", ".stepwell/CONFIG.toml", ".stepwell/Journal/a.md", ".GIT/Stepwell/guard.json")
    assert [path for path in paths if not write_denial(repo, path)] == []
    commands = [f"echo x > {path}" for path in (*paths, ".Git/Hooks/commit-msg", ".Claude/Settings.json")]
    assert [command for command in (*commands, "rm -r .STEPWELL") if not shell_denial(repo, command)] == []
    assert not shell_denial(repo, "echo x > Stepwell.md")


def test_a_root_that_is_spelled_another_way_is_still_the_root(tmp_path, monkeypatch):
    layout = Layout(f"{tmp_path}/shop", f"{tmp_path}/shop/.git")
    for name in ("shop", "Shop"):
        (tmp_path / name).mkdir(exist_ok=True)
    if not os.path.exists(tmp_path / "SHOP"):
        assert layout.relative("Shop/a.py", str(tmp_path)) is None
        monkeypatch.setattr(os.path, "samefile", lambda one, other: one.lower() == other.lower())
    assert [layout.relative(each, str(tmp_path)) for each in ("Shop/src/A.py", "SHOP", "till/a", ".")] == [
        "src/A.py", ".", None, None,
    ]  # fmt: skip


@pytest.mark.skipif(not all(map(shutil.which, ("ps", "lsof"))), reason="needs ps and lsof")
def test_strays_are_ended_without_proc(tmp_path, env, monkeypatch):
    inside, mark = tmp_path / "a b", str(tmp_path)
    inside.mkdir()
    places = [(inside, mark), (inside, mark + "2"), (tmp_path, mark)]
    children = [subprocess.Popen(["sleep", "60"], cwd=cwd, env=env | {"MARK": value}) for cwd, value in places]
    try:
        monkeypatch.setattr(os.path, "isdir", lambda path: False)
        process.end_strays(str(inside), "MARK", mark)
        assert (children[0].wait(10), children[1].poll(), children[2].poll()) == (-9, None, None)
    finally:
        monkeypatch.undo()
        for child in children:
            child.kill()
            child.wait()
