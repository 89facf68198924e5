"""pytest reports through a plugin, which also keeps it from collecting the files that were not chosen."""

from __future__ import annotations

from stepwell.core.proof.runners import probes
from stepwell.core.proof.runners.base import Run, Runner


class Pytest(Runner):
    name = "pytest"
    called = r"py\.?test(?:-3)?"

    def ask(self, run: Run) -> None:
        probes.ask_python(run, "pytest_probe.py")
