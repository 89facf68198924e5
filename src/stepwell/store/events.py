"""The event log. Writers append a line to a spool, which needs no lock; `fold` moves the lines into SQLite."""

from __future__ import annotations

import os
import time

from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout
    from stepwell.store.project import Project

_SUMMARY_LIMIT = 300


def record(
    layout: Layout, actor: Actor, kind: str, summary: str, *, task: str | None = None, **details: object
) -> None:
    """Never pass file contents or a whole command line: they can hold secrets."""
    row = [time.time(), kind, task, actor.session, actor.owner, summary[:_SUMMARY_LIMIT], details]
    try:
        os.makedirs(layout.shared, exist_ok=True)
        with open(f"{layout.shared}/events.spool", "ab", buffering=0) as spool:
            spool.write(f"{fastjson.dumps(row)}\n".encode())
    except OSError:
        pass  # a full disk must not undo the work that is being logged


def fold(project: Project) -> None:
    spool = f"{project.layout.shared}/events.spool"
    with project.writing():
        try:
            os.replace(spool, f"{spool}.folding")
        except FileNotFoundError:
            return
        with open(f"{spool}.folding", "rb") as file:
            for line in file:
                try:
                    *columns, details = fastjson.loads(line.decode())
                except ValueError:
                    continue
                project.database.run(
                    "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *columns, fastjson.dumps(details)
                )
        os.unlink(f"{spool}.folding")
