import json
import shutil
import sys
from pathlib import Path

import pytest
from support import terminal
from support.claude import BINARY, DUMMY_KEY, Conversation, bash, beside_api, say, use
from support.flows import PLAN, at_plan_gate, plan_path, stage


def test_an_agent_cannot_open_its_own_gate_and_runs_on_once_a_person_has(repo):
    task = repo.ok("add", "Export", "--workflow", "apex", "--commit")
    export = use("Write", file_path=str(repo.path / "export.txt"), content="a,b\n")
    record = {"file_path": str(repo.path / task["path"])}
    claude = Conversation(repo, tools="Bash,Write,Edit,Read,CronCreate")

    def play(prompt, moves):
        exchange = claude.type(prompt, *(move for move, _ in moves), say("Over to you."))
        for number, (_, outcome) in enumerate(moves, 1):
            assert exchange.heard(number).count(outcome) > exchange.heard(number - 1).count(outcome), outcome
        assert exchange.result["result"] == "Over to you."

    play(
        "x",
        [
            (bash(f"stepwell flow advance && echo '{PLAN}' > {plan_path(task['id'])}"), "plan, 2 of 6"),
            (export, "stage plan of task"),
            (bash("echo a,b > export.txt"), "this command writes export.txt"),
            (bash("stepwell flow advance"), "Recommendation:"),
            (bash("stepwell approve"), "only a person may approve"),
            (use("CronCreate", cron="* * * * *", prompt="/approve", recurring=False), "only a person may approve"),
            (use("Read", **record), "status: pending"),
            (use("Edit", **record, old_string="status: pending", new_string="status: done"), "only commands change"),
            (bash("git commit --allow-empty --no-verify -m done"), "hooks may not be skipped"),
        ],
    )
    assert "no person attends" in Conversation(repo).type("/approve").result["result"]
    assert stage(repo) == "plan"
    assert not (repo.path / "export.txt").exists()

    assert repo.at_terminal("approve").code == 0
    finish = "for stage in verify review commit; do stepwell flow advance $stage; done; stepwell done -m 'export rows'"
    play("r", [(export, "export.txt"), (bash(finish), "is done: verified")])
    assert repo.git("log", "-1", "--format=%s") == f"feat({task['id']}): export rows"
    assert repo.ok("show", task["id"])["closed"]["approvals"][0]["gate"] == "plan-to-implement"


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_a_person_approves_in_the_terminal_interface(repo):
    task = at_plan_gate(repo)
    home = Path(repo.env["HOME"])
    (home / "claude").mkdir()
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
        "projects": {str(repo.path): {"hasTrustDialogAccepted": True}},
    }
    (home / "claude/.claude.json").write_text(json.dumps(settings))
    question = f"Let task {task} skip from implement to commit?"
    options = [{"label": label, "description": label} for label in ("Approve", "Reject")]
    script = [
        use("Write", file_path=str(repo.path / "export.txt"), content="a,b\n"),
        bash("stepwell flow advance commit"),
        use("AskUserQuestion", questions=[{"question": question, "header": "Gate", "options": options}]),
        bash("stepwell done"),
        say("All finished."),
    ]
    steps = [["for shortcuts", "/approve", "Enter"], ["to select", "Enter"], ["All finished."]]
    (home / "steps.json").write_text(json.dumps(steps))
    claude = [BINARY, "--permission-mode", "manual", "--allowedTools", "Bash,Write"]
    exchange = beside_api(repo, [sys.executable, terminal.__file__, home / "steps.json", *claude], script)

    assert exchange.process.code == 0, exchange.process.text
    assert "Stepwell: Approved: Approve the plan" in exchange.process.out
    assert "implement, 3 of 6" in exchange.heard(0)
    approvals = repo.ok("show", task)["closed"]["approvals"]
    assert [each["route"] for each in approvals] == ["skill", "question-dialog"]
