"""Running a check's command as Stepwell does, without a repository."""

import os
import subprocess
from dataclasses import dataclass
from unittest import mock

from stepwell.core.proof import outcomes, runners
from stepwell.model.config import Check


@dataclass
class Watched:
    code: int
    output: str
    outcomes: object  # Outcomes, or the cause why there are none

    @property
    def counts(self):
        """Each test's passed, failed and skipped cases."""
        assert not isinstance(self.outcomes, str), f"{self.outcomes}\n{self.output}"
        return {name: (test.passed, test.failed, test.skipped) for name, test in self.outcomes.tests.items()}


def one(file, name):
    return outcomes.Test(file=file, name=name)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def unwatched(folder, command, env):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, shell=True, cwd=folder, env=env, timeout=600, **options)


def watched(folder, command, env, only=None, **keys):
    check = Check(name="test", command=command, **keys)
    with mock.patch.dict(os.environ, env, clear=True), runners.watching(check, str(folder), {}, only) as watch:
        ran = unwatched(folder, watch.command, watch.variables)
        return Watched(ran.returncode, ran.stdout, watch.outcomes())
