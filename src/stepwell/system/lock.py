"""A lock between processes."""

from __future__ import annotations

import os


class Lock:
    """Waits for an exclusive lock, which the system frees if the process dies."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> None:
        import fcntl

        if not os.path.isdir(folder := os.path.dirname(self.path)):
            os.makedirs(folder, exist_ok=True)
        self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX)
        except BaseException:
            os.close(self.descriptor)
            raise

    def __exit__(self, *_error: object) -> None:
        os.close(self.descriptor)
