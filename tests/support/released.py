"""A release's real code, from git's history, installed so that today's code can take its place."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stepwell
from support.repo import SYSTEM_PATH, Repo

_CHECKOUT = Path(__file__).parents[2]


def install_release(commit, folder):
    """Returns the package's folder."""
    archive = subprocess.run(["git", "archive", commit, "src"], cwd=_CHECKOUT, capture_output=True)
    if archive.returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"This test needs the released commit {commit}. In a shallow clone, run `git fetch --unshallow`.")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "src/stepwell"


def upgrade_in_place(package):
    """As a package manager does: the same path holds today's code, and no project is told."""
    shutil.rmtree(package)
    package.symlink_to(Path(stepwell.__file__).parent)


class ReleasedRepo(Repo):
    """Its commands are processes that run the installed release."""

    def using(self, package):
        self.env = {**self.env, "PYTHONPATH": str(package.parent)}
        return self

    def run(self, *args, **options):
        return self.sh(sys.executable, "-m", "stepwell", *args, **options)


def without_stepwell_on_path(env):
    """Hooks then work through the installed launcher or not at all."""
    return {**env, "PATH": SYSTEM_PATH}
