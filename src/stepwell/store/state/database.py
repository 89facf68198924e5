"""The SQLite file that all worktrees of a clone share. It holds nothing that committed work depends on."""

from __future__ import annotations

import os

from stepwell.model.errors import Refused
from stepwell.system import clock, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any
else:
    import _sqlite3 as sqlite3  # `sqlite3` is this module plus date adapters, which import `datetime`

# Version n is reached by running every `schema/n-*.sql`. A released version's files never change.
VERSION = 1
_SCHEMA = os.path.join(os.path.dirname(__file__), "schema")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WAIT_SECONDS = 120
LOSS = "Claims, stages, approvals, evidence and the log were lost, but no committed work."


class Database:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = f"{folder}/stepwell.db"
        self.was_damaged = False  # found so by this process
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def rows(self, sql: str, *values: object) -> list[dict[str, Any]]:
        names, rows = self._execute(sql, values)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self._execute(sql, values)[1]
        return rows[0][0] if rows else None

    def run(self, sql: str, *values: object) -> None:
        self._execute(sql, values)

    def run_many(self, sql: str, rows: list[list[Any]]) -> None:
        self._execute(sql, rows)

    def put(self, table: str, **columns: object) -> None:
        marks = ", ".join("?" * len(columns))
        self.run(f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())

    @property
    def in_transaction(self) -> bool:
        return bool(self._connection and self._connection.in_transaction)

    def damaged_copies(self) -> list[str]:
        paths = (f"{self.folder}/{name}" for name in files.names_in(self.folder))
        return [path for path in paths if path.startswith(f"{self.path}.damaged-")]

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _execute(
        self, sql: str, values: tuple[Any, ...] | list[Any], retry: bool = True
    ) -> tuple[list[str], list[Any]]:
        """`values` is one row as a tuple, or a list of rows."""
        midway = self.in_transaction
        try:
            connection = self._connect()
            cursor = (
                connection.executemany(sql, values) if isinstance(values, list) else connection.execute(sql, values)
            )
            return [column[0] for column in cursor.description or ()], cursor.fetchall()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                self._set_aside()
                if retry and not midway:
                    return self._execute(sql, values, retry=False)
                raise Refused("database", "The database was damaged, and has been set aside.", "Try again.") from error
            if not isinstance(error, sqlite3.OperationalError):
                raise
            hint = "Check the disk's free space and that this folder may be written, then try again."
            raise Refused("database", f"{self.path}: {error}.", hint) from error

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            os.makedirs(self.folder, exist_ok=True)
            connection = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
            self._inode = os.stat(self.path).st_ino
            try:
                if connection.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                    with files.Lock(f"{self.folder}/schema.lock"):
                        self._migrate(connection)
                connection.execute("PRAGMA synchronous = NORMAL")
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        found = connection.execute("PRAGMA user_version").fetchone()[0]
        if found > VERSION:
            message = f"{self.path} was written by a newer Stepwell."
            raise Refused("newer-format", message, "Install a newer Stepwell. Until then it writes nothing here.")
        if 0 < found < VERSION:
            backup = sqlite3.connect(f"{self.path}.version-{found}")
            connection.backup(backup)
            backup.close()
        connection.execute("PRAGMA journal_mode = WAL")
        for version in range(found + 1, VERSION + 1):
            names = [name for name in files.names_in(_SCHEMA) if name.startswith(f"{version}-")]
            script = "".join(files.read_text(f"{_SCHEMA}/{name}") for name in names)
            connection.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {version}; COMMIT;")

    def _set_aside(self) -> None:
        self.close()
        self.was_damaged = True
        with files.Lock(f"{self.folder}/schema.lock"):
            # Another process may have met the damage first, and made a new file already.
            if os.path.exists(self.path) and os.stat(self.path).st_ino == self._inode:
                files.remove(f"{self.path}-wal")
                files.remove(f"{self.path}-shm")
                os.replace(self.path, f"{self.path}.damaged-{clock.name_stamp()}")
