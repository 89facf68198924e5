"""An agent that makes a check run fewer tests needs an approval, even if it deletes no test file."""

import pytest
from support.flows import type_approve
from support.repo import agent


@pytest.fixture
def counting(repo):
    """A task is in progress, and the check ran three tests at its start."""
    repo.replace(".stepwell/config.toml", "1 passed", "$(cat count) passed")
    repo.write("count", "3")
    repo.commit_all()
    repo.ok("start", repo.add(), env=agent())
    repo.ok("check", env=agent())
    return repo


def test_fewer_executed_tests_need_an_approval(counting):
    counting.write("count", "2")
    error = counting.refused("done", env=agent())
    assert (error["code"], error["gate"]["kind"]) == ("needs-approval", "removed-tests")
    assert "executed 2 tests, and 3 at the start" in error["message"]
    type_approve(counting)
    assert counting.ok("done", env=agent())["result"] == "verified"


def test_as_many_tests_need_none(counting):
    counting.write("app.txt", "two\n")
    assert counting.ok("done", env=agent())["result"] == "verified"
