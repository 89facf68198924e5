"""The event log. Writers append a line to a spool, which needs no lock; `fold` moves the lines into SQLite.

An event's id is made by its writer, so a line that is folded twice is stored once. That is all that races and kills
need: whoever is in doubt writes or folds again.
"""

from __future__ import annotations

import os
import time

from stepwell.model.record import Record
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from stepwell.model.actor import Actor
    from stepwell.model.errors import Refused
    from stepwell.store.layout import Layout
    from stepwell.store.project import Project
    from stepwell.store.state.database import Database

IMPORTED_EVENT = "imported"  # the kind of another tool's events
SPOOL = "events.spool"
SPOOL_BYTES = 512 * 1024  # past it, the next tool action folds the spool
KEPT_PER_KIND = 100_000  # so that tool actions never crowd out claims and approvals
_SUMMARY_LIMIT = 500
_DETAILS_LIMIT = 2000


class LoggedEvent(Record):
    id: int  # nanoseconds since 1970, with the last three digits taken from the writer's process id
    kind: str
    task: str | None
    session: str | None
    owner: str | None
    summary: str
    details: dict[str, Any]

    @property
    def at(self) -> float:
        return self.id / 1e9


def record(
    layout: Layout, actor: Actor, kind: str, summary: str, *, task: str | None = None, **details: object
) -> None:
    """Never pass file contents or a whole command line: they can hold secrets."""
    event_id = time.time_ns() // 1000 * 1000 + os.getpid() % 1000
    row = [event_id, kind, task, actor.session, actor.owner, summary[:_SUMMARY_LIMIT], _bounded(details)]
    try:
        # The line end comes first, so that a line that a full disk cut short spoils no other.
        size = _append(layout, f"\n{fastjson.dumps(row)}".encode())
    except OSError:
        return  # a full disk must not undo the work that is being logged
    if size > SPOOL_BYTES and kind == "tool":
        from stepwell.model.errors import Refused
        from stepwell.store.state.database import Database

        database = Database(layout.shared)
        try:
            _fold(database)
        except (Refused, OSError):
            pass  # the spool keeps the events, and `stepwell log` names the fault
        finally:
            database.close()


def record_refusal(layout: Layout, actor: Actor, refusal: Refused, *, command: str) -> None:
    """Only the first line: those after it quote a check's or git's output."""
    from stepwell.store.state.hook_state import read_guard

    guard = read_guard(layout)
    task = str(refusal.details["task"]) if "task" in refusal.details else guard.task if guard else None
    summary = refusal.message.partition("\n")[0]
    record(layout, actor, "refusal", summary, task=task, command=command, code=refusal.code)


def fold(project: Project) -> None:
    _fold(project.database)


def _fold(database: Database) -> None:
    from stepwell.store.state.database import Transaction

    folder = database.folder
    if not _spools(folder):
        return
    # An outer transaction could still be rolled back, so inside one the files stay for a later fold.
    is_final = not database.in_transaction
    with Transaction(database):
        if is_final and os.path.exists(f"{folder}/{SPOOL}"):
            os.rename(f"{folder}/{SPOOL}", f"{folder}/{SPOOL}.{os.urandom(6).hex()}")
        names = _spools(folder)
        rows = [row for name in names for row in _rows(f"{folder}/{name}")]
        database.run_many("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        for kind in {row[1] for row in rows}:
            newest_dropped = "SELECT id FROM events WHERE kind = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
            database.run(f"DELETE FROM events WHERE kind = ? AND id <= ({newest_dropped})", kind, kind, KEPT_PER_KIND)
    from stepwell.system.files import remove

    for name in names:
        if is_final and name != SPOOL:
            remove(f"{folder}/{name}")


def query(
    project: Project,
    *,
    task: str | None = None,
    session: str | None = None,
    kind: str | Sequence[str] | None = None,
    other_than: Sequence[str] = (),
    since: float | None = None,
    limit: int | None = None,
) -> list[LoggedEvent]:
    """The newest `limit` events that match, oldest first. `kind` is one kind or several; `other_than` are kinds."""
    fold(project)
    kinds = [kind] if isinstance(kind, str) else list(kind or ())
    filters = {"task = ?": task, "session = ?": session, "id >= ?": since and int(since * 1e9)}
    given = {condition: value for condition, value in filters.items() if value is not None}
    conditions = [*given, f"kind IN ({', '.join('?' * len(kinds))})" if kinds else "1"]
    conditions += ["kind != ?"] * len(other_than)
    rows = project.database.rows(
        f"SELECT * FROM events WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?",
        *given.values(),
        *kinds,
        *other_than,
        -1 if limit is None else limit,
    )
    return [LoggedEvent(**{**row, "details": fastjson.loads(row["details"])}) for row in reversed(rows)]


def known(project: Project, column: str) -> list[str]:
    """Every `kind`, `task` or `session` that the log holds."""
    fold(project)
    rows = project.database.rows(f"SELECT DISTINCT {column} FROM events WHERE {column} IS NOT NULL")
    return [row[column] for row in rows]


def _bounded(details: dict[str, object]) -> str:
    text = fastjson.dumps(details)
    if len(text) <= _DETAILS_LIMIT:
        return text
    share = _DETAILS_LIMIT // len(details)
    return fastjson.dumps({key: value for key, value in details.items() if len(fastjson.dumps(value)) <= share})


def _append(layout: Layout, line: bytes) -> int:
    """The spool's size afterwards."""
    path = f"{layout.shared}/{SPOOL}"
    if not os.path.isdir(layout.shared):
        os.makedirs(layout.shared, exist_ok=True)
    while True:
        with open(path, "ab", buffering=0) as spool:
            spool.write(line)
            written = os.fstat(spool.fileno())
            # Had a fold taken the file away meanwhile, it might have read it before the line was there.
            try:
                if os.path.samestat(written, os.stat(path)):
                    return written.st_size
            except FileNotFoundError:
                pass


def _spools(folder: str) -> list[str]:
    from stepwell.system.files import names_in

    return [name for name in names_in(folder) if name.startswith(SPOOL)]


def _rows(path: str) -> list[list[Any]]:
    try:
        with open(path, "rb") as file:
            lines = file.read().split(b"\n")
    except FileNotFoundError:
        return []  # the fold before this one has just removed it
    rows = []
    for line in filter(None, lines):
        try:
            row = fastjson.loads(line.decode())
        except ValueError:
            continue
        if isinstance(row, list) and len(row) == len(LoggedEvent.field_names) and isinstance(row[0], int):
            # SQLite refuses the lone surrogates that stand for bytes in a file's name.
            rows.append([each.encode(errors="replace").decode() if isinstance(each, str) else each for each in row])
    return rows
