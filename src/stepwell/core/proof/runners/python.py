"""The runners of Python. Their probes are loaded through PYTHONPATH."""

from __future__ import annotations

import os
import shlex

from stepwell.core.proof.runners import probes, wrappers
from stepwell.core.proof.runners.base import Run, Runner, rewrite_commands
from stepwell.model.lazy_pattern import lazy_pattern

_LAUNCHER = lazy_pattern(
    r"(?<![\w./-])(?:python[\d.]*|py\.?test|coverage|uv|poetry|pipenv|pdm|django-admin)(?![\w./-])"
)
_OWN_PATH = r"PYTHONPATH=(?!\S*(?:PYTHONPATH|/stepwell-tests-))(?=[\"']?[^\s\"';&])"


class _OnPython(Runner):
    probe: str

    def ask(self, run: Run) -> None:
        probes.install(run, self.probe, f"python/{self.probe}")
        probes.install(run, "python_report.py", "python/python_report.py")
        folder = os.path.dirname(probes.install(run, "python_startup.py", "python/sitecustomize.py"))
        entries = run.variables["PYTHONPATH"].split(os.pathsep) if run.variables.get("PYTHONPATH") else []
        if folder in entries:
            return
        # A scratch worktree's own `sitecustomize` stays first, and runs the next.
        entries.insert(bool(entries) and os.path.exists(f"{entries[0]}/stepwell-places"), folder)
        run.variables["PYTHONPATH"] = os.pathsep.join(entries)
        if "PYTHONPATH" in run.text:  # a script sets its own, so ours is added again as Python starts
            quoted = shlex.quote(folder)
            add = f'[ -d "$STEPWELL_REPORTS" ] && export PYTHONPATH={quoted}${{PYTHONPATH:+:$PYTHONPATH}}'
            for program in set(_LAUNCHER.findall(run.text)):
                wrappers.put_on_path(run, program, f"case $PYTHONPATH in *{quoted}*) ;; *) {add};; esac")

    def reaching(self, command: str, run: Run) -> str:
        if "PYTHONPATH=" not in command:
            return command
        return rewrite_commands(command, _OWN_PATH, lambda own: f"{own}{shlex.quote(f'{run.folder}/python')}:")


class Pytest(_OnPython):
    name = "pytest"
    words = ("pytest", "py.test")
    called = r"py\.?test(?:-3)?"
    probe = "pytest_probe.py"


class Unittest(_OnPython):
    name = "unittest"
    words = ("unittest", " test")
    called = r"-m ?unittest|(?:manage\.py|django-admin|-m django) test"
    probe = "unittest_probe.py"
