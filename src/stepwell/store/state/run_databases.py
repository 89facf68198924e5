"""The SQLite files in which runs keep their progress, one for each branch."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing

from stepwell.store.layout import Layout
from stepwell.store.state import paths
from stepwell.system import clock, files

LOSS = "What has landed or was parked is safe. Unfinished tasks start afresh, and the run's limits count from zero."
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def damaged(layout: Layout) -> list[str]:
    folder = paths.run_folder(layout)
    return [
        f"{folder}/{name}" for name in files.names_in(folder) if name.endswith(".db") and is_damaged(f"{folder}/{name}")
    ]


def is_damaged(path: str) -> bool:
    if not os.path.exists(path):
        return False
    try:
        with closing(sqlite3.connect(path)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


def set_aside(path: str) -> str:
    """Returns the new name."""
    kept = f"{path}.set-aside-{clock.name_stamp()}"
    for suffix in ("-wal", "-shm", ""):
        if os.path.exists(path + suffix):
            os.replace(path + suffix, kept + suffix)
    return kept
