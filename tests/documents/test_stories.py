"""A document's life, from the first draft to its acceptance or its escalation."""

import itertools

from support.documents import DEVLOG, FULL, PARTIAL, PROPOSAL, VERIFIED, document, triaged
from support.repo import agent


def review(repo, verdict):
    written = repo.ok("doc", "new", "review", "--of", PROPOSAL)["path"]
    repo.ok("doc", "review", PROPOSAL, "--verdict", verdict, "--review", written)
    return written


def advice(repo, path=PROPOSAL):
    entry = triaged(repo, path)
    return entry["action"], entry["recommended_status"]


def test_a_finished_proposal_is_reviewed_and_accepted(repo):
    repo.write(PROPOSAL, document(FULL))
    assert advice(repo) == ("REVIEW", "review_ready")
    assert repo.read(PROPOSAL) == document(FULL), "the author may still be writing, so the status is only advice"
    repo.ok("doc", "set", PROPOSAL, "status", "review_ready")
    assert advice(repo) == ("REVIEW", None)
    written = triaged(repo, review(repo, "accepted"))
    assert (written["action"], written["status"], written["changes"], written["problems"]) == ("NONE", "done", [], [])
    assert advice(repo) == ("STATUS", "implementation_ready")
    repo.ok("doc", "set", PROPOSAL, "status", "implementation_ready")
    assert advice(repo) == ("NONE", None)


def test_revisions_go_round_until_the_third_review_goes_to_the_person(repo):
    repo.write(PROPOSAL, document(FULL, status="review_ready"))
    for number in (1, 2):
        written = review(repo, "revision_requested")
        entry = triaged(repo)
        assert (entry["action"], entry["status"], entry["review"]) == ("REVISE", "wip", written)
        repo.write(PROPOSAL, repo.read(PROPOSAL) + f"Revised, {number}.\n")
        assert advice(repo) == ("REVISE", "review_ready")
        repo.ok("doc", "set", PROPOSAL, "status", "review_ready")
        assert advice(repo) == ("REVIEW", None)
    written = review(repo, "revision_requested")
    assert written.endswith("-review-of-cache-r3.md")
    assert advice(repo) == ("ESCALATE", None)
    repo.ok("doc", "set", PROPOSAL, "status", "review_ready")
    assert advice(repo) == ("ESCALATE", None)
    assert repo.refused("doc", "review", written, "accepted")["code"] == "is-a-review"
    assert repo.ok("doc", "review", PROPOSAL, "accepted", "--by", "ada")["round"] == 4
    assert advice(repo) == ("STATUS", "implementation_ready")


def test_a_devlog_with_evidence_and_a_partial_proposal_are_judged_apart(repo):
    repo.write(DEVLOG, document(VERIFIED, type="devlog"))
    repo.write(PROPOSAL, document(PARTIAL))
    report = repo.ok("triage", PROPOSAL, DEVLOG)["documents"]
    assert [(each["path"], each["action"], each["recommended_status"]) for each in report] == [
        (DEVLOG, "REVIEW", "review_ready"),
        (PROPOSAL, "NONE", None),
    ]


def test_a_settled_folder_gets_no_action_and_no_edit(repo):
    shapes = [
        {"status": "implementation_accepted", "verdict": "accepted"},
        {"status": "result_accepted", "state": "archived", "verdict": "approved"},
        {"status": "done", "first_authored": '{by: ada, at: "2026-02-03T10:00:00Z"}'},
        {"status": "wip", "state": "archived", "verdict": "revision_requested", "round": 3},
        {"status": "implementation_ready", "verdict": "revision_requested", "round": 3},
        {"status": "evolved", "verdict": "accepted", "superseded_by": "cdocs/proposals/next.md"},
        {"status": "request_for_proposal", "tags": "[caching, future_work]"},
        {"status": "revision_requested", "type": "review", "review_of": "src/", "tags": "[caching]"},
    ]  # fmt: skip
    for number, shape in enumerate(shapes):
        repo.write(f"cdocs/proposals/{number}.md", document("# Caching\n", **shape))
    before = repo.files()
    report = repo.ok("triage", "--all")["documents"]
    assert [(each["action"], each["recommended_status"]) for each in report] == [("NONE", None)] * len(shapes)
    assert [each["path"] for each in report if each["contradictions"]] == ["cdocs/proposals/4.md"]
    assert repo.files() == before


def test_after_several_tasks_a_fresh_conversation_is_suggested(repo):
    repo.write(PROPOSAL, document(status="review_ready"))
    repo.ok("doc", "new", "devlog", "One", env=agent())
    repo.ok("doc", "new", "report", "Two", env=agent())
    assert "fresh" not in triaged(repo, env=agent())["reason"]
    repo.ok("start", repo.add(), env=agent())
    assert "fresh" in triaged(repo, env=agent())["reason"]
    assert "fresh" not in triaged(repo, env=agent("s2"))["reason"]


def test_a_second_triage_changes_nothing_whatever_was_missing(repo):
    keys = ("first_authored", "task_list", "type", "state", "status", "tags")
    for number, gaps in enumerate(itertools.product((None, "", "keep"), repeat=3)):
        for shift in (0, 3):
            fields = {key: gap for key, gap in zip(keys[shift:], gaps, strict=False) if gap != "keep"}
            text = document(FULL, note="|\n  kept # whole", **fields)
            repo.write(f"cdocs/proposals/{number}-{shift}.md", text.replace("\n", "\r\n") if number % 2 else text)
    assert [each for each in repo.ok("triage")["documents"] if each["problems"]] == []
    after = repo.files()
    assert [each for each in repo.ok("triage")["documents"] if each["changes"]] == []
    assert repo.files() == after
    for text in (content.decode() for name, content in after.items() if name.startswith("cdocs/")):
        assert text.count("\r\n") in (0, text.count("\n"))
        assert "note: |\n  kept # whole\n" in text.replace("\r", "")
        assert text.replace("\r", "").endswith(f"---\n\n{FULL}")
