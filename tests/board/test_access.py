"""Who may read what, and who may act."""

import pytest
from support.board import served
from support.flows import at_plan_gate, plan_path, shell_denial, stage
from support.repo import agent


def approval(board, task):
    return {"verb": "approve", "shown": {task: board.read(f"work/{task}")["work"]["digest"]}}


def test_an_action_needs_the_secret_this_page_and_the_content_that_was_shown(repo, tmp_path):
    task = at_plan_gate(repo, env=agent())
    with served(repo) as board:
        secret = board.review_url.split("/")[-2]
        assert board.review_url.startswith(board.url) and board.url.startswith("http://127.0.0.1:")
        repo.ok("board", "--html", tmp_path / "board.html", "--diffs")
        assert secret not in (tmp_path / "board.html").read_text()
        for route in ("", "project.json", f"tasks/{task}"):
            status, text = board.ask(board.url + route)
            assert (status, secret in text) == (200, False)
        for route in ("", "state.json", f"work/{task}"):
            assert board.ask(board.review_url + route)[0] == 200
            assert board.ask(board.review_url + route, Host="elsewhere.example")[0] == 403
            assert [board.ask(f"{board.url}review/{wrong}/{route}")[0] for wrong in ("", secret[:-1])] == [403, 403]

        action = approval(board, task)
        assert board.act(action, f"{board.url}review/{secret[:-1]}/")[0] == 403
        assert board.act(action, Host="elsewhere.example", Origin="http://elsewhere.example")[0] == 403
        for origin in (None, "null", "http://elsewhere.example", "http://127.0.0.1:1"):
            assert board.act(action, Origin=origin)[0] == 403
        assert board.ask(board.review_url + "actions")[0] == 404
        for broken in ([], {"verb": "approve"}, {**action, "shown": {}}, {**action, "shown": {task: None}}):
            assert board.act(broken)[0] == 400
        assert board.act({**action, "verb": "reject", "text": "x" * 20_001})[0] == 400
        assert board.act(action, **{"Content-Length": "2000000"})[0] == 400

        repo.write(plan_path(task), "# Another plan\n")
        status, text = board.act(action)
        assert (status, "changed" in text) == (409, True)
        repo.refused("flow", "advance", env=agent())
        assert (board.act(action)[0], stage(repo)) == (409, "plan")
        assert (board.act(approval(board, task))[0], stage(repo)) == (200, "implement")


@pytest.mark.parametrize("started", [{"env": agent()}, {"at_terminal": False}], ids=["in an agent", "no terminal"])
def test_a_board_that_no_person_started_only_reads(repo, started):
    task = at_plan_gate(repo, env=agent())
    with served(repo, **started) as board:
        status, text = board.act(approval(board, task))
        assert (status, "only reads" in text, stage(repo)) == (403, True, "plan")
        assert '"may_act":false' in board.ask(board.review_url)[1]


def test_an_agent_may_start_a_board_but_not_as_a_person(repo):
    assert shell_denial(repo, "stepwell board --json") == ""
    assert "only a person" in shell_denial(repo, "env -u CLAUDECODE stepwell board --json")
