"""Review beside and between real runs, and killed at every step. They are slow: scripts/test-hosts runs them."""

import pytest
from support.faults import at_each_step, kill
from support.night import WORK, result_of, wait_for
from support.reviewing import RUN, land, listed, planned, work_on

from stepwell.core.projects import open_project
from stepwell.model.actor import Actor
from stepwell.review import operations


def test_each_answer_reaches_the_next_run(repo):
    night = planned(repo, "a")
    waive = f"{WORK}; stepwell done --waive lint --reason slow"
    night.task("a", f"{WORK}; echo All done.")
    night.task("gate", waive)
    night.task("ask", f'test $TRY = 2 && {WORK} || stepwell ask "Which bank?"')
    night.task("stuck", f"test $TRY = 2 && {WORK} || {{ echo x > half.md; stepwell block --reason unsure; }}")
    night.save()
    night.run()
    assert sorted(listed(repo)) == [("a", "landed"), ("ask", "question"), ("gate", "gate"), ("stuck", "parked")]
    assert repo.ok("review", "a")["last_message"].strip() == "All done."
    assert "a.txt" in repo.run("show", "a", "--changes").out
    assert "gate.txt" in repo.ok("review", "gate")["diff"] and "half.md" in repo.ok("review", "stuck")["diff"]

    assert repo.at_terminal("approve", "gate").code == 0
    project = open_project(str(repo.path))
    operations.note(project, Actor(owner="me"), "ask", "The Post bank", shown=repo.ok("review", "ask")["digest"])
    project.database.close()
    repo.ok("reject", "stuck", "--reason", "Start over")
    repo.ok("reopen", "a", "--reason", "Once more")
    assert listed(repo) == []

    assert sorted(night.report()["done"]) == ["a", "ask", "gate", "stuck"]
    for task, words in {"a": "Once more", "ask": "The Post bank", "stuck": "Start over"}.items():
        assert words in night.note(f"{task}.brief2")
    assert repo.ok("review", "gate")["remarks"] == ["Check `lint` was waived: slow"]
    repo.ok("accept")
    assert work_on(repo, "HEAD") == ["a", "ask", "gate", "stuck"] and not (repo.path / "half.md").exists()


def test_a_rejection_beside_a_live_run_keeps_a_dependant_from_landing(repo):
    night = planned(repo, "a")
    night.task("b", f'until test -e "$NOTES/go"; do sleep 0.1; done; {WORK}', after=["a"])
    night.save()
    with night.started() as process:
        wait_for(lambda: night.tries("b"))
        repo.ok("reject", "a", "--reason", "No")
        (night.notes / "go").touch()
        result_of(process)
    assert (work_on(repo, RUN), listed(repo)) == ([], [("b", "parked")])


@pytest.mark.parametrize(
    ("words", "here", "there"),
    [
        (("reject", "c", "--reason", "No"), ["a"], ["a", "b"]),
        (("accept", "c"), ["a", "c"], ["a", "b", "c"]),
        (("undo", "a"), [], ["b", "c"]),
    ],
)
def test_a_kill_leaves_no_branch_halfway_and_a_retry_finishes(repo, words, here, there):
    planned(repo, *"abc")
    land(repo, a="", b="", c="")
    repo.ok("accept", "a")
    for step in at_each_step(repo, words, kill):
        assert repo.git("status", "--porcelain") == "", step
        assert work_on(repo, "HEAD") in (["a"], here) and work_on(repo, RUN) in (["a", "b", "c"], there), step
        repo.ok(*words)
        assert (work_on(repo, "HEAD"), work_on(repo, RUN)) == (here, there), step
        assert listed(repo) == [(name, "landed") for name in there if name not in here], step
