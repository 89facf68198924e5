"""Long child processes: each has a time limit, a log file and a process group that ends with it."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from stepwell.system.git import child_environment

_GRACE_SECONDS = 2
# Its input closes when this process dies, however it dies.
_WATCHDOG = f'read _; kill -s TERM -- "-$0" && sleep {_GRACE_SECONDS} && kill -s KILL -- "-$0"'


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
    environment = child_environment(**(variables or {}))
    return run_program(["/bin/sh", "-c", command], environment, cwd=cwd, log=log, timeout=timeout, tick=tick)


def run_program(
    argv: list[str],
    environment: dict[str, str],
    *,
    cwd: str,
    log: str,
    timeout: float,
    tick: Callable[[float], None],
    stdin: str = os.devnull,
    stop_signal: int = signal.SIGTERM,
    errors: str | None = None,
) -> int | None:
    """As `run_logged`, with no shell. `stdin` names a file, and `errors` one that keeps stderr apart from the log."""
    os.makedirs(os.path.dirname(log), exist_ok=True)
    with open(log, "wb") as output, open(stdin, "rb") as feed, open(errors or os.devnull, "wb") as apart:
        stderr = apart if errors else subprocess.STDOUT
        child = subprocess.Popen(
            argv, cwd=cwd, env=environment, stdin=feed, stdout=output, stderr=stderr, start_new_session=True
        )
    started = time.monotonic()
    with _ending(child, stop_signal):
        while (left := timeout - (time.monotonic() - started)) > 0:
            with suppress(subprocess.TimeoutExpired):
                return child.wait(min(left, 1))
            tick(time.monotonic() - started)
        return None


@contextmanager
def _ending(child: subprocess.Popen[bytes], stop_signal: int) -> Iterator[None]:
    """The child's group ends with the block, or with this process if that is killed."""
    watchdog = None
    try:
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(child.pid)],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield
    finally:
        end_group(child, stop_signal)
        if watchdog:
            watchdog.kill()
            watchdog.communicate()


def end_group(child: subprocess.Popen[bytes], stop_signal: int = signal.SIGTERM) -> None:
    """End a child that leads its own process group, and whatever it left running."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, stop_signal)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def end_strays(folder: str, variable: str, value: str) -> None:
    """End the processes in `folder` that inherited this variable and left their group. Only Linux lists them."""
    mark = os.fsencode(f"{variable}={value}")
    for pid in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with suppress(OSError):
            if f"{os.readlink(f'/proc/{pid}/cwd')}/".startswith(f"{folder}/"):
                with open(f"/proc/{pid}/environ", "rb") as file:
                    if mark in file.read().split(b"\0"):
                        os.kill(int(pid), signal.SIGKILL)


def read_tail(log: str, size: int) -> str:
    with open(log, "rb") as file:
        file.seek(max(os.path.getsize(log) - size, 0))
        return file.read().decode(errors="replace")
