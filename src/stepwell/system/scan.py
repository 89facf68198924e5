"""A signature for each file of a folder, which changes whenever the file does."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def markdown_names(folder: str) -> list[str]:
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return [name for name in names if name.endswith((".md", ".MD", ".Md", ".mD")) and name[0] != "."]


def signatures(folder: str, names: list[str]) -> list[int | None]:
    """None for a file that cannot be looked at."""
    if not names:
        return []
    stat, descriptor = os.stat, os.open(folder, os.O_RDONLY)
    found: list[int | None] = []
    try:
        for name in names:
            try:
                file = stat(name, dir_fd=descriptor)
                found.append(hash((file.st_ctime_ns, file.st_mtime_ns, file.st_size, file.st_ino)))
            except OSError:
                found.append(None)
    finally:
        os.close(descriptor)
    return found


def digest(names: str, found: list[int | None]) -> bytes:
    """It holds only in this process and its forks. `names` are joined by NUL."""
    return b"%d" % hash((names, *found))


def digest_meanwhile(folder: str) -> Callable[[], bytes]:
    """Scan in a fork, since Python's threads take turns. The function that is returned waits for the digest.

    That is empty if the scan failed. Call this only in a process that has no other thread yet.
    """
    answer, child_end = os.pipe()
    try:
        pid = os.fork()
    except OSError:
        return lambda: b""
    if pid == 0:
        try:
            names = markdown_names(folder)
            os.write(child_end, digest("\0".join(names), signatures(folder, names)))
        finally:
            os._exit(0)
    os.close(child_end)

    def finish() -> bytes:
        with open(answer, "rb", buffering=0) as pipe:
            found = pipe.read(64)
        os.waitpid(pid, 0)
        return found

    return finish
