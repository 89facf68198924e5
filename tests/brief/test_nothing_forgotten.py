from support.documents import PROPOSAL, document
from support.repo import agent


def test_a_phase_that_is_only_a_goal_halts_the_loop_although_its_deferred_item_is_done(repo):
    first = repo.ok("phase", "add", "Basics")["path"]
    repo.ok("phase", "add", "Billing", "--goal", "Invoices can be sent")
    step = repo.add("Start", "--phase", "1")
    repo.write(first, repo.read(first).partition("## Deferred")[0] + "\n## Deferred\n\n- Tidy the names\n")
    repo.commit_all()
    repo.finish(step)
    assert repo.ok("next", "--loop")["loop"]["halt"] is None
    repo.ok("phase", "close", env=agent())
    repo.finish("2.1", env=agent())

    assert "[HALT] Phase 2 has only items deferred into it, and needs planning" in repo.run("next", "--loop").out
    assert repo.refused("phase", "close", env=agent())["gate"]["kind"] == "unplanned"
    assert "phase-2" not in repo.git("tag")
    repo.ok("phase", "close")
    assert "phase-2" in repo.git("tag")


def test_a_minor_issue_is_listed_until_it_is_closed(repo):
    repo.ok("issue", "open", "Typo in the login error", "--severity", "minor")
    major = repo.ok("issue", "open", "Rows go missing", "--severity", "major")["id"]
    listed = repo.ok("issue", "list")
    [minor] = listed["minor_issues"]
    assert [task["id"] for task in listed["tasks"]] == [major]
    assert "minor issue: Typo in the login error" in repo.run("list").out

    repo.ok("issue", "close", minor["id"])
    assert "Typo" not in repo.run("list").out + repo.run("issue", "list").out
    assert "Typo in the login error  [closed]" in repo.run("issue", "list", "--all").out
    assert repo.run("validate").code == 0


def test_next_offers_a_proposal_that_is_ready_unless_a_task_is_in_progress(repo):
    repo.write(PROPOSAL, document(status="implementation_ready"))
    repo.write("cdocs/proposals/2026-02-04-draft.md", document())
    repo.write("cdocs/proposals/2026-02-05-old.md", document(status="implementation_ready", state="archived"))
    assert repo.ok("next")["proposals"] == [{"path": PROPOSAL, "title": "Keep prices"}]
    assert f"Ready to implement: Keep prices ({PROPOSAL})" in repo.run("next").out
    repo.ok("start", repo.add())
    assert "Keep prices" not in repo.run("next").out
