"""doctor, upgrade and uninstall."""

import json
import re
import shutil
import sqlite3

from support.repo import SYSTEM_PATH, agent
from support.setup import everything, lean_init, script

from stepwell.install import instructions
from stepwell.store.state import database

SETTINGS, SKILL = ".claude/settings.json", ".claude/skills/{}/SKILL.md"
ALL_HOSTS = [f"--host={name}" for name in ("claude", "codex", "gemini", "copilot", "cursor", "cline", "opencode")]


def findings(repo, level, **options):
    result = repo.run("--json", "doctor", **options)
    assert result.code == (not result.json["enforced"])
    return "\n".join(f"{each['message']} {each['fix']}" for each in result.json["findings"] if each["level"] == level)


def test_doctor_runs_the_hooks_and_leaves_no_trace(plain):
    lean_init(plain)
    before = plain.files(), plain.ok("log")
    assert "Every hook ran" in findings(plain, "ok")
    assert (plain.files(), plain.ok("log")) == before

    good = plain.read(SETTINGS)
    plain.replace(SETTINGS, "set -- claude stop;", "exit 0; set -- claude stop;")
    plain.replace(SETTINGS, '"PreCompact"', '"Other"')
    plain.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    (plain.path / ".git/hooks/commit-msg").chmod(0o644)
    assert plain.at_terminal("pause").code == 0
    problems = findings(plain, "problem")
    for cause in ("Stop does not reach", "PreCompact is not registered", "disableAllHooks", "commit-msg", "paused"):
        assert cause in problems

    plain.write(SETTINGS, good)
    (plain.path / ".git/stepwell/launch").unlink()
    assert "SessionStart" in findings(plain, "problem", env={"PATH": SYSTEM_PATH})
    plain.write(SETTINGS, good + "oops")
    assert f"{SETTINGS}:" in findings(plain, "problem")


def test_a_damaged_database_is_reported_and_a_damaged_ledger_stops_nothing(plain):
    before = plain.files()
    lean_init(plain)
    plain.write(".git/stepwell/stepwell.db", "not what it was" * 500)
    assert "then delete .git/stepwell/stepwell.db.damaged-" in findings(plain, "warning")
    for damage in ([], {SETTINGS: 1}, {SETTINGS: {}}):
        plain.write(".git/stepwell/install.json", json.dumps({"files": damage}))
        assert plain.ok("upgrade", "--commit")["files"] == []
    plain.ok("uninstall", "--purge", "--force")
    assert plain.files() == before


def test_doctor_reads_trust_gates_and_opens_none(plain):
    lean_init(plain, "--host=gemini")
    assert "cannot tell" in findings(plain, "warning")
    programs = {"PATH": f"{script(plain, '../home/bin/gemini', '').parent}:{plain.env['PATH']}"}
    assert "trust the folder" in findings(plain, "problem", env=programs)
    assert not (plain.path / "../home/.gemini").exists()
    plain.write("../home/.gemini/trustedFolders.json", json.dumps({str(plain.path.parent): "TRUST_FOLDER"}))
    assert "trusts these hooks" in findings(plain, "ok", env=programs)


def test_upgrade_in_a_clone_refreshes_the_untouched_and_keeps_the_edited(repo):
    older = "An older text."
    block = f"<!-- stepwell:begin -->\n{older}\n<!-- {instructions._stamp(older)} -->\n<!-- stepwell:end -->\n"
    current = repo.files()
    repo.write("CLAUDE.md", block)
    repo.replace(SETTINGS, "set -- claude stop;", "set -- claude old-stop;")
    repo.write(SKILL.format("x-plan"), repo.read(SKILL.format("x-plan")).replace("\n---\n", "\n---\nMine.\n", 1))
    repo.configure('[skills]\nexclude = ["cdocs"]')
    repo.commit_all()
    clone = repo.clone()
    preview = clone.ok("upgrade", "--dry-run")
    assert clone.git("status", "--porcelain") == ""
    report = clone.ok("upgrade", "--commit")
    assert (report["files"], report["removed"]) == (preview["files"], preview["removed"])
    assert report["kept"] == [SKILL.format("x-plan")]
    assert (clone.read("CLAUDE.md").encode(), clone.read(SETTINGS).encode()) == (
        current["CLAUDE.md"],
        current[SETTINGS],
    )
    assert not (clone.path / ".claude/commands").exists()
    assert clone.git("status", "--porcelain") == ""

    clone.replace("CLAUDE.md", "## Stepwell", "## Stepwell, our way")
    report = clone.ok("upgrade")
    assert (report["files"], "CLAUDE.md" in report["kept"]) == ([], True)


def test_upgrade_migrates_with_a_backup_and_declines_newer_data(plain, tmp_path, monkeypatch):
    lean_init(plain)
    task = plain.add()
    plain.ok("start", task)
    schema = shutil.copytree(database._SCHEMA, tmp_path / "schema")
    (schema / f"{database.VERSION + 1}-later.sql").write_text("CREATE TABLE later (x);")
    with monkeypatch.context() as patch:
        patch.setattr(database, "_SCHEMA", str(schema))
        patch.setattr(database, "VERSION", database.VERSION + 1)
        [backup] = plain.ok("upgrade")["backups"]
        assert plain.ok("show", task)["status"] == "in_progress"
    old = sqlite3.connect(backup)
    assert old.execute("PRAGMA user_version").fetchone() == (database.VERSION,)
    old.close()
    assert plain.refused("upgrade")["code"] == "newer-format"


def test_uninstall_gives_every_byte_back_here_and_in_a_clone(plain):
    plain.write("CLAUDE.md", "Mine")
    plain.write("AGENTS.md", "Ours\n")
    plain.write(SETTINGS, '{"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]}}')
    plain.write(".gemini/settings.json", '{\n    // ours\n    "context": {"fileName": ["CONTEXT.md"]}\n}\n')
    plain.write(".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "x"}]}}\n')
    plain.write(".claude/skills/own/SKILL.md", "Mine\n")
    plain.commit_all()
    clone = plain.clone()
    before = everything(plain), everything(clone)
    plain.ok("init", *ALL_HOSTS)
    plain.ok("statusline", "--install")
    assert "## Stepwell" in plain.read("CONTEXT.md")
    clone.git("pull", "-q")
    for repo in (plain, clone):
        repo.ok("uninstall")
        assert (repo.path / ".stepwell/config.toml").exists()
        assert "not set up here" in repo.run("uninstall").out
    assert (everything(plain), everything(clone)) == before


def test_uninstall_keeps_what_was_added_or_edited_since(plain):
    lean_init(plain)
    plain.write("CLAUDE.md", plain.read("CLAUDE.md") + "Later\n")
    plain.write(SETTINGS, json.dumps({**json.loads(plain.read(SETTINGS)), "model": "opus"}))
    plain.write(".git/hooks/commit-msg", plain.read(".git/hooks/commit-msg") + "echo later\n")
    plain.write(
        SKILL.format("approve"),
        re.sub("(?m)^description: ", "description: Mine. ", plain.read(SKILL.format("approve"))),
    )
    assert plain.ok("uninstall")["kept"] == [SKILL.format("approve")]
    assert (plain.read("CLAUDE.md"), plain.read(SETTINGS)) == ("Later\n", '{"model": "opus"}')
    assert plain.read(".git/hooks/commit-msg") == "#!/bin/sh\necho later\n"


def test_an_agent_cannot_uninstall_its_way_out_and_a_person_loses_nothing_unasked(plain):
    lean_init(plain)
    plain.ok("start", plain.add(), env=agent())
    installed = everything(plain)
    for shell in (agent(), {"GEMINI_CLI": "1"}, {"CODEX_THREAD_ID": "t"}, {"OPENCODE": "1"}):
        assert plain.refused("uninstall", "--force", env=shell)["code"] == "human-only"
    assert plain.refused("uninstall")["code"] == "in-progress"
    plain.ok("release", env=agent())
    assert plain.refused("uninstall", "--force", env=agent())["code"] == "human-only"
    assert plain.refused("uninstall", "--purge")["code"] == "uncommitted"
    assert everything(plain) == installed

    plain.write(".stepwell/config.toml", "broken")
    assert plain.ok("uninstall", "--purge", "--force")["purged"]
    assert sorted(path.name for path in plain.path.iterdir()) == [".git", "app.txt"]
    assert (plain.git("tag"), (plain.path / ".git/stepwell").exists()) == ("", False)
