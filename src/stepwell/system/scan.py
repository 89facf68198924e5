"""A signature for each file of a folder, which changes whenever the file does."""

from __future__ import annotations

import marshal
import os
import time

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SECOND = 1_000_000_000
_LARGE_FOLDER_BYTES = 20_000  # a folder's own size grows with its entries: this is some 500, where a fork starts to pay
_begun: dict[str, Callable[[], Listing | None]] = {}


class Listing(Record):
    names: str  # joined by NUL
    signatures: list[int | None]
    began: int  # when, in nanoseconds


def look_at(folder: str, names: list[str]) -> Listing:
    return Listing(began=time.time_ns(), names="\0".join(names), signatures=signatures(folder, names))


def markdown_files(folder: str) -> Listing:
    """What `look_ahead` has found, or else a new look."""
    return _begun.pop(folder, lambda: None)() or look_at(folder, _markdown_names(folder))


def look_ahead(folder: str) -> None:
    """Begin the next `markdown_files` of a large folder now. It is done in a fork, since Python's threads take turns.

    Call this only in a process that has no other thread yet.
    """
    if not os.path.isdir(folder) or os.path.getsize(folder) < _LARGE_FOLDER_BYTES:
        return
    before = settled_signature(folder)
    if before is None:
        return
    answer, child_end = os.pipe()
    try:
        pid = os.fork()
    except OSError:
        return
    if pid == 0:
        try:
            os.close(answer)
            with open(child_end, "wb") as pipe:
                pipe.write(marshal.dumps((vars(look_at(folder, _markdown_names(folder))), time.time_ns())))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(child_end)

    def finish() -> Listing | None:
        with open(answer, "rb", buffering=0) as pipe:
            packed = pipe.read()
        if os.waitpid(pid, 0)[1]:
            return None
        found, ended = marshal.loads(packed)
        return Listing(**found) if is_recent(ended) and settled_signature(folder) == before else None

    _begun[folder] = finish


def is_recent(ended: int) -> bool:
    """Whether a look that ended then can stand for one now. After a wait, a file may have been edited in place."""
    return 0 <= time.time_ns() - ended < _SECOND // 4


def _markdown_names(folder: str) -> list[str]:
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
    return now - changed > (_SECOND // 50 if changed % _SECOND else 2 * _SECOND)  # some disks count whole seconds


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
