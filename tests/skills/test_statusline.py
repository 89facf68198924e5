import json
from pathlib import Path

import pytest
from support.repo import Repo

LOCAL = ".claude/settings.local.json"
RECORDED = json.loads((Path(__file__).parents[1] / "payloads/claude/statusLine-input.json").read_text())


def test_it_shows_phase_task_stage_and_gate_by_the_installed_command(repo):
    repo.write(LOCAL, '{\n\t"model": "opus"\n}\n')
    repo.commit_all()
    assert repo.ok("statusline")["line"] == "No task in progress"
    repo.ok("statusline", "--install")
    assert repo.ok("statusline", "--install") == {"path": LOCAL}
    settings = json.loads(repo.read(LOCAL))
    assert settings["model"] == "opus"

    repo.ok("phase", "add", "Export")
    repo.ok("start", repo.add("Write \x1b[2J CSV", "--phase", "1", "--workflow", "oneshot"))
    repo.write("app.txt", "two\n")
    repo.refused("flow", "advance", "commit")
    expected = "Phase 1 Export · 1.1 Write \ufffd[2J CSV · oneshot fix 1/2 · gate waiting: fix-to-commit\n"
    command = ("/bin/sh", "-c", settings["statusLine"]["command"])
    payload = json.dumps({**RECORDED, "cwd": str(repo.path)})
    assert repo.sh(*command, stdin=payload).text == expected
    assert repo.sh(*command, stdin="not JSON").text == expected
    assert repo.spawn("statusline", stdin=payload, cwd="..").text == expected
    assert repo.sh(*command, stdin=json.dumps({"cwd": repo.env["HOME"]})).text == ""


def test_init_offers_it_and_sets_nothing(plain):
    assert "stepwell statusline --install" in plain.run("init").out
    assert not any(b"statusLine" in content for content in plain.files().values())
    plain.ok("statusline", "--install")
    assert plain.ok("upgrade")["files"] == []
    assert plain.git("status", "--porcelain") == ""
    plain.ok("uninstall", "--force")
    assert not (plain.path / ".claude").exists()


@pytest.mark.parametrize("place", [".claude/settings.json", "../home/.claude/settings.json"])
def test_a_status_line_that_is_set_is_left_alone(plain, place):
    plain.write(place, '{"statusLine": {"type": "command", "command": "date"}}')
    assert "statusline" not in plain.run("init").out
    assert plain.refused("statusline", "--install")["code"] == "statusline-set"
    assert not (plain.path / LOCAL).exists()


def test_outside_a_project_it_prints_nothing(tmp_path, env):
    result = Repo(tmp_path, env).run("statusline")
    assert (result.code, result.text) == (0, "")
