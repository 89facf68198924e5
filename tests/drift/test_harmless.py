"""What people and git do all day raises no alarm."""

import os

import pytest
from support.drifting import (
    STATE,
    accept_decision,
    alarms,
    faults,
    findings,
    kinds,
    repair,
    shallow_clone,
)
from support.prepared import judge_messages


def test_following_the_protocol_finds_nothing_at_any_checkpoint(project):
    judge_messages(project)
    steps = [
        lambda: project.ok("start", "1.1"),
        lambda: project.write("parser.txt", "half\n"),
        lambda: project.ok("commit", "-m", "half a parser"),
        lambda: project.ok("done"),
        lambda: project.ok("handoff", "--notes", "Mind the tabs"),
        lambda: project.ok("commit", "--records"),
        lambda: accept_decision(project),
        lambda: project.finish("1.2"),
        lambda: project.ok("phase", "close"),
        lambda: project.ok("phase", "add", "More"),
        lambda: project.finish(project.add("Extra", "--phase", "2")),
        lambda: project.ok("commit", "--records"),
        lambda: project.at_terminal("phase", "rollback", "1"),
        lambda: project.ok("handoff", "--commit"),
    ]
    for number, step in enumerate(steps):
        step()
        assert findings(project) == [], number
    assert project.ok("show", "2.1")["status"] == "pending"
    assert faults(project) == []
    clone = project.clone()
    assert findings(clone) == findings(clone, "audit", "--strict") == []


def test_a_release_tag_a_touch_and_uncommitted_records_are_nothing(closed):
    closed.git("tag", "-a", "v1.0", "-m", "release")
    for name in closed.files():
        os.utime(closed.path / name)
    closed.add("Later")
    assert findings(closed) == []
    assert "last-tag: phase-1-core-closed" in closed.run("drift", "--verbose").out


def test_a_new_worktree_and_a_shallow_clone(closed):
    closed.ok("handoff", "--commit")
    assert kinds(closed.worktree()) == [("branch-mismatch", "notice")]
    shallow = shallow_clone(closed)
    assert kinds(shallow) == [("tag-mismatch", "notice")]
    assert kinds(shallow, "audit") == [("history-shallow", "notice")]
    assert "--unshallow" in shallow.refused("audit", "HEAD~3..HEAD")["hint"]
    repair(shallow, "tag-mismatch", "notice")
    assert findings(shallow) == []


def test_remarks_and_placeholders_in_state_md(project):
    head = project.git("rev-parse", "HEAD")
    project.ok("drift", "--accept")
    project.replace(STATE, head[:12], f"`{head[:20]}` (the plan)")
    project.replace(STATE, "** main", "** `main` (pushed)")
    project.replace(STATE, "changes:** none", "changes:** none (working tree clean)")
    project.replace(STATE, "## Next action", "## Next\xa0action ")
    project.write(
        STATE, "\ufeff" + (project.read(STATE) + "Write <short-sha> on <YYYY-MM-DD>.\n").replace("\n", "\r\n")
    )
    assert findings(project) == []
    project.write("app.txt", "two\n")
    assert kinds(project) == [("uncommitted-mismatch", "notice")]


def test_notes_shortened_in_an_editor_that_adds_no_line_end(project):
    project.ok("handoff", "--notes", "Mind the tabs and spaces")
    project.replace(STATE, " and spaces\n", "")
    assert findings(project) == []


@pytest.fixture
def diverged(closed, planned_once):
    """The phase was done on the branch `feature`, while `main` moved on."""
    closed.git("branch", "-m", "feature")
    closed.ok("handoff", "--commit")
    closed.git("switch", "-qc", "main", planned_once.git("rev-parse", "HEAD"))
    closed.write("other.txt", "a teammate's\n")
    closed.commit_all("Another change")
    return closed


def test_a_rebase(diverged):
    diverged.git("rebase", "-q", "main", "feature")
    assert kinds(diverged) == [("commit-mismatch", "notice")]
    assert kinds(diverged, "audit") == [("evidence-unconfirmed", "notice")] * 3
    assert diverged.run("audit", "--strict").code == 1


def test_a_merge_keeps_every_proof(diverged):
    diverged.git("merge", "-q", "--no-edit", "feature")
    assert alarms(diverged) == []
    assert findings(diverged, "audit") == []


@pytest.mark.parametrize("message", ["git's", "a forge's", "retyped"])
def test_a_squash_merge(diverged, message):
    bodies = diverged.git("log", "--reverse", "--format=* %B", "main..feature")
    diverged.git("merge", "-q", "--squash", "feature")
    assert alarms(diverged) == []
    flags = {"git's": ["--no-edit"], "a forge's": ["-m", f"The core (#7)\n\n{bodies}"], "retyped": ["-m", "The core"]}
    judge_messages(diverged)
    diverged.git("commit", "-q", *flags[message])
    diverged.git("branch", "-qD", "feature")
    clone = diverged.clone()
    assert alarms(diverged) == alarms(clone) == alarms(clone, "audit") == []


def test_undoing_a_closing_commit_with_reset_or_revert(project):
    project.finish("1.1")
    clone = project.clone()
    clone.git("reset", "-q", "HEAD~1")
    assert alarms(clone) == []
    project.git("revert", "--no-edit", "HEAD")
    assert project.ok("show", "1.1")["status"] == "pending"
    assert alarms(project) == []
    project.git("revert", "--no-edit", "HEAD")
    assert alarms(project) == findings(project, "audit") == []


def test_renaming_the_branch_or_rebasing_under_a_task(project):
    project.ok("start", "1.1")
    project.git("branch", "-m", "trunk")
    assert alarms(project) == []
    project.git("rebase", "-q", "-i", "HEAD~1", env={"GIT_SEQUENCE_EDITOR": "echo break >"})
    assert alarms(project) == []


def test_notices_say_how_the_world_moved_and_accept_settles_them(project):
    project.write("app.txt", "two\n")
    assert repair(project, "uncommitted-mismatch", "notice")["actual"] == "1 file"
    project.commit_all("Tweak the app")
    assert "1 new commit" in repair(project, "commit-mismatch", "notice")["actual"]
    project.git("switch", "-qc", "spike")
    assert repair(project, "branch-mismatch", "notice")["expected"] == "main"
    project.git("tag", "-d", "protocol-initialised")
    assert repair(project, "tag-mismatch", "notice")["expected"] == "protocol-initialised"
