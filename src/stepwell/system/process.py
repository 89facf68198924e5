"""Long child processes: each has a time limit, a log file and a process group that ends with it."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from stepwell.system.git import child_environment

_GRACE_SECONDS = 2


def run_logged(
    command: str,
    *,
    cwd: str,
    log: str,
    timeout: float,
    variables: dict[str, str] | None = None,
    tick: Callable[[float], None] = lambda elapsed: None,
) -> int | None:
    """The exit code of a shell command, or None after a time-out. `tick` is called about once a second."""
    os.makedirs(os.path.dirname(log), exist_ok=True)
    with open(log, "wb") as output:
        child = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=cwd,
            env=child_environment(**(variables or {})),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    started = time.monotonic()
    try:
        while (left := timeout - (time.monotonic() - started)) > 0:
            with suppress(subprocess.TimeoutExpired):
                return child.wait(min(left, 1))
            tick(time.monotonic() - started)
        return None
    finally:
        end_group(child)


def end_group(child: subprocess.Popen[bytes]) -> None:
    """End a child that leads its own process group, and whatever it left running."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def read_tail(log: str, size: int) -> str:
    with open(log, "rb") as file:
        file.seek(max(os.path.getsize(log) - size, 0))
        return file.read().decode(errors="replace")
