import time

from support.claude import Conversation, bash, say, strings, use
from support.documents import FULL


def test_a_proposal_is_written_reviewed_revised_and_accepted(repo):
    today = time.strftime("%Y-%m-%d")
    proposal, review = f"cdocs/proposals/{today}-keep-prices.md", f"cdocs/reviews/{today}-review-of-keep-prices"
    repo.write("text", FULL)

    def reviewed(written, verdict):
        return (
            bash(f"stepwell doc set {proposal} status review_ready"),
            use(
                "Agent", subagent_type="cdocs-reviewer", description="Review", prompt=proposal, run_in_background=False
            ),
            bash(f"stepwell doc new review --of {proposal} --by opus"),
            bash(f"stepwell doc review {proposal} --verdict {verdict} --review {written} --by opus"),
            say(verdict),
            bash("stepwell triage"),
        )

    exchange = Conversation(repo, tools="Bash,Write,Edit,Read,Agent,Skill").type(
        "/cdocs:propose keeping prices",
        bash(f"stepwell doc new proposal 'Keep prices' && head -n 10 {proposal} | cat - text > t && mv t {proposal}"),
        say("Written."),
        *reviewed(f"{review}.md", "revision_requested"),
        bash(f"echo 'A stale price is never charged.' >> {proposal}"),
        *reviewed(f"{review}-r2.md", "accepted"),
        bash(f"stepwell doc set {proposal} status implementation_ready"),
        say("Accepted in round 2."),
    )

    assert exchange.result["result"] == "Accepted in round 2."
    assert "stepwell doc new proposal" in exchange.heard(0)
    assert f"[REVIEW] {proposal}: looks complete" in exchange.heard(2)
    heard = exchange.heard()
    assert heard.count("This turn changed") == exchange.heard(2).count("This turn changed"), "one report a turn"
    assert f"The review is {review}.md" in heard
    assert f"[STATUS] {proposal}: accepted in round 2" in heard
    reviewers = [each for each in exchange.requests if "You review one document" in "".join(strings(each["system"]))]
    assert len(reviewers) == 6
    assert all("opus" in each["model"] and "keeping prices" not in str(each["messages"]) for each in reviewers)
    standing = [(each["status"], each["round"]) for each in repo.ok("doc", "list")["documents"]]
    assert standing == [("implementation_ready", 2), ("done", 0), ("done", 0)]
