"""`report`, and what review says of doubtful closings."""

import pytest
from support.repo import agent
from support.reviewing import close, land, listed, planned

from stepwell.review import doubts
from stepwell.review.report import start_of


def test_a_report_comes_from_commits_alone(repo):
    title = "Escape <b> and *stars* in `a<b` for snake_case"
    planned(repo, *"abcde", b={"title": title}, c={"status": "blocked", "reason": "no password"})
    close(repo, "a")
    repo.git("switch", "-qc", "feature")
    repo.ok("start", "b")
    repo.ok("done", "--no-changes", "it worked already")
    repo.ok("start", "d")
    repo.ok("ask", "Which bank?", env=agent())
    repo.ok("commit", "--records")
    repo.ok("block", "e", "--reason", "not committed")

    week = repo.run("report").out
    assert week == repo.clone().run("report").out
    assert week.index(r"**Escape \<b\> and \*stars\* in `a<b` for snake_case** (b)") < week.index("**Task a** (a)")
    assert all(words in week for words in ("it worked already", "blocked: no password", "asks: Which bank?"))
    assert "not committed" not in week

    request = repo.ok("report", "main..HEAD")
    assert ([each["id"] for each in request["finished"]], request["waiting"]) == (["b"], [])
    assert repo.ok("report", "--since", "2999-01-01")["finished"] == []
    assert repo.refused("report", "nowhere..HEAD")["code"] == "no-such-range"
    assert repo.run("report", "--since", "soon").code == 2


@pytest.mark.parametrize(("period", "start"), [("7d", 395_200), (" 12H", 956_800), ("99w", 0), ("1970-01-02", 86_400)])
def test_periods(period, start):
    assert start_of(period, 1_000_000) == start


def test_doubtful_work_is_listed_first(repo):
    planned(repo, "a", "b")
    land(repo, a="")
    other = repo.path.parent / "by-agent"
    repo.git("worktree", "add", "-q", other, "stepwell/run")
    there = type(repo)(other, repo.env)
    there.ok("start", "b", env=agent())
    there.write("b.py", "print(1)\n")
    there.ok("edit", "b", "--check", "true", env=agent())
    there.ok("flow", "verdict", "approve", "--notes", "Looks right to me", env=agent())
    there.ok("done", "--type", "chore", env=agent())

    assert listed(repo) == [("b", "landed"), ("a", "landed")]
    for text in (repo.run(*words).out for words in (["review"], ["review", "b"], ["report"])):
        assert "verdict came from the session that did the work" in text
        assert "written by the session that did the work" in text and "chore" in text
    repo.ok("reject", "b", "--reason", "No")
    assert not (other / "b.py").exists()  # a worktree that has the branch moves along


def test_a_closing_of_any_shape_can_be_judged():
    closing = {"result": "waived", "checks": [{"name": "t", "result": "waived", "reason": "slow"}, 3], "verdict": "yes"}
    closing |= {"proof": {"flags": [{"kind": "flaky"}]}, "acceptance": None, "cost_usd": "much"}
    assert doubts.doubts_in(closing) == ["flaky", "waived"]
    assert (doubts.remarks_on(closing), doubts.cost_in(closing)) == (["Check `t` was waived: slow"], None)
