"""Killed at any step, an action leaves each branch where it was or where it belongs, and a retry finishes it."""

import pytest
from support.faults import at_each_step, kill
from support.reviewing import RUN, land, listed, planned, work_on


@pytest.mark.parametrize(
    ("words", "here", "there"),
    [
        (("reject", "c", "--reason", "No"), ["a"], ["a", "b"]),
        (("accept", "c"), ["a", "c"], ["a", "b", "c"]),
        (("undo", "a"), [], ["b", "c"]),
    ],
)
def test_a_retry_finishes(repo, words, here, there):
    planned(repo, *"abc")
    land(repo, a="", b="", c="")
    repo.ok("accept", "a")
    for step in at_each_step(repo, words, kill, every=5):
        assert repo.git("status", "--porcelain") == "", step
        assert work_on(repo, "HEAD") in (["a"], here) and work_on(repo, RUN) in (["a", "b", "c"], there), step
        repo.ok(*words)
        assert (work_on(repo, "HEAD"), work_on(repo, RUN)) == (here, there), step
        assert listed(repo) == [(name, "landed") for name in there if name not in here], step
