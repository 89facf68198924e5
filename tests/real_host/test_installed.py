"""Stepwell as users get it: installed outside the checkout, and then put through a day's work."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.day import pytest_command, python_project, work_a_day
from support.repo import SYSTEM_PATH, Repo

CHECKOUT = Path(__file__).parents[2]


def uv(*arguments):
    # It fetches packages, so it keeps this machine's own settings and cache.
    program = os.environ.get("UV") or shutil.which("uv")
    assert program, "uv is needed: run the tests with scripts/test"
    subprocess.run([program, "--quiet", *map(str, arguments)], check=True)


def wheel(source):
    uv("build", "--wheel", "--out-dir", source.path.parent / "dist", source.path)
    return next((source.path.parent / "dist").glob("*.whl"))


def git_url(source):
    return f"git+{source.path.as_uri()}"


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installed_stepwell_runs_a_days_work(tmp_path, env, requirement):
    source = Repo.create(tmp_path / "source", env)
    shutil.copytree(CHECKOUT / "src", source.path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source.path)
    source.commit_all()
    uv("venv", "--python", sys.executable, tmp_path / "installed")
    uv("pip", "install", "--python", tmp_path / "installed", requirement(source))
    package = next((tmp_path / "installed").glob("lib/*/site-packages/stepwell"))
    assert files_in(source.path / "src/stepwell") <= files_in(package)  # such as the probes and the board's assets
    shutil.rmtree(source.path)

    stepwell = tmp_path / "installed/bin/stepwell"
    repo = python_project(tmp_path / "project", {**env, "PATH": SYSTEM_PATH})
    assert repo.sh(stepwell, "init", "--check", f"test={pytest_command()}").code == 0
    work_a_day(repo, stepwell)
