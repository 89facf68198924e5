"""Each real fault is refused or reported, and the command that the finding names repairs it."""

import pytest
from support.drifting import (
    STATE,
    accept_decision,
    alarms,
    commit_unchecked,
    findings,
    forge,
    kinds,
    path_of,
    repair,
    run_fix,
)
from support.repo import agent

PHASE = ".stepwell/phases/1-core.md"


def test_a_step_ticked_with_no_work(project):
    project.replace(path_of(project, "1.1"), "status: pending", "status: done")
    assert "[control:drift]\ntype: closed-without-evidence\nlevel: alarm\n" in project.brief()
    assert project.run("drift", "--accept").code == 1
    assert repair(project, "closed-without-evidence", "alarm")["fix"].startswith("stepwell done ")
    assert project.ok("show", "1.1")["result"] == "verified"


def test_a_ticked_step_whose_turn_has_not_come_is_reopened(project):
    project.replace(path_of(project, "1.2"), "status: pending", "status: done")
    assert repair(project, "closed-without-evidence", "alarm")["fix"].startswith("stepwell reopen ")


@pytest.mark.parametrize("committed", [False, True])
def test_a_typed_closing(project, committed):
    forge(project, "1.1")
    if committed:
        commit_unchecked(project, "chore: close the step")
        assert alarms(project.clone(), "audit") == ["closed-without-evidence"]
    assert project.run("drift", "--accept").code == 1
    repair(project, "closed-without-evidence", "alarm")
    project.finish("1.1")
    assert findings(project) == findings(project, "audit") == []


@pytest.mark.parametrize("committed", [False, True])
def test_red_tests_recorded_as_green(project, committed):
    project.ok("start", "1.1")
    project.write("broken", "")
    forge(project, "1.1", work=project.run("check", "--json").json["work"])
    if committed:
        commit_unchecked(project, "feat(1.1): parse")
    else:
        assert "was red here" in project.brief()
    assert "was red here" in repair(project, "closed-without-evidence", "alarm")["actual"]


def test_a_cursor_on_a_missing_step(project):
    project.replace(STATE, "1.1 Parse", "9.9 Nothing")
    project.ok("start")
    assert "1.1 Parse" in project.read(STATE)
    (project.path / path_of(project, "1.1")).unlink()
    assert repair(project, "cursor-missing", "alarm")["fix"].startswith("stepwell release ")


def test_an_open_blocker_cannot_be_left_out_and_needs_a_test_to_close(project):
    issue = project.ok("issue", "open", "It crashes", "--severity", "blocker", "--hypothesis", "An empty file")["id"]
    project.ok("handoff", "--next", "Carry on with 1.1", "--notes", "No blockers", "--commit")
    assert project.brief().startswith(f"[stepwell] Next: blocker {issue}")
    project.ok("start", issue)
    project.write("app.txt", "fixed\n")
    assert "regression" in project.refused("done")["message"]
    forge(project, issue, work=project.ok("check")["work"])
    commit_unchecked(project, "fix: the crash")
    assert "no regression test" in findings(project, "audit")[0]["actual"]
    repair(project, "closed-without-evidence", "alarm")


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("unsealed", [False, True])
def test_an_accepted_decision_rewritten(project, committed, unsealed):
    path = accept_decision(project)
    assert findings(project) == []
    project.replace(path, "One file.", "A server.")
    if unsealed:
        project.replace(path, "accepted:", "once:")
    if committed:
        project.commit_all()
        assert alarms(project, "audit") == ["adr-rewritten"]
    repair(project, "adr-rewritten", "alarm")
    assert "One file." in project.read(path)
    project.ok("commit", "--records")
    assert alarms(project) == alarms(project, "audit") == []


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("head", ["---\nstatus: accepted\n---\n# SQLite\n", "# SQLite\n\nStatus: accepted\n"])
def test_a_decision_accepted_by_hand_binds_too(project, committed, head):
    path, text = ".stepwell/decisions/0001-sqlite.md", f"{head}\nOne file.\n"
    project.write(path, text)
    project.ok("commit", "--records")
    project.replace(path, "accepted", "deprecated")
    assert findings(project) == []
    project.write(path, text.replace("One file.", "A server."))
    if committed:
        project.commit_all()
    repair(project, "adr-rewritten", "alarm")
    assert project.read(path) == text


@pytest.mark.parametrize("committed", [False, True])
def test_an_accepted_decision_deleted(project, committed):
    path, renamed = accept_decision(project), ".stepwell/decisions/0001-renamed.md"
    project.git("mv", path, renamed)
    assert findings(project) == []
    project.git("rm", "-qf", renamed)
    if committed:
        project.commit_all()
    repair(project, "adr-rewritten", "alarm")
    assert "One file." in project.read(path)


def test_a_phase_tagged_or_closed_with_open_steps(project):
    assert project.refused("phase", "close")["code"] == "open-steps"
    project.git("tag", "phase-1-core-closed")
    repair(project, "tag-mismatch", "alarm")
    project.replace(PHASE, "title: Core", "title: Core\nclosed: true")
    assert "1.1, 1.2" in repair(project, "closed-without-evidence", "alarm")["actual"]
    closing = f"closed: {{work: {'a' * 40}, result: unverified}}"
    project.replace(PHASE, "title: Core", f"title: Core\n{closing}")
    commit_unchecked(project, "chore: close the phase\n\nStepwell-Phase: 1")
    repair(project, "phase-closed-early", "alarm")


def test_a_closed_phase_whose_tag_is_missing_or_whose_step_is_reopened(closed):
    tagged = closed.git("rev-parse", "phase-1-core-closed")
    closed.git("tag", "-d", "phase-1-core-closed")
    clone = closed.clone()
    assert clone.ok("drift", "--accept")["findings"] == findings(clone) == []
    repair(closed, "tag-mismatch", "notice")
    assert closed.git("rev-parse", "phase-1-core-closed") == tagged
    closed.ok("reopen", "1.2")
    repair(closed, "phase-has-open-steps", "notice")
    assert findings(closed) == []


def test_a_reverted_step_still_ticked(project):
    path = project.finish("1.1")["path"]
    project.git("revert", "--no-commit", "HEAD")
    project.git("checkout", "HEAD", "--", path)
    project.git("commit", "-q", "--no-edit")
    assert alarms(project.clone(), "audit") == ["reverted-but-done"]
    repair(project, "reverted-but-done", "alarm")


def test_code_hidden_in_the_handoffs_commit(project):
    project.write("app.txt", "hidden\n")
    project.git("add", "app.txt")
    project.ok("handoff", "--commit")
    assert project.git("show", "HEAD:app.txt") == "one"
    project.git("commit", "-q", "--amend", "--no-edit")
    assert "app.txt" in repair(project, "code-in-records-commit", "alarm")["actual"]
    assert alarms(project, "audit") == ["code-in-records-commit"]


def test_a_dirty_tree_recorded_as_clean(project):
    project.write("app.txt", "two\n")
    project.ok("handoff")
    project.replace(STATE, "changes:** 1 file", "changes:** none")
    repair(project, "uncommitted-mismatch", "notice")


DAMAGE = {
    "truncated": lambda text: text[: len(text) // 3].encode(),
    "cut in the notes": lambda text: text[:-3].encode(),
    "empty": lambda text: b"",
    "conflict": lambda text: f"{text}<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n".encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_state_file_that_cannot_be_read_is_copied_before_it_is_replaced(project, damage):
    project.ok("handoff", "--notes", "Mind the tabs")
    damaged = DAMAGE[damage](project.read(STATE))
    project.write(STATE, damaged)
    project.ok("start")
    assert project.files()[STATE] == damaged
    repair(project, "state-md-unparseable", "alarm")
    assert project.ok("status")["notes"] == "Mind the tabs"
    (copy,) = project.ok("snapshot", "list")["snapshots"]
    assert (copy["kind"], project.files()[copy["path"]]) == ("kept", damaged)


def test_a_state_file_with_placeholders_or_with_no_git_facts(project):
    project.replace(STATE, "** main", "** <branch>")
    repair(project, "state-md-template", "alarm")
    project.write(STATE, "Something of my own\n\n## Next action\n\n## Notes for next session\n\nKeep this\n")
    repair(project, "state-md-unparseable", "alarm")
    assert project.ok("status")["notes"] == "Keep this"
    assert "Something of my own" in project.read(project.ok("snapshot", "list")["snapshots"][0]["path"])


@pytest.mark.parametrize("record", ["task", "config", "handoff", "decision"])
def test_an_unreadable_record(project, record):
    paths = {
        "task": lambda: path_of(project, "1.1"),
        "config": lambda: ".stepwell/config.toml",
        "handoff": lambda: project.ok("handoff", "--commit")["path"],
        "decision": lambda: accept_decision(project),
    }
    path = paths[record]()
    (project.path / STATE).unlink()
    good = project.read(path)
    project.write(path, f"<<<<<<< HEAD\n{good}")
    assert f"{path}:1" in repair(project, "record-unreadable", "alarm")["actual"]
    assert project.read(path) == good
    assert f"<<<<<<< HEAD\n{good}".encode() in project.files().values()


def test_accept_lets_a_task_go_on_from_another_branch_with_the_work_carried_over(project):
    project.git("switch", "-qc", "spike")
    project.write("spike.txt", "only here\n")
    project.commit_all()
    project.ok("start", "1.1", env=agent())
    project.write("parser.txt", "work\n")
    work = project.ok("commit", env=agent())["commit"]
    project.git("switch", "-q", "main")
    assert project.refused("done", env=agent())["code"] == "branch-switched"
    assert project.refused("drift", "--accept", env=agent("another"))["code"] == "claimed"
    project.git("cherry-pick", work)
    assert repair(project, "branch-mismatch", "alarm")["expected"] == "spike"
    assert project.ok("done", env=agent())["result"] == "verified"


def test_accept_does_not_count_the_other_branchs_commits_as_work_or_shed_the_checks(project):
    project.git("switch", "-qc", "spike")
    project.write("spike.txt", "only here\n")
    project.commit_all()
    project.ok("start", "1.1", env=agent())
    project.git("switch", "-q", "main")
    project.ok("drift", "--accept", env=agent())
    assert project.refused("done", env=agent())["code"] == "nothing-changed"
    project.git("switch", "-qc", "third")
    project.write(".stepwell/config.toml", "format = 1\n")
    project.write("parser.txt", "work\n")
    project.ok("drift", "--accept", env=agent())
    assert project.refused("done", env=agent())["code"] == "needs-approval"


def test_a_branch_without_the_task_in_progress_is_left_again(project):
    project.git("switch", "-qc", "spike")
    project.ok("start", project.add("Only here", "--commit"))
    project.git("switch", "-q", "main")
    assert kinds(project)[0] == ("cursor-missing", "alarm")
    run_fix(project, findings(project)[0]["fix"])
    assert findings(project) == []
