"""An interrupted run meets another version, or a damaged database."""

import os
import signal
import sqlite3
from contextlib import closing

import psycopg
import pytest
from support.night import WORK, wait_for

from stepwell.runner.engine import Engine
from stepwell.runner.ledger import Job, Ledger

UPGRADES = {
    "version": "UPDATE workflow_status SET application_version = 'older'",
    "steps": "UPDATE operation_outputs SET function_name = 'renamed', output = '{}'",
    "tables": "ALTER TABLE operation_outputs RENAME COLUMN function_name TO renamed",
}


@pytest.fixture
def interrupted(night, repo):
    """Gives the run's database. The agent had done half of its work."""
    night.task("a", f'if [ $TRY = 1 ]; then touch half.txt; echo $$ > "$NOTES/pid"; sleep 300; fi; {WORK}')
    night.save()
    with night.started() as process:
        wait_for(lambda: night.note("pid"))
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    (database,) = repo.path.glob(".git/stepwell/run/*.db")
    return database


def kept_files(night):
    (branch,) = night.repo.git("branch", "--list", "--format=%(refname:short)", "stepwell/task/*").split()
    return night.files(branch)


@pytest.mark.parametrize("change", UPGRADES)
def test_after_an_upgrade_a_task_goes_on_or_starts_afresh_and_says_so(night, interrupted, change):
    with closing(sqlite3.connect(interrupted)) as connection, connection:
        connection.execute(UPGRADES[change])
    report = night.report()
    assert report["done"] == night.landed() == ["a"]
    if change == "version":
        assert "half.txt" in night.files() and report["notices"] == []
    else:
        assert "half.txt" in kept_files(night) and "afresh" in report["notices"][0]


def test_a_damaged_database_is_named_and_set_aside(night, repo, interrupted):
    for journal in interrupted.parent.glob("*.db-*"):
        journal.unlink()
    interrupted.write_bytes(damaged := interrupted.read_bytes()[:4096] + b"\xff" * 20_000)
    assert interrupted.name in repo.run("doctor").text
    report = night.report()
    (kept,) = interrupted.parent.glob("*.db.set-aside-*Z")
    assert report["done"] == ["a"] and str(kept) in report["notices"][0] and kept.read_bytes() == damaged
    assert "half.txt" in kept_files(night) and interrupted.name not in repo.run("doctor").text


def test_a_database_in_sql_ascii_is_refused(night, server):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE DATABASE bytes ENCODING 'SQL_ASCII' TEMPLATE template0")
    night.task("a")
    night.save()
    result = night.run("--database", f"{server.rpartition('/')[0]}/bytes")
    assert result.code == 1 and "SQL_ASCII" in result.text and "--encoding=UTF8" in result.text


def test_the_first_releases_tables_in_postgresql_gain_their_new_columns(database, tmp_path):
    with closing(Engine(database, str(tmp_path), "nightly", 60)) as engine:
        ledger = Ledger(engine.database, "worker", 60)
        ledger.create_tables()
        ledger.admit(Job(id="a", ref="a", title="Älter"))
        with psycopg.connect(database, autocommit=True) as connection:
            connection.execute(f"ALTER TABLE {engine.schema}.jobs DROP round, DROP attempt, DROP action, DROP result")
        ledger.create_tables()
        assert [(job.title, job.round, job.action) for job in ledger.jobs()] == [("Älter", 0, "")]
