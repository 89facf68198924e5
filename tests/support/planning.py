"""What the tests of phases, plans and issues share."""

import os
from unittest import mock

from stepwell.core import approvals
from stepwell.core.projects import open_project
from stepwell.hosts.identity import find_actor
from stepwell.store.records.task_files import read_page


def approve(repo):
    """A person answers the waiting gate: as `at_terminal("approve")`, without the cost of a process."""
    with mock.patch.dict(os.environ, repo.env, clear=True):
        project = open_project(str(repo.path))
        [gate] = approvals.waiting(project)
        approvals.answer(project, find_actor(project.root), gate, route="terminal")
        project.database.close()


def fields(repo, path):
    project = open_project(str(repo.path))
    project.database.close()
    return read_page(project.layout, path).fields


def refused_unchanged(repo, *args, **options):
    """The error of a refusal that left every record, file and ref as it was, and that says what to do."""

    def state():
        files = {name: data for name, data in repo.files().items() if not name.startswith(".stepwell/local/")}
        return files, repo.git("show-ref", "--head"), repo.git("worktree", "list")

    before = state()
    error = repo.refused(*args, **options)
    assert state() == before
    assert error["hint"]
    return error


def steps(repo):
    """Each step's number, with its title and status."""
    tasks = repo.ok("list", "--all")["tasks"]
    return {task["step"]: (task["title"], task["status"]) for task in tasks if task["step"]}


def git_hook(repo, name, script):
    path = repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path
