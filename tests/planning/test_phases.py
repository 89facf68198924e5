import pytest
from support.planning import approve, fields, git_hook, refused_unchanged, steps
from support.prepared import judge_messages
from support.repo import agent

from stepwell.model.phase import PhaseText
from stepwell.store.records.frontmatter import Page
from stepwell.store.records.phase_files import criteria_in, criterion_of, new_phase_text, text_of

FIRST = ".stepwell/phases/1-storage.md"
TAG = "phase-1-storage-closed"


def one_phase(repo, *criteria):
    repo.ok("phase", "add", "Storage", *(word for each in criteria for word in ("--criterion", each)), "--commit")


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Migrations apply: `make migrate`", "make migrate"),
        ("`make check`", "make check"),
        ("`pytest -q` passes.", "pytest -q"),
        ("`schema.sql` loads: `` test `wc -l < a` = 1 ``.", "test `wc -l < a` = 1"),
        ("`README.md` explains the set-up", None),
        ("Nobody needs `git reset --hard`", None),
        ("Files: `a.py` and `b.py`", None),
        ("The demo looks right", None),
    ],
)
def test_only_a_code_span_in_a_commands_place_is_run(text, command):
    assert criterion_of(text).command == command


def test_no_criterion_is_lost_for_its_shape():
    text = "All must hold:\n\n1. [x] One\n   * Two:\n     `make two`\n\n<!-- a hint -->\n\nThree, in prose.\n"
    found = [(each.text, each.command) for each in criteria_in(text)]
    assert found == [("One", None), ("Two: `make two`", "make two"), ("Three, in prose.", None)]


def test_phases_and_steps_are_numbered_in_order(repo):
    for title in ("Storage", "Web: UI"):
        repo.ok("phase", "add", title)
    repo.ok("phase", "add", "Between", "--number", "1a")
    repo.add("Schema", "--phase", "1")
    repo.add("Queries", "--phase", "1")
    listed = repo.ok("phase", "list")["phases"]
    assert [(each["number"], each["status"]) for each in listed] == [
        ("1", "current"),
        ("1a", "planned"),
        ("2", "planned"),
    ]
    assert [step["step"] for step in listed[0]["steps"]] == ["1.1", "1.2"]
    assert refused_unchanged(repo, "phase", "add", "Again", "--number", "2")["code"] == "phase-exists"


@pytest.mark.parametrize("goal", ["## Done criteria\n- `rm app.txt`", "An open block:\n```\ncode", "<!-- open"])
def test_a_goal_cannot_add_or_hide_a_criterion(goal):
    wanted = [criterion_of("It builds: `make`")]
    path, text = new_phase_text("1", "A", PhaseText(goal=goal, criteria=wanted))
    assert text_of(Page(text, path)).criteria == wanted


def test_criteria_under_a_label_are_found():
    page = Page("---\n---\n## Goal\nFast.\n\n**Success criteria:**\n- `make`\n", "1-a.md")
    assert [each.command for each in text_of(page).criteria] == ["make"]


def test_criteria_and_deferred_items_in_the_frontmatter_count():
    items = '["Builds: `make`", {text: Runs, command: sh run.sh}, {command: "true"}, Looks: fine]'
    text = text_of(Page(f"---\ndone_criteria: {items}\ndeferred: Later\n---\n## Done criteria\n- Last\n", "1-a.md"))
    assert [each.command for each in text.criteria] == ["make", "sh run.sh", "true", None, None]
    assert (text.criteria[3].text, text.deferred) == ("Looks: fine", ["Later"])


def test_a_phase_written_as_plain_markdown_is_read_and_closed(repo):
    body = "# Phase 1 \u2014 Storage: files\r\n\r\n## Done criteria\r\n- [ ] It runs: `true`\r\n"
    repo.write(FIRST, f"\ufeff{body}")
    [phase] = repo.ok("phase", "list")["phases"]
    assert (phase["title"], phase["criteria"][0]["command"], phase["closed"]) == ("Storage: files", "true", None)
    repo.ok("phase", "defer", "Later")
    assert repo.ok("phase", "close")["closed"] == repo.ok("phase", "list")["phases"][0]["closed"]
    assert repo.read(FIRST).startswith("\ufeff---\r\nclosed:") and f"---\r\n\r\n{body}" in repo.read(FIRST)
    repo.replace(FIRST, "\ufeff---", "--")
    assert "no frontmatter" in repo.ok("phase", "list")["problems"][0]["message"]


def test_a_refusal_names_everything_that_is_missing(repo):
    one_phase(repo)
    step = repo.add("Schema", "--phase", "1")
    blocker = repo.ok("issue", "open", "Crash", "--severity", "blocker")["id"]
    typed = repo.ok("add", "Typed", "--phase", "1")
    repo.replace(typed["path"], "status: pending", "status: done\nclosed: {result: verified}")
    repo.write("app.txt", "changed\n")
    error = refused_unchanged(repo, "phase", "close")
    assert error["missing"] == ["open-steps", "open-blocker", "no-evidence", "dirty-tree"]
    for command in (f"start {step}", f"issue close {blocker}", f"done {typed['id']}", "commit"):
        assert f"`stepwell {command}`" in error["hint"]


def test_an_unreadable_task_may_be_an_open_step(repo):
    one_phase(repo)
    repo.write(".stepwell/tasks/x.md", "---\nid: x\n<<<<<<< HEAD\n")
    assert "x.md:3" in refused_unchanged(repo, "phase", "close")["message"]


def test_checks_and_commands_come_first_and_an_approval_lapses_with_the_code(repo):
    one_phase(repo, "It is built: `test -f built`", "The demo looks right")
    repo.write("broken", "")
    repo.commit_all()
    assert "Check `test` is red" in refused_unchanged(repo, "phase", "close")["message"]
    repo.git("mv", "broken", "other")
    repo.commit_all()
    assert "test -f built" in refused_unchanged(repo, "phase", "close")["hint"]
    repo.git("mv", "other", "built")
    repo.commit_all()
    error = refused_unchanged(repo, "phase", "close", env=agent())
    assert "The demo looks right" in error["message"]
    assert "stepwell approve phase-1" in error["hint"]
    approve(repo)
    repo.write("app.txt", "after the demo\n")
    repo.commit_all()
    assert repo.refused("phase", "close")["code"] == "needs-approval"
    approve(repo)
    closed = repo.ok("phase", "close", env=agent())["closed"]
    assert [each["result"] for each in closed["criteria"]] == ["green", "approved"]
    assert (closed["result"], closed["approvals"][0]["gate"]) == ("verified", "criteria")
    assert repo.git("rev-parse", TAG) == repo.git("rev-parse", "HEAD")
    assert repo.git("status", "--porcelain") == ""


def test_an_agent_cannot_delete_the_criterion_that_it_cannot_meet(repo):
    one_phase(repo, "It is fast: `false`")
    repo.replace(FIRST, "`false`", "`true`")
    repo.commit_all()
    assert "It is fast: `false`" in refused_unchanged(repo, "phase", "close", env=agent())["message"]
    repo.ok("phase", "close")


def test_nor_edit_a_blocker_away(repo):
    one_phase(repo)
    issue = repo.ok("issue", "open", "Crash", "--severity", "blocker")
    repo.replace(issue["path"], "status: pending", "status: dropped")
    assert "the blocker" in refused_unchanged(repo, "phase", "close", env=agent())["message"]
    repo.ok("commit", "--records")
    (repo.path / issue["path"]).unlink()
    repo.ok("commit", "--records")
    assert "the blocker" in refused_unchanged(repo, "phase", "close", env=agent())["message"]
    repo.git("revert", "--no-edit", "HEAD")
    repo.ok("drop", issue["id"])
    repo.ok("phase", "close", env=agent())


def test_deferred_items_become_steps_of_the_next_phase_or_loose_tasks(repo):
    judge_messages(repo)
    repo.configure('[phases]\ntag_format = "milestone/{n}"\n[commit]\nstyle = "steps"')
    one_phase(repo)
    repo.ok("phase", "add", "Web")
    repo.add("Pages", "--phase", "2")
    repo.write(FIRST, repo.read(FIRST).replace("\n", "\r\n") + "\r\n- <item> - <reason>\r\n")
    repo.ok("phase", "defer", "Cache plans \u2014 not slow yet")
    [carried] = repo.ok("phase", "close")["carried"]
    assert steps(repo)["2.2"] == ("Cache plans", "pending")
    assert "not slow yet" in repo.git("show", f"milestone/1:{carried['path']}")
    assert "\n" not in repo.read(FIRST).replace("\r\n", "")
    for step in ("2.1", "2.2"):
        repo.ok("drop", step)
    repo.ok("phase", "defer", "Dark mode")
    assert [(task["title"], task["step"]) for task in repo.ok("phase", "close")["carried"]] == [("Dark mode", None)]


def test_a_foreign_tag_and_a_refusing_hook_change_nothing(repo):
    one_phase(repo)
    repo.ok("phase", "defer", "Later")
    repo.git("tag", TAG)
    assert refused_unchanged(repo, "phase", "close")["code"] == "tag-exists"
    repo.git("tag", "-d", TAG)
    git_hook(repo, "pre-commit", "echo not today; exit 1")
    assert "not today" in refused_unchanged(repo, "phase", "close")["message"]


def test_closing_again_repairs_a_missing_tag_and_a_typed_closing(repo):
    one_phase(repo)
    repo.replace(FIRST, "title:", "closed: true\ntitle:")
    commit = repo.ok("phase", "close", "1")["commit"]
    assert fields(repo, FIRST)["closed"]["result"] == "verified"
    repo.git("tag", "-d", TAG)
    repo.write("app.txt", "later\n")
    repo.commit_all()
    assert repo.ok("phase", "close", "1")["commit"] is None
    assert repo.git("rev-parse", TAG) == commit
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), repo.path.parent / "shallow")
    shallow = type(repo)(repo.path.parent / "shallow", repo.env)
    assert "git fetch --tags" in shallow.refused("phase", "close", "1")["hint"]
