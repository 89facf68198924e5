"""The SQLite file that all worktrees of a clone share. It holds nothing that committed work depends on."""

from __future__ import annotations

import os
import sqlite3

from stepwell.model.errors import Refused
from stepwell.system import clock, files
from stepwell.system.lock import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self

# Version n is reached by running every `schema/n-*.sql`. A released version's files never change.
VERSION = 2
_SCHEMA = os.path.join(os.path.dirname(__file__), "schema")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WAIT_SECONDS = 120
_GUARD_TABLES = {"claims", "flows", "gates"}  # what the hooks look up is worked out from these
LOSS = "Claims, stages, approvals, check results and the log were lost, but no committed work."


class Database:
    def __init__(self, folder: str, guard_write: Callable[[], Transaction] | None = None) -> None:
        """Every change to a claim, flow or gate is made inside `guard_write()`."""
        self.folder = folder
        self._guard_write = guard_write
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
        self._change(sql, values)

    def run_many(self, sql: str, rows: list[list[Any]]) -> None:
        self._change(sql, rows)

    def put(self, table: str, **columns: object) -> None:
        marks = ", ".join("?" * len(columns))
        self.run(f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())

    @property
    def in_transaction(self) -> bool:
        return bool(self._connection and self._connection.in_transaction)

    def open(self) -> list[str]:
        """Open it now, which migrates it. Returns the backups that this made."""
        before = files.names_in(self.folder)
        self.value("PRAGMA user_version")
        new = (name for name in files.names_in(self.folder) if name not in before)
        return [f"{self.folder}/{name}" for name in new if ".version-" in name]

    def damaged_copies(self) -> list[str]:
        paths = (f"{self.folder}/{name}" for name in files.names_in(self.folder))
        return [path for path in paths if path.startswith(f"{self.path}.damaged-")]

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _change(self, sql: str, values: tuple[Any, ...] | list[Any]) -> None:
        if self._guard_write and _GUARD_TABLES.intersection(sql.split()):
            with self._guard_write():
                self._execute(sql, values)
        else:
            self._execute(sql, values)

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
                    with Lock(f"{self.folder}/schema.lock"):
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
        with Lock(f"{self.folder}/schema.lock"):
            # Another process may have met the damage first, and made a new file already.
            if os.path.exists(self.path) and os.stat(self.path).st_ino == self._inode:
                files.remove(f"{self.path}-wal")
                files.remove(f"{self.path}-shm")
                os.replace(self.path, f"{self.path}.damaged-{clock.name_stamp()}")


class Transaction:
    """Writers wait for each other. It may be nested; only the outermost commits."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.outermost = not database.in_transaction
        # SQLite's own waiting polls, and can starve a writer; this lock queues them.
        self._lock = Lock(f"{database.folder}/write.lock")

    def __enter__(self) -> Self:
        if self.outermost:
            self._lock.__enter__()
            try:
                self.begin()
            except BaseException:
                self._lock.__exit__()
                raise
        return self

    def __exit__(self, failure: type[BaseException] | None, *_error: object) -> None:
        if not self.outermost:
            return
        try:
            if not failure:
                self.commit()
        finally:
            try:
                self.roll_back()
            finally:
                self._lock.__exit__()

    def begin(self) -> None:
        self.database.run("BEGIN IMMEDIATE")

    def commit(self) -> None:
        if self.database.in_transaction:
            self.database.run("COMMIT")

    def roll_back(self) -> None:
        if self.database.in_transaction:
            self.database.run("ROLLBACK")
