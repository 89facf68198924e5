import json
import shutil
from pathlib import Path

import pytest
from support.repo import QUICK_CHECK, SYSTEM_PATH, Repo
from support.setup import everything, lean_init, script

SETTINGS, LAUNCHER = ".claude/settings.json", ".git/stepwell/launch"
BARE = {"PATH": SYSTEM_PATH}


def test_a_dry_run_and_a_first_and_second_run_in_a_new_folder(tmp_path, env):
    outside, repo = Repo(tmp_path, env), Repo(tmp_path / "new café", env)
    preview = outside.ok("init", repo.path, "--dry-run", "--check", f"test={QUICK_CHECK}")
    assert not repo.path.exists()
    report = outside.ok("init", repo.path, "--check", f"test={QUICK_CHECK}")
    assert report["files"] == preview["files"]
    assert len(report["evidence"]) == 1
    assert repo.git("rev-parse", "protocol-initialised") == repo.git("rev-parse", "HEAD") == report["commit"]
    assert repo.git("status", "--porcelain") == ""
    for path in (tmp_path, Path(shutil.which("git")).parent, Path(__file__).parents[2]):
        assert str(path) not in repo.read(SETTINGS)
    installed = everything(repo)
    assert "Nothing changed" in repo.run("init").out
    assert (everything(repo), repo.git("rev-parse", "HEAD")) == (installed, report["commit"])


def test_only_its_own_files_are_committed(plain):
    plain.write("CLAUDE.md", "Mine\n")
    plain.write(".gitignore", ".claude/\n")
    plain.commit_all()
    plain.write("CLAUDE.md", "Mine, edited\n")
    plain.write("staged.txt", "")
    plain.git("add", "staged.txt")
    plain.git("checkout", "-q", "--detach")
    warnings = "\n".join(lean_init(plain)["warnings"])
    assert plain.git("show", "--name-only", "--format=").split() == [".stepwell/.gitignore", ".stepwell/config.toml"]
    assert plain.git("status", "--porcelain").split("\n") == [" M CLAUDE.md", "A  staged.txt"]
    for remark in ("with your own changes: CLAUDE.md", f"other clones: {SETTINGS}", "HEAD is detached"):
        assert remark in warnings


def test_a_commit_that_fails_is_a_warning_and_a_retry_makes_it(plain):
    plain.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n")
    report = lean_init(plain)
    assert (report["commit"], "not committed" in report["warnings"][0]) == (None, True)
    plain.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    hook = script(plain, ".git/hooks/pre-commit", "#!/bin/sh\necho not today; exit 1\n")
    assert "not today" in plain.ok("init")["warnings"][0]
    hook.unlink()
    assert plain.ok("init", "--no-commit")["commit"] is None
    assert plain.ok("init")["tag"] == "protocol-initialised"
    assert plain.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        (SETTINGS, '{\n  "a": 1\n  "b": 2\n}', 3),
        (SETTINGS, "{}".encode("utf-16"), 1),
        ("CLAUDE.md", "Mine\n<!-- stepwell:begin -->\nAlso mine\n", 2),
        (".stepwell/config.toml", "format = 99\n", 1),
    ],
)
def test_a_file_that_cannot_be_read_stops_everything(plain, name, content, line):
    plain.write(name, content)
    before = everything(plain), plain.files()
    error = plain.refused("init")
    assert (error["path"], error["line"]) == (name, line)
    assert (everything(plain), plain.files()) == before


def test_wrong_places_are_refused(plain, tmp_path):
    plain.git("init", "-q", "--bare", tmp_path / "bare")
    for folder in (plain.env["HOME"], tmp_path / "bare", "mistyped"):
        assert plain.refused("init", folder)["code"] == "wrong-place"


def test_links_modes_and_line_ends_are_kept(plain):
    plain.write("AGENTS.md", "\ufeff# Mine\r\nNo end")
    (plain.path / "CLAUDE.md").symlink_to("AGENTS.md")
    plain.write(SETTINGS, '{\r\n\t"permissions": {"allow": ["Bash(ls)"]},\r\n\t"hooks": { }\r\n}').chmod(0o600)
    plain.commit_all()
    before = everything(plain)
    lean_init(plain, "--host", "claude", "--host", "codex")
    assert (plain.path / "CLAUDE.md").is_symlink()
    assert plain.read("AGENTS.md").count("## Stepwell") == 1
    assert (plain.path / SETTINGS).stat().st_mode & 0o777 == 0o600
    assert "\n" not in (plain.read("AGENTS.md") + plain.read(SETTINGS)).replace("\r\n", "")
    assert plain.ok("upgrade")["files"] == []
    plain.ok("uninstall")
    assert everything(plain) == before


def test_claude_code_goes_on_reading_agents_md_and_is_told_once(plain):
    plain.write("AGENTS.md", "Mine\n")
    lean_init(plain)
    assert {"@AGENTS.md", "## Stepwell"} <= set(plain.read("CLAUDE.md").split("\n"))
    assert plain.ok("init", "--host", "cline")["hosts"] == ["cline", "claude"]
    plain.ok("upgrade")
    assert ("## Stepwell" in plain.read("AGENTS.md"), "## Stepwell" in plain.read("CLAUDE.md")) == (True, False)
    assert "@AGENTS.md" in plain.read("CLAUDE.md")


def test_settings_that_void_the_hooks_are_named(plain):
    plain.write(SETTINGS, json.dumps({"hooks": {"PreToolUse": [{"command": "flat"}]}}))
    plain.write("../home/.claude/settings.json", '{"disableAllHooks": true}')
    flat, disabled, *_ = lean_init(plain)["warnings"]
    assert ("ignores the whole file" in flat, "disableAllHooks" in disabled) == (True, True)


def test_a_clone_and_its_worktrees_get_only_the_local_parts(plain):
    lean_init(plain)
    plain.replace(SETTINGS, "set -- claude stop;", ": as another version wrote it; set -- claude stop;")
    plain.commit_all()
    clone = plain.clone()
    assert "stepwell init" in clone.hook("SessionStart")["systemMessage"]
    worktree = clone.worktree()
    assert all("/.git/" in path for path in worktree.ok("init")["files"])
    assert clone.ok("init")["files"] == []
    for each in (clone, worktree):
        assert each.git("status", "--porcelain") == ""
        assert list(each.hook("SessionStart", env=BARE)) == ["hookSpecificOutput"]


def test_local_changes_nothing_that_git_sees(plain):
    plain.write("AGENTS.md", "Mine\n")
    plain.write(".gemini/settings.json", "{}")
    script(plain, ".githooks/commit-msg", "#!/bin/sh\n")
    plain.git("config", "core.hooksPath", ".githooks")
    plain.commit_all()
    before, head = everything(plain), plain.git("rev-parse", "HEAD")
    assert plain.refused("init", "--local", "--host", "gemini")["code"] == "tracked"
    assert "AGENTS.md is tracked" in plain.ok("init", "--local", "--host", "claude", "--host", "codex")["warnings"][0]
    assert plain.ok("init")["files"] == []
    assert plain.ok("doctor")["enforced"]
    assert (plain.git("status", "--porcelain"), plain.git("rev-parse", "HEAD")) == ("", head)
    plain.ok("uninstall", "--purge")
    assert everything(plain) == before


def test_hooks_let_work_go_on_when_stepwell_is_damaged_moved_or_gone(plain):
    lean_init(plain)
    launcher = plain.read(LAUNCHER)

    def start(**env):
        variables = {"CLAUDE_PROJECT_DIR": str(plain.path), **env}
        result = plain.sh("/bin/sh", "-c", plain.hook_command("SessionStart"), env=variables, stdin="{}")
        assert result.code == 0
        return result.out

    for text in (launcher[: len(launcher) // 2], b"\xff\0(((", launcher.replace("[ -x '", "[ -x '/moved")):
        plain.write(LAUNCHER, text)
        assert "additionalContext" in start()
        assert "not installed here" in start(**BARE)
        assert plain.sh("git", "commit", "--allow-empty", "-m", "feat(9.9): x", env=BARE).code == 0
        assert plain.ok("init")["files"] == [LAUNCHER]
    plain.write(LAUNCHER, launcher.replace("stepwell.hooks.main", "stepwell.lost"))
    assert "cannot start" in start()
    assert plain.prompt("s") == {}

    (plain.path / LAUNCHER).unlink()
    assert plain.prompt("s", env=BARE) == {}
    shutil.rmtree(plain.path / ".stepwell")
    assert start() == start(**BARE) == ""


def test_files_that_a_sparse_checkout_leaves_out_are_not_written_anew(plain):
    lean_init(plain)
    head = plain.git("rev-parse", "HEAD")
    plain.git("status")  # older gits leave a file in place until its times in the index are fresh
    plain.git("sparse-checkout", "init", "--cone")
    for kept, lacking in (("src", ".claude .stepwell"), (".stepwell", ".claude")):
        plain.git("sparse-checkout", "set", kept)
        assert f"`git sparse-checkout add {lacking}`" in plain.refused("init")["hint"]
    plain.git("sparse-checkout", "add", ".claude")
    assert plain.ok("init")["files"] == [] and plain.git("rev-parse", "HEAD") == head
