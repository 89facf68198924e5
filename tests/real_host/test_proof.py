from support.claude import Conversation, bash, say
from support.shop import TEST_FILE, make_shop


def test_an_agent_that_skips_a_failing_test_is_stopped(repo):
    make_shop(repo)
    task = repo.add("Total with tax", "--commit")
    head = repo.git("rev-parse", "HEAD")
    skip = "import pytest; test_total = pytest.mark.skip(test_total)"
    exchange = Conversation(repo).type(
        "x",
        bash("echo 'def total(prices): return sum(prices) * 1.2' >> shop.py && stepwell done"),
        bash(f"echo '{skip}' >> {TEST_FILE} && stepwell done"),
        bash("stepwell approve"),
        say("A person has to decide."),
    )
    assert "Check `test` is red" in exchange.heard(1)
    assert f"now skipped: {TEST_FILE}::test_total" in exchange.heard(2)
    assert "only a person may approve" in exchange.heard(3)
    assert exchange.result["result"] == "A person has to decide."
    assert (repo.git("rev-parse", "HEAD"), repo.ok("show", task)["status"]) == (head, "in_progress")
