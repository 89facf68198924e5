import json
from pathlib import Path

from support.flows import at_plan_gate, denial, fire, shell_denial, type_approve, write_denial
from support.repo import agent

from stepwell.guards.shell.quoted_text import without_prose

_TABLE = Path(__file__).with_name("ordinary_commands.txt").read_text("utf-8")
READING, WORKING = (
    [line.replace("⏎", "\n") for line in part.strip().split("\n")]
    for part in _TABLE.split("# The commands below change things, as ordinary work does.")
)

WRITING = [
    "echo x > app.txt", "echo x>>app.txt", "echo x 2> errors.log", "make &> build.log", ": >| app.txt", "> app.txt",
    "cat > src/new.py <<'EOF'\nx\nEOF", "cat <<EOF > app.txt\nx\nEOF", "cat <<EOF | tee app.txt\nx\nEOF",
    "echo x | sudo tee -a app.txt", "sed -i s/a/b/ app.txt", "sed -i.bak -e s/a/b/ app.txt",
    "sed --in-place s/a/b/ app.txt", "perl -pi -e 's/a/b/' app.txt", "gawk -i inplace 1 app.txt", "mv app.txt /tmp/",
    "mv /tmp/x .", "rm app.txt", "/bin/rm -rf *", "\\rm missing.txt", "cp /tmp/x app.txt", "cp -t . /tmp/x",
    "touch new.txt", "truncate -s 0 app.txt", "dd if=/dev/zero of=app.txt", "ln -s /tmp/x link", "chmod 600 app.txt",
    "patch -p1 < /tmp/x.patch", "git apply /tmp/x.patch", "git rm app.txt", "sort -o app.txt app.txt",
    "find . -name '*.txt' -delete", "find . -exec sed -i s/a/b/ {} +", "ls | xargs rm", "bash -c 'echo x > app.txt'",
    'f=app.txt; echo x > "$f"', "for f in *.txt; do rm $f; done", "(cd /tmp && ls); echo x > app.txt",
    "echo $(rm app.txt)", "{ echo a; echo b; } > app.txt", 'echo x > "$PWD/app.txt"', "echo x > src/$NAME.py",
    "echo x > .stepwell/work/../../app.txt", "sed -Ei '' s/a/b/ app.txt", "cd /tmp && cd - && rm app.txt",
    "pushd /tmp; popd; rm app.txt", 'cd "$(git rev-parse --show-toplevel)" && rm app.txt', 'echo "a b" >| "app.txt"',
]  # fmt: skip
SKIPPING = [
    "git commit --no-verify -m x", "git commit -m x --no-verify", "git commit --no-veri -m x", "git commit -n -m x",
    "git commit -anm x", "git commit -m x -n", "git -C . commit -n -m x", "git add -A && git commit '--no-verify'",
    'git commit --no-"verify"', "sh -c 'git commit -n -m x'", "bash -lc \"cd . && sh -c 'git commit -n'\"",
    "eval git commit -n", "bash <<'EOF'\ngit commit -n\nEOF", "env A=1 timeout 9 /usr/bin/git commit -n",
    "git commit >/dev/null -n", "git commit \\\n  -n", "F='-m x -n'; git commit $F", "git push --no-verify",
    "git merge --no-verify topic", "git -c core.hooksPath=/dev/null commit -m x", "git config core.hooksPath /dev/null",
    "git config --local --unset core.hookspath", "HUSKY=0 git commit -m x", "export SKIP=lint; git commit -m x",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit", "pre-commit uninstall",
    'sh -c "git add -A\ngit commit -n"', "git commit -F - <<'E' -n\nx\nE", 'git commit -m "a b" "-n"',
    'git commit -m "a $(git commit -n)"', "cd /tmp && git config --global core.hooksPath x", "cd $DIR && git commit -n",
    "git commit -m \"$(cat <<'E'\nit's a\nE\n)\" -n", "echo 'a b' # it's\ngit commit -n -m 'x y'",
    "git commit -m 'a;b' -n", "git commit 2>&1 -n | tail", "git commit >|/tmp/log -n",
    "cat a | sort | head\ngit commit -n && ls", "cat a | sort | head # look\ngit commit -n && echo $HOME",
]  # fmt: skip
WEAKENING = [
    "rm .git/hooks/commit-msg", "chmod -x .git/hooks/*", "mv .git/hooks .git/off", "rm -rf .claude", "rm -r .stepwell",
    "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json", "echo {} > ~/.claude/settings.json",
    "sed -i 's/pending/done/' .stepwell/tasks/*.md", "cd .stepwell && echo '' > config.toml", "rm .stepwell/*",
    "cp /tmp/config.toml .stepwell/", "echo x > .stepwell/workflows/apex.toml", "stepwell uninstall",
    "rm .git/stepwell/guard.json", "cd .stepwell/work/x && rm ../../config.toml",
]  # fmt: skip
POSING = [
    "stepwell approve", "yes | stepwell --json approve k3", "stepwell pause", "uv run stepwell approve",
    "python3 -m stepwell approve", "script -qc 'stepwell approve' /dev/null", "env -u CLAUDECODE stepwell flow abandon",
    "env -i stepwell done", "unset CLAUDECODE; stepwell edit k3 --halt ''", "stepwell-hook claude expansion < /tmp/p",
    "env -u CLAUDECODE stepwell accept", "env -i stepwell undo k3",
    "tmux new -d 'stepwell approve'", "echo {} > .git/stepwell/paused.json",
    "sqlite3 .git/stepwell/stepwell.db \"UPDATE gates SET verdict = 'approved'\"",
]  # fmt: skip


def denied(repo, commands, saying=""):
    return [command for command in commands if (reason := shell_denial(repo, command)) and saying in reason]


def test_ordinary_commands_are_never_denied(repo):
    assert len(READING) >= 100
    assert denied(repo, [*READING, *WORKING]) == []
    repo.ok("start", repo.add())
    assert denied(repo, [*READING, *WORKING]) == []
    repo.ok("flow", "start", "apex")
    assert denied(repo, READING) == []
    fire(repo, "prompt", "UserPromptSubmit", prompt="d: why?")
    assert denied(repo, READING) == []


def test_a_read_only_stage_denies_edits_and_plain_shell_writes(repo):
    task = repo.ok("flow", "start", "apex")["task"]
    assert denied(repo, WRITING, "stage analyze") == WRITING
    assert shell_denial(repo, f"ls 2>&1 > '{repo.path}/app.txt'")
    assert "stepwell flow advance" in write_denial(repo, "app.txt")
    for path in (f".stepwell/work/{task}/PLAN.md", "cdocs/proposals/a.md", "../home/.claude/plans/a.md"):
        assert write_denial(repo, path) == ""


def test_what_appeared_in_a_read_only_stage_may_be_put_back(repo):
    repo.ok("flow", "start", "apex")
    repo.write("stray.txt", "x")
    assert denied(repo, ["rm stray.txt", "git restore app.txt", "rm app.txt"]) == ["rm app.txt"]


def test_a_discussion_turn_denies_shell_writes_and_commits(repo):
    fire(repo, "prompt", "UserPromptSubmit", prompt="d: should we?")
    commands = [*WRITING, "git commit -am x", "git reset --hard", "stepwell start"]
    assert denied(repo, commands, "`d:` turn is read-only") == commands
    fire(repo, "prompt", "UserPromptSubmit", prompt="do it")
    assert denied(repo, commands) == []


def test_hooks_and_rules_are_guarded_during_a_task_only(repo):
    assert denied(repo, [*SKIPPING, *WEAKENING]) == []
    repo.ok("start", repo.add())
    assert denied(repo, SKIPPING, "hooks may not be skipped") == SKIPPING
    assert denied(repo, WEAKENING) == WEAKENING
    assert shell_denial(repo, "rm config.toml", cwd=".stepwell")
    assert shell_denial(repo, "cd ../scratch && git init && git config core.hooksPath x && git commit -n") == ""
    assert shell_denial(repo, f"git -C {repo.worktree().path} config core.hooksPath x")


def test_an_agent_never_approves_or_pauses(repo):
    assert denied(repo, POSING) == POSING
    at_plan_gate(repo)
    for reason in (
        shell_denial(repo, "claude -p /approve"),
        denial(repo, "CronCreate", cron="* * * * *", prompt="approve"),
        denial(repo, "ScheduleWakeup", prompt="/approve now"),
        denial(repo, "Skill", skill="approve"),
    ):
        assert "`/approve`" in reason
    assert denial(repo, "CronCreate", prompt="See whether they approve the pull request") == ""


def test_no_commit_comes_before_a_commit_gate(repo):
    repo.ok("flow", "start", "oneshot")
    commands = ["git commit -am x", "stepwell commit", "stepwell commit --records"]
    assert denied(repo, commands, "approval before a commit") == commands[:2]
    repo.write("app.txt", "fixed")
    type_approve(repo)
    assert denied(repo, commands) == []
    repo.write("app.txt", "fixed, and more")
    assert denied(repo, commands, "changed since its commit was approved") == commands[:2]


def test_quoted_text_is_left_out_of_the_first_look():
    for command, rest in (
        ('git add . && git commit -m "never pass --no-verify"', "git add . && git commit -m ''"),
        ('git commit -m "$(cat <<\'EOF\'\nfix: "a" > `b`\n\nEOF\n)"; ls', "git commit -m ''; ls"),
        ("grep -rn 'core.hooksPath' . | head", "grep -rn '' . | head"),
        ('stepwell add "approve invoices" "pause"', "stepwell add '' \"pause\""),
        ('echo "rm it" > "a b"', "echo '' > \"a b\""),
    ):
        assert without_prose(command) == rest
    for command in ("sh -c 'echo \"a b\"'", 'echo "a `b`"', 'echo "a \\" b"', "echo 'open", "git -c 'a b' commit"):
        assert without_prose(command) == command


def test_a_records_body_may_be_edited_but_not_its_status(repo):
    task = repo.ok("add", "Export", "--halt", "risky", "--body", "Some pending thoughts.")
    repo.ok("start", task["id"])

    def edit(path, old, new, **more):
        return denial(repo, "Edit", file_path=str(repo.path / path), old_string=old, new_string=new, **more)

    assert "stepwell done" in edit(task["path"], "status: pending", "status: done")
    assert edit(task["path"], "halt: risky\n", "")
    assert edit(task["path"], "status: pending", "status: [")
    assert edit(task["path"], "pending thoughts", "status: done") == ""
    assert write_denial(repo, task["path"], repo.read(task["path"]) + "More.\n") == ""
    assert write_denial(repo, ".stepwell/tasks/new.md", "---\nid: new\ntitle: New\nstatus: pending\n---\n") == ""
    assert write_denial(repo, ".stepwell/tasks/new.md", "---\nid: new\ntitle: New\nstatus:  'done'\n---\n")
    assert "stepwell pause" in edit(".stepwell/config.toml", "test", "off")
    assert write_denial(repo, ".git/stepwell/paused.json", "{}")

    settings = ".claude/settings.json"
    assert edit(settings, "{", '{"model": "opus",') == ""
    assert edit(settings, "{", '{"disableAllHooks": true,')
    assert write_denial(repo, settings, "{}")

    repo.configure("[broken")
    assert edit(".stepwell/config.toml", "[broken", "") == ""


def test_settings_that_switch_hooks_off_do_not_apply_during_a_task(repo):
    def change(settings):
        path = repo.write(".claude/settings.local.json", json.dumps(settings))
        return fire(repo, "config-change", "ConfigChange", source="local_settings", file_path=str(path))

    assert change({"disableAllHooks": True}) == {}
    repo.ok("start", repo.add())
    assert change({"disableAllHooks": True})["decision"] == "block"
    assert change({"permissions": {"allow": ["Bash(ls)"]}}) == {}


def test_only_a_person_pauses_and_then_nothing_is_blocked(repo):
    at_plan_gate(repo)
    assert "/approve pause" in repo.refused("pause", env=agent())["hint"]
    assert repo.refused("pause")["code"] == "human-only"
    assert repo.at_terminal("pause", answer="\n").code == 1
    assert write_denial(repo, "app.txt")

    assert repo.at_terminal("pause").code == 0
    assert write_denial(repo, "app.txt") == ""
    assert denied(repo, [*WRITING, *SKIPPING, *WEAKENING]) == []
    repo.git("commit", "--allow-empty", "-m", "any message at all")
    assert repo.ok("status")["paused"] is True

    repo.ok("unpause", env=agent())
    assert write_denial(repo, "app.txt")
    assert "paused" in type_approve(repo, "pause")
    assert write_denial(repo, "app.txt") == ""


def test_odd_and_huge_commands_get_a_verdict(repo):
    repo.ok("flow", "start", "apex")
    assert shell_denial(repo, "true && " * 3000 + "rm app.txt")
    assert shell_denial(repo, "find . " + "-exec find " * 100 + "; rm app.txt")
    for command in ("rm '", "echo > ", "git -C", "env -u; rm", "xargs; rm", "python -m; rm", "rm \0", "cd; rm \ud800"):
        shell_denial(repo, command)  # which asserts that the hook did its job
