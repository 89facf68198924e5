"""A signature for each file of a folder, which changes whenever the file does."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SECOND = 1_000_000_000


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


def has_settled(path: str, now: int) -> bool:
    """A very new file could change again without its timestamp moving, so its signature must not be kept."""
    try:
        changed = os.stat(path).st_ctime_ns
    except OSError:
        return False
    return now - changed > (_SECOND // 20 if changed % _SECOND else 2 * _SECOND)  # some disks count whole seconds


def settled_signature(path: str) -> int | None:
    """None unless the next change is sure to change it. A folder changes when a name in it is added or replaced."""
    now, (folder, name) = time.time_ns(), os.path.split(path)
    signature = signatures(folder, [name])[0] if os.path.isdir(folder) else None
    return signature if has_settled(path, now) else None


def content_signature(path: str) -> object:
    """Of what git would store for this path. It holds only in this process, and matches nothing for a folder."""
    try:
        if os.path.islink(path):
            return os.readlink(path)
        if not os.path.isfile(path):
            return object() if os.path.exists(path) else None
        with open(path, "rb", buffering=0) as file:
            return os.fstat(file.fileno()).st_mode, *map(hash, iter(lambda: file.read(1 << 20), b""))
    except OSError:
        return object()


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
