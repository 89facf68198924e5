"""Short child processes whose output is wanted. `subprocess` would cost session start a third of its budget."""

from __future__ import annotations

import _thread
import os
import select

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")
    Other = TypeVar("Other")

_SIGTERM = 15
_SIGPIPE = 13  # Python ignores it, and a child would inherit that


def begin(argv: list[str], environment: dict[str, str], feed: bytes = b"") -> Callable[[], tuple[int, bytes, bytes]]:
    """Start a child. Call the function that is returned once, for the exit code, stdout and stderr.

    That returns when the child ends, even if a grandchild keeps a pipe open.
    """
    (child_in, stdin), (stdout, child_out), (stderr, child_err) = os.pipe(), os.pipe(), os.pipe()
    child_ends = (child_in, child_out, child_err)
    try:
        wiring = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(child_ends)]
        pid = os.posix_spawnp(argv[0], argv, environment, file_actions=wiring, setsigdef=[_SIGPIPE])
    except BaseException:
        for end in (stdin, stdout, stderr):
            os.close(end)
        raise
    finally:
        for end in child_ends:
            os.close(end)
    return lambda: _finish(pid, stdin, stdout, stderr, feed)


def _finish(pid: int, stdin: int, stdout: int, stderr: int, feed: bytes) -> tuple[int, bytes, bytes]:
    output: dict[int, list[bytes]] = {stdout: [], stderr: []}
    reading, writing = [stdout, stderr], [stdin]
    ended, status = 0, 0
    try:
        os.set_blocking(stdin, False)
        unsent = memoryview(feed)
        while reading:
            readable, writable, _ = select.select(reading, writing, [], 0 if ended else 0.2)
            if writable:
                try:
                    unsent = unsent[os.write(stdin, unsent[:65536]) :]
                except BrokenPipeError:
                    unsent = unsent[:0]
                if not unsent:
                    os.close(writing.pop())
            for end in readable:
                if chunk := os.read(end, 1 << 20):
                    output[end].append(chunk)
                else:
                    reading.remove(end)
            if not (readable or writable):
                if ended:
                    break
                ended, status = os.waitpid(pid, os.WNOHANG)
    except BaseException:
        if not ended:
            os.kill(pid, _SIGTERM)  # the caller is about to remove whatever scratch files it gave the child
        raise
    finally:
        for end in (stdout, stderr, *writing):
            os.close(end)
        if not ended:
            status = os.waitpid(pid, 0)[1]
    return os.waitstatus_to_exitcode(status), b"".join(output[stdout]), b"".join(output[stderr])


def capture_to_the_end(argv: list[str], environment: dict[str, str], feed: bytes = b"") -> tuple[int, bytes, bytes]:
    """The same result, of a child that gets all its input and finishes whatever signal reaches this process's group."""
    import subprocess
    from tempfile import TemporaryFile

    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(feed)
        stdin.seek(0)
        child = subprocess.Popen(
            argv,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            restore_signals=False,
        )
        try:
            child.wait()
        finally:
            child.wait()
        stdout.seek(0)
        stderr.seek(0)
        return child.returncode, stdout.read(), stderr.read()


def meanwhile(work: Callable[[], Result]) -> Callable[[], Result]:
    """Begin work that mostly waits for a child. The function that is returned waits for its result, or its error."""
    results: list[Result] = []
    errors: list[Exception] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)
        finally:
            running.release()

    def finish() -> Result:
        with running:
            if errors:
                raise errors[0]
            return results[0]

    running.acquire()
    _thread.start_new_thread(run, ())
    return finish


def both(first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """Side by side, and `second` on another thread. Neither is still at work when this returns or raises."""
    other = meanwhile(second)
    try:
        result = first()
    except Exception:
        try:
            other()
        except Exception:
            pass  # the first error is the one to report
        raise
    return result, other()
