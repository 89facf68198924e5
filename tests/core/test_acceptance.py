"""Acceptance commands: where they run, and that only a person lets one go."""

import pytest
from support.night import Night
from support.planning import approve, fields, refused_unchanged
from support.prepared import copied
from support.repo import agent

from stepwell.planning.plan_checks import checks_under

WANTED = "test -f wanted.txt"
LISTED = f"acceptance_commands:\n  - {WANTED}\n"


@pytest.fixture
def repo(light, tmp_path, env):
    return copied(light, tmp_path, env)


def by_hand(repo, front=LISTED):
    repo.write(".stepwell/tasks/t.md", f"---\nid: t\ntitle: T\nstatus: pending\n{front}---\n")


def asked(repo, *args):
    error = repo.refused(*args, env=agent())
    assert error["code"] == "needs-approval", error
    return error["gate"]


def test_they_run_in_check_and_done_and_the_closing_says_who_wrote_them(repo):
    task = repo.ok("add", "Make it", "--check", WANTED, "--type", "docs")
    assert [each["name"] for each in repo.ok("check")["checks"]] == ["test"]
    repo.ok("start", env=agent())
    repo.write("other.txt", "x")
    repo.ok("edit", task["id"], "--check", "test -f other.txt", "--type", "chore", env=agent())
    repo.ok("release", env=agent())
    repo.ok("start", env=agent())
    ran = repo.run("--json", "check", env=agent()).json["checks"]
    assert [(each["name"], each["result"]) for each in ran] == [
        ("test", "green"),
        ("accept-1", "red"),
        ("accept-2", "green"),
    ]
    assert repo.ok("check", "accept-2")["green"]
    assert "`accept-1` is red" in repo.refused("done", env=agent())["message"]
    repo.write("wanted.txt", "x")
    closed = repo.ok("done", env=agent())["closed"]
    assert [each["name"] for each in closed["checks"]] == ["test", "accept-1", "accept-2"]
    assert [(each["before_start"], each["same_session"]) for each in closed["acceptance"]] == [
        (True, False),
        (False, True),
    ]
    assert repo.git("log", "-1", "--format=%s") == f"chore({task['id']}): Make it"
    assert [each.get("session") for each in fields(repo.clone(), task["path"])["acceptance_authors"]] == [None, "s1"]


def test_wrong_values_are_refused(repo):
    task = repo.add("T", "--check", WANTED)
    for args in (
        ("add", "U", "--type", "feature"),
        ("edit", task, "--check", " "),
        ("edit", task, "--remove-check", "2"),
    ):
        assert repo.run(*args).code == 2


def test_a_person_removes_one_and_an_agent_asks(repo):
    task = repo.add("T", "--check", "false", "--check", WANTED, "--check", "true")
    assert repo.ok("edit", task, "--remove-check", "accept-1")["acceptance_commands"] == [WANTED, "true"]
    assert WANTED in asked(repo, "edit", task, "--remove-check", "1")["question"]
    approve(repo)
    assert repo.ok("edit", task, "--remove-check", "1", env=agent())["acceptance_commands"] == ["true"]
    assert repo.finish(task, env=agent())["closed"]["result"] == "verified"


@pytest.mark.parametrize("route", ["before start", "committed before start", "after start", "restart", "typed done"])
def test_one_that_goes_from_the_file_needs_approval(repo, route):
    by_hand(repo)
    repo.commit_all()
    if route in ("after start", "restart"):
        repo.ok("start", env=agent())
    by_hand(repo, "acceptance_commands: ['true']\n")
    if route == "restart":
        repo.ok("release", env=agent())
    if route == "committed before start":
        repo.commit_all()
    if route == "typed done":
        repo.replace(".stepwell/tasks/t.md", "pending", "done")
    else:
        repo.ok("start", env=agent())
    repo.write("work.txt", "x")
    assert asked(repo, "done", "t")["kind"] == "changed-acceptance"
    approve(repo)
    assert [each["gate"] for each in repo.ok("done", "t", env=agent())["closed"]["approvals"]] == ["changed-acceptance"]
    repo.ok("reopen", "t", "--commit")
    assert repo.finish("t", env=agent())["closed"]["approvals"] == []


def test_one_that_was_never_committed_is_owed_too_and_so_is_a_drop(repo):
    task = repo.ok("add", "T", "--check", WANTED)
    repo.write(task["path"], f"---\nid: {task['id']}\ntitle: T\nstatus: pending\n---\n")
    assert asked(repo, "drop", task["id"])["kind"] == "drop"
    approve(repo)
    assert repo.ok("drop", task["id"], env=agent())["status"] == "dropped"
    assert repo.ok("drop", repo.add(), env=agent())["status"] == "dropped"


def test_a_person_who_edits_the_file_before_the_start_is_not_asked(repo):
    by_hand(repo)
    repo.commit_all()
    by_hand(repo, "acceptance_commands: test -f t.txt\n")
    assert repo.finish("t")["closed"]["checks"][1]["command"] == "test -f t.txt"


@pytest.mark.parametrize("shape", ["\n  - grep a: b", " {test: make}", "\n  - [ -f a ]"])
def test_a_shape_that_cannot_be_read_stops_the_closing(repo, shape):
    by_hand(repo, f"acceptance_commands:{shape}\n")
    repo.ok("start", "t")
    repo.write("work.txt", "x")
    for command in ("check", "done"):
        assert repo.refused(command)["message"].startswith(".stepwell/tasks/t.md:5: `acceptance_commands` must be")


def test_a_run_holds_the_merged_code_to_them(repo):
    night = Night(repo)
    shed = "printf -- '---\\nid: %s\\ntitle: T\\nstatus: pending\\n---\\n' $t > .stepwell/tasks/$t.md; echo x > $t.txt"
    night.task("shed", shed, acceptance_commands=[WANTED])
    # Ignored files are in the agent's worktree only, so this is green there and red where it lands.
    night.task("local", "echo x > local.txt; echo x > only.log", acceptance_commands=["test -f only.log"])
    night.task("good", acceptance_commands=["test -f good.txt"])
    repo.write(".gitignore", "*.log\n")
    night.save()
    report = night.report()
    parked = {each["id"]: each["reason"] for each in report["parked"]}
    assert report["done"] == ["good"]
    assert "accept-1" in parked["local"]
    assert WANTED in parked["shed"]


PLAN = "## Phase 1: One\n- Make it\n  - check: `{}`\n  - Check: that `make` works\n- Other\n"


def test_a_plan_adds_them_aloud_and_an_agent_asks_to_change_them(repo):
    repo.write("PLAN.md", PLAN.format(WANTED))
    said = repo.run("plan", "apply", "PLAN.md", env=agent()).out
    assert f"Step 1.1: added the acceptance command {WANTED}" in said
    assert "stays text: - Check: that `make` works" in said
    assert repo.ok("show", "1.1")["body"] == "- Check: that `make` works"
    repo.ok("edit", "1.1", "--check", "true")
    assert repo.ok("plan", "apply", "PLAN.md", env=agent())["changes"] == []
    for text, kind in ((PLAN.format("make"), "changed-acceptance"), ("## Phase 1: One\n- Other\n", "drop")):
        repo.write("PLAN.md", text)
        assert refused_unchanged(repo, "plan", "apply", "PLAN.md", env=agent())["gate"]["kind"] == kind
        approve(repo)
        task = repo.ok("show", "1.1")["id"]
        repo.ok("plan", "apply", "PLAN.md", env=agent())
        assert repo.ok("show", task)["acceptance_commands"] == ["true", "make"]
    assert repo.ok("show", task)["status"] == "dropped"


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("- check: `grep 'a  b' f`", "grep 'a  b' f"),
        ("* **Check:** `make`.", "make"),
        ("1. [ ] check: `` test `id -u` = 0 ``", "test `id -u` = 0"),
        ("- check: `make` and `make lint`", None),
        ("- check: `make` passes", None),
        ("- check: `make`\n  fails at first", None),
        ("- check: make", None),
        ("- check: ` `", None),
        ("- check: `make \\\n  all`", None),
        ("- checks:\n  - `make`", None),
        ("- Notes\n  - check: `make`", None),
        ("check: `make`", None),
    ],
)
def test_only_a_line_with_one_code_span_is_a_command_and_its_near_misses_are_named(text, command):
    found = checks_under(text)
    assert (found.commands, len(found.unclear)) == (([command], 0) if command else ([], 1))


def test_an_example_in_a_code_block_is_neither():
    found = checks_under("```\n- check: `make`\n```")
    assert found.commands == found.unclear == []
