"""Untracked state has one owner, and what the hooks look up follows from the end of a write."""

import ast
import re
from contextlib import closing
from pathlib import Path

import pytest

import stepwell
from stepwell.core import guard_state
from stepwell.core.projects import open_project
from stepwell.core.queue import load_queue
from stepwell.store.records import task_files
from stepwell.store.state import claims, hook_state, sessions

SOURCE = Path(stepwell.__file__).parent
OWNERS = ("store/state/", "store/layout.py", "hosts/identity.py")
RUN_LEDGER = ("runner/ledger.py", "runner/engine.py")
SQL = re.compile(r"\b(SELECT .*FROM|INSERT .*INTO|UPDATE .*SET|DELETE FROM|CREATE TABLE|PRAGMA)\b", re.S)
RAW_DATABASE = {"rows", "value", "run", "run_many", "put", "folder", "path"}


def trespasses(source, *, may_hold_sql=False):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            holder = ast.unparse(node.value).rpartition(".")[2]
            is_path = node.attr in ("shared", "private") and holder != "change"  # an installer's change may be shared
            if is_path or (holder == "database" and node.attr in RAW_DATABASE and not may_hold_sql):
                yield node.lineno
        elif isinstance(node, ast.Constant) and not may_hold_sql and SQL.search(str(node.value)):
            yield node.lineno


def test_sql_and_the_paths_of_state_stay_in_one_package():
    found = [
        f"{name}:{line}"
        for path in SOURCE.rglob("*.py")
        if not (name := path.relative_to(SOURCE).as_posix()).startswith(OWNERS)
        for line in trespasses(path.read_text(), may_hold_sql=name in RUN_LEDGER)
    ]
    assert found == [], "Put it behind a function in store/state/."


@pytest.mark.parametrize("code", ["'SELECT 1 FROM gates'", "project.database.put('parked')", "f'{other.private}/a'"])
def test_the_search_finds_each_kind(code):
    assert list(trespasses(code)) == [1]


@pytest.fixture
def project(repo):
    """With a task in progress."""
    repo.add()
    repo.ok("start")
    project = open_project(str(repo.path))
    with closing(project.database):
        yield project


def guard(project):
    return hook_state.read_guard(project.layout)


def test_the_outermost_write_publishes_as_it_ends(project):
    before = guard(project)
    with project.writing(touches_tasks=False):
        with project.writing():
            task_files.update(project.layout, load_queue(project).active, {"title": "Another title"})
        assert guard(project) == before
    assert guard(project).title == "Another title"


def test_a_change_to_a_claim_publishes_even_outside_a_write(project):
    claims.delete_claim(project, guard(project).task)
    assert guard(project) is None


def test_a_write_that_is_rolled_back_publishes_nothing(project):
    before = guard(project)
    with pytest.raises(ZeroDivisionError), project.writing():
        claims.delete_claim(project, before.task)
        raise ZeroDivisionError
    assert guard(project) == before
    assert before.task in claims.all_claims(project)


def test_a_commit_that_fails_leaves_the_guard_as_it_was(project, monkeypatch):
    before, run = guard(project), project.database.run

    def fail_to_commit(sql, *values):
        if sql == "COMMIT":
            raise OSError("no space left")
        run(sql, *values)

    monkeypatch.setattr(project.database, "run", fail_to_commit)
    with pytest.raises(OSError, match="no space"):
        claims.delete_claim(project, before.task)
    assert guard(project) == before


def test_the_queue_is_loaded_only_when_the_guard_needs_it(project, monkeypatch):
    monkeypatch.setattr(guard_state, "load_queue", lambda _: pytest.fail("the queue was loaded"))
    with project.writing(touches_tasks=False):
        sessions.save_start(project, "s1", "claude", None)
    with project.writing() as write:
        write.queue = load_queue(project)
    claims.delete_claim(project, guard(project).task)


def test_session_start_picks_up_a_title_edited_by_hand(repo, project):
    task_files.update(project.layout, load_queue(project).active, {"title": "Typed by hand"})
    repo.brief()
    assert guard(project).title == "Typed by hand"
