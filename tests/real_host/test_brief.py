from support.claude import Conversation, bash, say
from support.flows import at_plan_gate


def test_the_request_holds_the_rule_the_decision_and_the_rejection_and_a_question_ends_the_turn(repo):
    repo.write(".stepwell/SPEC.md", "# Shop\n\n## Rules\n\n- Amounts are integer cents.\n")
    repo.ok("adr", "new", "Exports are plain CSV")
    repo.ok("adr", "accept", "1")
    at_plan_gate(repo)
    assert repo.at_terminal("reject", "--reason", "Stream the rows").code == 0

    claude = Conversation(repo)
    exchange = claude.type("x", bash("stepwell ask 'Commas or semicolons?'"), say("Commas or semicolons?"))
    brief = exchange.heard(0).rpartition("[stepwell] The plan was sent back")[2]
    places = [brief.index(each) for each in ("Stream the rows", "Amounts are integer cents", "Exports are plain CSV")]
    assert places == sorted(places)
    assert exchange.result["result"] == "Commas or semicolons?"
    assert "is not done" not in exchange.heard()

    assert "recorded as the answer to your question" in claude.type("Semicolons", say("Noted.")).heard()
    assert '"Commas or semicolons?": Semicolons' in repo.ok("start", "--take-over")["brief"]
