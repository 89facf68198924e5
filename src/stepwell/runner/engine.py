"""DBOS, which makes jobs durable, and the database under it. No other module imports DBOS."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID, WorkflowSerializationFormat
from dbos import error as dbos_errors

from stepwell.model.errors import WrongUsage
from stepwell.runner.ledger import DatabaseLost

# DBOS replays a workflow only under the version that began it. A change to the order of steps needs a new one.
_VERSION = "1"
Superseded = dbos_errors.DBOSWorkflowConflictIDError  # another worker has recovered the workflow


class Engine:
    """Each branch has its own schema or file, so runs onto different branches do not meet."""

    def __init__(self, url: str | None, folder: str, branch: str, patience: float) -> None:
        self.schema = f"stepwell_{sha256(os.fsencode(branch)).hexdigest()[:12]}"
        self.patience = patience
        self.database = self._postgres(url) if url else self._sqlite(folder)

    def _sqlite(self, folder: str) -> sa.Engine:
        self.url = sa.URL.create("sqlite", database=f"{folder}/{self.schema}.db")
        database = sa.create_engine(self.url, connect_args={"timeout": 30}, max_overflow=-1)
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
        self.url = parsed.set(drivername="postgresql+psycopg")
        limits = {"connect_timeout": 10, "tcp_user_timeout": int(self.patience * 1000)}
        database = sa.create_engine(self.url, connect_args=limits, pool_pre_ping=True, max_overflow=-1)
        with _explained(), database.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(self.schema))))
            connection.execute(sa.schema.CreateSchema(self.schema, if_not_exists=True))
        return database.execution_options(schema_translate_map={None: self.schema})

    @contextmanager
    def running(self, worker: str, jobs: int, workflow: Callable[[str], None], log: str) -> Iterator[None]:
        """Each worker listens to a queue of its own, so each has its own `-j`."""

        def carry(job: str) -> None:
            workflow(job)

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
            "log_level": "WARNING",
            "sys_db_pool_size": jobs + 5,
            # A worker that froze inside a transaction must not keep others from its jobs.
            "sys_db_idle_transaction_timeout_sec": self.patience,
        }
        with _logging_to(log):
            try:
                with _explained():
                    DBOS(config=config)
                    portable = WorkflowSerializationFormat.PORTABLE
                    self.workflow = DBOS.workflow(name="job", serialization_type=portable)(carry)
                    DBOS.listen_queues([self.queue])
                    DBOS.launch()
                    DBOS.register_queue(self.queue, worker_concurrency=jobs)
                yield
            finally:
                DBOS.destroy(destroy_registry=True)

    def start(self, workflow_id: str, job: str, *, recover: bool) -> None:
        """Recovery moves a workflow to this worker's queue, and shuts out the execution that had it."""
        if recover and DBOS.get_workflow_status(workflow_id):
            DBOS.resume_workflows([workflow_id], queue_name=self.queue)
        else:
            with SetWorkflowID(workflow_id):
                DBOS.enqueue_workflow(self.queue, self.workflow, job)
        DBOS.wake_queue(self.queue)

    def wake(self) -> None:
        DBOS.wake_queue(self.queue)

    def close(self) -> None:
        self.database.dispose()


def step(name: str, function: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Run a function once and keep its result. After a crash, the step that was under way runs again."""
    return DBOS.run_step({"name": name}, function)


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
