"""Long child processes: each has a time limit, a log file and a process group that ends with it."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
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
        ended = _end_of(child)
        while (left := timeout - (time.monotonic() - started)) > 0:
            if ended.wait(min(left, 1)):
                return child.returncode
            tick(time.monotonic() - started)
        return None


def _end_of(child: subprocess.Popen[bytes]) -> threading.Event:
    """With a time limit, `Popen.wait` polls, and hears of the end up to 50 ms late."""
    ended = threading.Event()

    def wait() -> None:
        child.wait()
        ended.set()

    threading.Thread(target=wait, daemon=True).start()
    return ended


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
    """End the processes in `folder` that inherited this variable and left their group."""
    find = _strays_in_proc if os.path.isdir("/proc/self") else _strays_by_ps
    for pid in find(f"{folder}/", os.fsencode(f"{variable}={value}")):
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _strays_in_proc(folder: str, mark: bytes) -> Iterator[int]:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if f"{os.readlink(f'/proc/{pid}/cwd')}/".startswith(folder):
                with open(f"/proc/{pid}/environ", "rb") as file:
                    if mark in file.read().split(b"\0"):
                        yield int(pid)


def _strays_by_ps(folder: str, mark: bytes) -> Iterator[int]:
    """For macOS, which has no /proc. There `ps e` adds each process's environment, and lsof knows its folder."""

    def lines_of(*argv: str) -> list[bytes]:
        try:
            return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=20).stdout.splitlines()
        except (OSError, subprocess.TimeoutExpired):
            return []

    rows = lines_of("ps", "axeww", "-o", "pid=", "-o", "command=")
    marked = [row.split()[0].decode() for row in rows if b" %s " % mark in row + b" "]
    for line in lines_of("lsof", "-nP", "-a", "-d", "cwd", "-Fpn", "-p", ",".join(marked)) if marked else ():
        if line.startswith(b"p"):
            pid = int(line[1:])
        elif (line + b"/").startswith(b"n" + os.fsencode(folder)):
            yield pid


def read_tail(log: str, size: int) -> str:
    with open(log, "rb") as file:
        file.seek(max(os.path.getsize(log) - size, 0))
        return file.read().decode(errors="replace")
