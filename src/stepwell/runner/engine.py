"""DBOS, which makes jobs durable, and the database under it. No other module imports DBOS."""

from __future__ import annotations

import json
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID, WorkflowSerializationFormat
from dbos import error as dbos_errors

from stepwell.model.errors import Refused, WrongUsage
from stepwell.runner.ledger import DatabaseLost
from stepwell.store.state import run_databases

# DBOS replays a workflow only under the version that began it. A change that old attempts do not fit needs a new one.
_VERSION = "2"
_STEP = "step"  # one name for all, since each step's result says which comes next
_OVER = ("SUCCESS", "ERROR")
_OTHER_TABLES = re.compile(r"no such (?:column|table)|has no column|duplicate column|already exists|does not exist")
Json = dict[str, Any]
_POOL: Json = {"isolation_level": "AUTOCOMMIT", "max_overflow": -1}  # as the ledger needs
Superseded = dbos_errors.DBOSWorkflowConflictIDError  # another worker has recovered the workflow


class Unreadable(Refused):
    """The engine's tables are those of a version that it cannot go on from."""


class Engine:
    """Each branch has its own schema or file, so runs onto different branches do not meet."""

    def __init__(self, url: str | None, folder: str, branch: str, patience: float) -> None:
        self.schema = f"stepwell_{sha256(os.fsencode(branch)).hexdigest()[:12]}"
        self.patience = patience
        self.file = None if url else f"{folder}/{self.schema}.db"
        self.set_aside = self.file and run_databases.is_damaged(self.file) and run_databases.set_aside(self.file)
        self.database = self._postgres(url) if url else self._sqlite()

    def _sqlite(self) -> sa.Engine:
        self.url = sa.URL.create("sqlite", database=self.file)
        database = sa.create_engine(self.url, connect_args={"timeout": 30}, **_POOL)
        # With WAL, this loses nothing when a process is killed. After a power cut, the last steps are taken again.
        sa.event.listen(database, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
        with _explained(), database.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        return database

    def _postgres(self, url: str) -> sa.Engine:
        try:
            parsed = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            parsed = None
        # An unescaped `@` or `/` in the password would put the rest of it where error messages quote.
        stray = parsed and "@" in f"{parsed.host}{parsed.database}"
        if not parsed or stray or parsed.get_backend_name() not in ("postgres", "postgresql") or not parsed.database:
            hint = "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters %-escaped."
            raise WrongUsage("`--database` is not the URL of a PostgreSQL database.", hint)
        self.url = parsed.set(drivername="postgresql+psycopg").update_query_dict({"client_encoding": "utf8"})
        limits = {"connect_timeout": 10, "tcp_user_timeout": int(self.patience * 1000)}
        database = sa.create_engine(self.url, connect_args=limits, pool_pre_ping=True, **_POOL)
        with _explained(), database.execution_options(isolation_level="READ COMMITTED").begin() as connection:
            if connection.exec_driver_sql("SHOW server_encoding").scalar() == "SQL_ASCII":
                message = f"Database {parsed.database} has the encoding SQL_ASCII, so it cannot be trusted with text."
                hint = "Make one with `createdb --encoding=UTF8 --template=template0 NAME`, and give the run that."
                raise Refused("database", message, hint)
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(self.schema))))
            connection.execute(sa.schema.CreateSchema(self.schema, if_not_exists=True))
        return database.execution_options(schema_translate_map={None: self.schema})

    @contextmanager
    def running(self, worker: str, jobs: int, workflow: Callable[[Json], None], log: str) -> Iterator[None]:
        """Each worker listens to a queue of its own, through which it takes over the workflows of others."""

        def carry(first: str) -> None:
            workflow(json.loads(first))

        self.queue = f"jobs-{worker}"
        config: DBOSConfig = {
            "name": "stepwell",
            "system_database_url": self.url.render_as_string(hide_password=False),
            "dbos_system_schema": self.schema,
            "application_version": _VERSION,
            "executor_id": worker,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "use_listen_notify": False,
            "notification_listener_polling_interval_sec": 0.05,  # nothing is sent, but shutting down waits one out
            "log_level": "WARNING",
            "sys_db_pool_size": jobs + 5,
            # A worker that froze inside a transaction must not keep others from its jobs.
            "sys_db_idle_transaction_timeout_sec": self.patience,
        }
        with _logging_to(log):
            try:
                with _explained(), self._readable():
                    DBOS(config=config)
                    portable = WorkflowSerializationFormat.PORTABLE
                    self.workflow = DBOS.workflow(name="job", serialization_type=portable)(carry)
                    DBOS.listen_queues([self.queue])
                    DBOS.launch()
                    DBOS.register_queue(self.queue, worker_concurrency=jobs)
                yield
            finally:
                DBOS.destroy(destroy_registry=True)

    def start(self, name: str, first: Json) -> None:
        """At once: the loop admits only what fits, and DBOS takes a second to notice a new queue."""
        with _explained(), self._readable(), SetWorkflowID(name):
            DBOS.start_workflow(self.workflow, json.dumps(first))

    def recover(self, name: str, first: Callable[[tuple[str, Any] | None], Json]) -> None:
        """Move a workflow to this worker's queue, which shuts out the execution that had it.

        One that this version cannot replay is followed by a new one. That begins with what `first` makes of the name
        and the result of the last step, or of None if no step was recorded.
        """
        with _explained(), self._readable():
            while (status := DBOS.get_workflow_status(name)) and DBOS.get_workflow_status(f"{name}+"):
                name += "+"
            if status is None:
                return self.start(name, first(None))
            steps = DBOS.list_workflow_steps(name)
            is_ours = status.app_version == _VERSION and status.status not in _OVER
            if is_ours and all(each["function_name"] == _STEP and not each["error"] for each in steps):
                DBOS.resume_workflows([name], queue_name=self.queue)
                return self.wake()
            DBOS.cancel_workflow(name)
        last = next(((each["function_name"], each["output"]) for each in reversed(steps) if not each["error"]), None)
        return self.start(f"{name}+", first(last))

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            if not _OTHER_TABLES.search(cause := str(error.orig).partition("\n")[0]):
                raise
            hint = f"With no worker running, `DROP SCHEMA {self.schema} CASCADE` starts its unfinished tasks afresh."
            raise Unreadable("database", f"This version cannot use the run's database: {cause}.", hint) from None

    def wake(self) -> None:
        DBOS.wake_queue(self.queue)

    def close(self) -> None:
        self.database.dispose()


def step(function: Callable[[], Json]) -> Json:
    """Run a function once and keep its result. After a crash, the step that was under way runs again."""
    return DBOS.run_step({"name": _STEP}, function)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        raise DatabaseLost(error.orig) from None


@contextmanager
def _logging_to(log: str) -> Iterator[None]:
    """DBOS writes to the terminal unless its logger has a handler already."""
    logger, handler = logging.getLogger("dbos"), logging.FileHandler(log, "w", encoding="utf-8")
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
