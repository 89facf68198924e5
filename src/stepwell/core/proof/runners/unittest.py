"""unittest reports through a probe in its text runner, however that is started."""

from __future__ import annotations

from stepwell.core.proof.runners import probes
from stepwell.core.proof.runners.base import Run, Runner


class Unittest(Runner):
    name = "unittest"
    called = r"-m ?unittest|(?:manage\.py|django-admin|-m django) test"

    def ask(self, run: Run) -> None:
        probes.ask_python(run, "unittest_probe.py")
