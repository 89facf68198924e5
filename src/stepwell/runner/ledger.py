"""What the workers of a run share besides git: who holds which job, who is alive, and what has been spent.

Every statement commits by itself, so a worker that freezes holds no lock.
"""

from __future__ import annotations

import secrets
import time
from contextlib import suppress
from typing import Any, Literal

import sqlalchemy as sa

from stepwell.model.errors import Refused
from stepwell.model.record import Record

State = Literal["open", "landed", "parked", "skipped"]

_TABLES = sa.MetaData()
_RUNS = sa.Table(
    "runs",
    _TABLES,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("place", sa.Text, nullable=False),
    sa.Column("base", sa.Text, nullable=False),
    sa.Column("max_tasks", sa.Integer, nullable=False),
    sa.Column("max_cost", sa.Float, nullable=False),
    sa.Column("lander", sa.Text),
    sa.Column("finished", sa.Boolean, nullable=False, default=False),
)
_WORKERS = sa.Table(
    "workers",
    _TABLES,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("alive_until", sa.Float, nullable=False),
)
_JOBS = sa.Table(
    "jobs",
    _TABLES,
    sa.Column("run", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("ticket", sa.Integer),
    sa.Column("ref", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("worker", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("cost", sa.Float, nullable=False),
    sa.Column("reserved", sa.Float, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("branch", sa.Text),
    sa.Column("started_at", sa.Float, nullable=False),
    sa.Column("ended_at", sa.Float),
    # Columns that the first release lacks have a default, so that they can be added to its tables.
    sa.Column("round", sa.Integer, nullable=False, server_default="0"),
    sa.Column("attempt", sa.Text, nullable=False, server_default=""),
    sa.Column("action", sa.Text, nullable=False, server_default=""),
    sa.Column("result", sa.Text, nullable=False, server_default=""),  # a RunResult as JSON, for every worker's clone
    sa.UniqueConstraint("run", "ticket"),
)
# The database's clock, so that the workers' own need not agree.
_NOW = sa.extract("epoch", sa.func.now())
_ALIVE = sa.select(_WORKERS.c.id).where(_WORKERS.c.alive_until >= _NOW)
_PHASE_PREFIX = "phase:"  # no task's id has a colon


class Run(Record):
    number: int
    token: str
    place: str  # where results land: on the remote, or in one clone
    base: str  # a commit that tells one project from another
    max_tasks: int
    max_cost: float
    lander: str | None = None  # the worker whose turn it is to land
    finished: bool = False


class Job(Record):
    """A task to carry out, or a phase to close."""

    id: str
    ref: str
    title: str
    ticket: int | None = None  # its number among the tasks that count towards the limit
    worker: str = ""
    state: State = "open"
    round: int = 0  # how often it had ended, and a person offered it again before the run was over
    stage: str = "queued"
    attempt: str = ""
    action: str = ""  # the last thing that its agent did, or the check that is running
    cost: float = 0
    reserved: float = 0  # what its running agent may still spend
    reason: str = ""
    branch: str | None = None
    started_at: float = 0
    ended_at: float | None = None

    @property
    def phase(self) -> str | None:
        return phase_of_job(self.id)


_JOB = sa.select(*(_JOBS.c[name] for name in Job.field_names))
# The frequent statements are built once, since that costs more than running them.
_IN_RUN = _JOBS.c.run == sa.bindparam("of_run")
_IS_HELD = (_JOBS.c.id == sa.bindparam("job"), _JOBS.c.state == "open", _JOBS.c.worker == sa.bindparam("holder"))
_ALL_JOBS = _JOB.where(_IN_RUN).order_by(_JOBS.c.started_at)
_HELD_JOB = sa.select(_JOBS.c.id).where(_IN_RUN, *_IS_HELD)
_UPDATE_HELD_JOB = _JOBS.update().where(_IN_RUN, *_IS_HELD)


def job_of_phase(number: str) -> str:
    return f"{_PHASE_PREFIX}{number}"


def phase_of_job(job: str) -> str | None:
    return job.removeprefix(_PHASE_PREFIX) if job.startswith(_PHASE_PREFIX) else None


class DatabaseLost(Refused):
    def __init__(self, cause: object) -> None:
        message = f"The run's database failed: {' '.join(str(cause).split())}"
        super().__init__("database", message, "Fix the cause. The same command then carries on.")


class Ledger:
    def __init__(self, engine: sa.Engine, worker: str, patience: float) -> None:
        self.engine = engine
        self.worker = worker
        self.patience = patience  # seconds of silence after which a worker counts as dead
        self.number = 0

    def create_tables(self) -> None:
        # A worker that starts at the same moment may win the race for any of them.
        for _ in _TABLES.tables:
            with suppress(sa.exc.DBAPIError):
                _TABLES.create_all(self.engine)
        _TABLES.create_all(self.engine)
        self._add_columns()

    def _add_columns(self) -> None:
        schema = self.engine.get_execution_options().get("schema_translate_map", {}).get(None)

        def missing() -> list[sa.Column[Any]]:
            present = {column["name"] for column in sa.inspect(self.engine).get_columns(_JOBS.name, schema)}
            return [column for column in _JOBS.columns if column.name not in present]

        for column in missing():
            table, definition = ".".join(filter(None, (schema, _JOBS.name))), sa.schema.CreateColumn(column)
            try:
                with self.engine.connect() as connection:
                    connection.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN {definition.compile(self.engine)}")
            except sa.exc.DBAPIError as error:
                if any(each is column for each in missing()):
                    raise DatabaseLost(error.orig) from None

    def join(self, wanted: dict[str, Any]) -> Run:
        """The run that is unfinished, or else a new one with these values."""
        while True:
            newest = self._rows(sa.select(_RUNS).order_by(_RUNS.c.number.desc()).limit(1))
            if newest and not newest[0]["finished"]:
                self.number = newest[0]["number"]
                return Run(**newest[0])
            number = newest[0]["number"] + 1 if newest else 1
            self._change(_RUNS.insert().values(number=number, token=secrets.token_hex(4), **wanted))

    def run(self) -> Run:
        return Run(**self._rows(sa.select(_RUNS).where(_RUNS.c.number == self.number))[0])

    def update_run(self, **values: object) -> None:
        if values:
            self._change(self._this_run().values(**values))

    def beat(self) -> None:
        until = _NOW + self.patience
        if not self._change(_WORKERS.update().where(_WORKERS.c.id == self.worker).values(alive_until=until)):
            self._change(_WORKERS.insert().values(id=self.worker, alive_until=until))

    def retire(self, worker: str) -> None:
        """Let others take this worker's jobs at once."""
        self._change(_WORKERS.delete().where(_WORKERS.c.id == worker))

    def alive(self) -> set[str]:
        return {row["id"] for row in self._rows(_ALIVE)}

    def jobs(self) -> list[Job]:
        return [Job(**row) for row in self._rows(_ALL_JOBS, of_run=self.number)]

    def job(self, job: str) -> Job:
        return Job(**self._rows(_JOB.where(_JOBS.c.run == self.number, _JOBS.c.id == job))[0])

    def result_of(self, job: str) -> str:
        return str(
            self._rows(sa.select(_JOBS.c.result).where(_JOBS.c.run == self.number, _JOBS.c.id == job))[0]["result"]
        )

    def offer_again(self, job: Job) -> None:
        """Make a job that has ended open again, for any worker to take over."""
        row = _JOBS.update().where(_JOBS.c.run == self.number, _JOBS.c.id == job.id, _JOBS.c.round == job.round)
        cleared = {"worker": "", "reason": "", "branch": None, "result": "", "ended_at": None}
        self._change(row.values(state="open", stage="queued", round=job.round + 1, **cleared))

    def admit(self, job: Job) -> bool:
        """False when another worker was first with this job, or with its ticket."""
        values = job.replace(worker=self.worker, started_at=time.time()).as_dict()
        return self._change(_JOBS.insert().values(run=self.number, **values))

    def take_over(self, job: Job) -> bool:
        """False while the job's worker is alive."""
        free = (_JOBS.c.worker == self.worker) | _JOBS.c.worker.not_in(_ALIVE)
        row = _JOBS.update().where(_JOBS.c.run == self.number, _JOBS.c.id == job.id, _JOBS.c.state == "open")
        return self._change(row.where(free).values(worker=self.worker, stage="resumed", reserved=0))

    def holds(self, job: str) -> bool:
        return bool(self._rows(_HELD_JOB, of_run=self.number, job=job, holder=self.worker))

    def update(self, job: str, **values: object) -> bool:
        """False when the job is no longer this worker's."""
        return self._change(_UPDATE_HELD_JOB, of_run=self.number, job=job, holder=self.worker, **values)

    def charge(self, job: str, cost: float) -> None:
        """Money is spent whoever holds the job by now."""
        row = _JOBS.update().where(_JOBS.c.run == self.number, _JOBS.c.id == job)
        self._change(row.values(cost=_JOBS.c.cost + cost))
        self.update(job, reserved=0)

    def begin_landing(self) -> bool:
        free = _RUNS.c.lander.is_(None) | (_RUNS.c.lander == self.worker) | _RUNS.c.lander.not_in(_ALIVE)
        return self._change(self._this_run().where(free).values(lander=self.worker))

    def end_landing(self) -> None:
        self._change(self._this_run().where(_RUNS.c.lander == self.worker).values(lander=None))

    def _this_run(self) -> sa.Update:
        return _RUNS.update().where(_RUNS.c.number == self.number)

    def _rows(self, query: sa.Executable, **parameters: object) -> list[dict[str, Any]]:
        return self._execute(query, parameters)[0]

    def _change(self, statement: sa.Executable, **parameters: object) -> bool:
        try:
            return self._execute(statement, parameters)[1] != 0
        except sa.exc.IntegrityError:
            return False

    def _execute(self, statement: sa.Executable, parameters: dict[str, object]) -> tuple[list[dict[str, Any]], int]:
        """An outage is waited out, until other workers would count this one as dead."""
        deadline = time.monotonic() + self.patience
        while True:
            try:
                with self.engine.connect() as connection:
                    result = connection.execute(statement, parameters)
                    return [dict(row) for row in result.mappings()] if result.returns_rows else [], result.rowcount
            except sa.exc.OperationalError as error:
                if time.monotonic() > deadline:
                    raise DatabaseLost(error.orig) from None
                time.sleep(1)
            except sa.exc.IntegrityError:
                raise
            except sa.exc.DatabaseError as error:  # damaged
                raise DatabaseLost(error.orig) from None
