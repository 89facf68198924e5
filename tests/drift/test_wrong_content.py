"""A closing commit that does not hold what its evidence names."""

import pytest
from support.drifting import accept_decision, alarms, findings, kinds, repair, run_fix, shallow_clone
from support.prepared import judge_messages

WIPE = "commit-deletes-project"


def wipe(repo, trailers=None):
    """What `git commit` makes when its scratch index has gone: an empty tree. The real index and the files stay."""
    repo.ok("start", "1.1")
    repo.write("parser.txt", "work\n")
    task, work = repo.ok("show", "1.1")["id"], repo.ok("check")["work"]
    message = "feat(1.1): Parse\n\n" + (trailers or f"Stepwell-Task: {task}\nStepwell-Evidence: verified {work}")
    repo.git("commit", "-qm", message, env={"GIT_INDEX_FILE": str(repo.path.parent / "gone")})
    assert repo.git("ls-tree", "HEAD") == ""
    judge_messages(repo)


@pytest.mark.parametrize("trailers", [None, "Stepwell-Records: 1"])
@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_commit_that_deletes_every_file(project, trailers, is_pushed):
    accept_decision(project)
    before = project.git("rev-parse", "HEAD^{tree}")
    wipe(project, trailers)
    assert alarms(project, "audit") == alarms(project, "drift", "--accept") == [WIPE]
    assert WIPE in project.brief()
    if is_pushed:
        project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert ("reset" in repair(project, WIPE, "alarm")["fix"]) != is_pushed
    assert project.git("rev-parse", "HEAD^{tree}") == before
    assert project.ok("done")["result"] == "verified"
    assert findings(project, "audit") == []


def test_a_clone_of_it_has_no_records_and_is_told_why(project):
    wipe(project)
    clone, shallow = project.clone(), shallow_clone(project)
    assert alarms(clone, "audit") == alarms(shallow, "audit") == [WIPE]
    run_fix(shallow, findings(shallow)[0]["fix"])
    for each in (clone, shallow):
        repair(each, WIPE, "alarm")
        assert each.read("app.txt") == "one\n"
        assert findings(each, "audit") == []


def test_committing_only_the_records_again_repairs_nothing(project):
    wipe(project)
    project.git("commit", "-qm", "chore: records", "--", ".stepwell")
    assert alarms(project, "audit") == [WIPE]
    repair(project, WIPE, "alarm")


def test_a_closing_that_keeps_only_the_records(project):
    project.finish("1.1")
    project.git("rm", "-rq", "--", ".", ":!.stepwell")
    project.git("commit", "-q", "--amend", "--no-edit")
    clone = project.clone()
    assert alarms(project) == alarms(clone, "audit") == [WIPE]
    repair(clone, WIPE, "alarm")


def test_removing_stepwell_or_deleting_files_as_a_task_is_no_alarm(project):
    project.ok("start", "1.1")
    project.git("rm", "-rq", "--", ".", ":!.stepwell")
    project.ok("done")
    assert findings(project, "audit") == []
    project.git("rm", "-rq", ".stepwell")
    project.git("commit", "-qm", "Do without Stepwell")
    assert project.refused("drift")["code"] == project.refused("audit")["code"] == "not-initialised"


def amend(repo, name):
    repo.write(name, "never checked\n")
    repo.git("add", name)
    repo.git("commit", "-q", "--amend", "--no-edit")


def test_amended_content_is_an_alarm_until_it_is_checked(project):
    project.finish("1.1")
    assert alarms(project) == []
    amend(project, "extra.txt")
    assert alarms(project, "audit") == alarms(project, "drift", "--accept") == ["evidence-mismatch"]
    assert kinds(project.clone(), "audit") == [("evidence-unconfirmed", "notice")]
    found = repair(project, "evidence-mismatch", "alarm")
    assert (found["fix"], found["actual"]) == ("stepwell check", "it was amended with other content: extra.txt")
    assert alarms(project, "audit") == []


def test_amended_content_that_is_red_reopens_the_task(project):
    project.finish("1.1")
    amend(project, "broken")
    assert project.run("check").code == 1
    assert "reopen" in repair(project, "evidence-mismatch", "alarm")["fix"]
    assert alarms(project, "audit") == []


def test_a_closing_commit_made_with_other_content(project):
    """As when a git hook rewrites a file, and `done` is killed before it can look."""
    project.finish("1.1")
    message = project.git("log", "-1", "--format=%B")
    project.git("reset", "-q", "--soft", "HEAD^")
    project.git("reflog", "expire", "--expire=all", "--all")
    project.write("1.1.txt", "rewritten\n")
    project.commit_all(message)
    assert "made with other content: 1.1.txt" in repair(project, "evidence-mismatch", "alarm")["actual"]


REWORD = "commit -q --amend --no-edit --signoff"


@pytest.mark.parametrize(
    "moves",
    [
        [REWORD],
        ["rebase -q other", REWORD],
        ["switch -q other", "cherry-pick main", REWORD],
        ["switch -q other", "cherry-pick -n main", "commit -q --no-edit"],
        ["switch -q other", "merge -q --squash main", "commit -q -C main"],
        ["rm -q app.txt", "commit -q --fixup HEAD", "rebase -q -i --autosquash HEAD~2", REWORD],
    ],
)
def test_rewritten_history_raises_no_alarm(project, moves):
    project.git("switch", "-qc", "other")
    project.write("other.txt", "a teammate's\n")
    project.commit_all()
    project.git("switch", "-q", "main")
    project.finish("1.1")
    for move in moves:
        project.git(*move.split(), env={"GIT_SEQUENCE_EDITOR": "true"})
        assert alarms(project) == alarms(project, "audit") == [], move


def test_a_partial_closing_and_a_moved_documents_folder_raise_no_alarm(project):
    project.write("scratch.txt", "left out\n")
    assert project.finish("1.1")["result"] == "partial"
    project.git("clean", "-qf")
    project.write("notes/a.md", "a\n")
    project.commit_all()
    project.configure('[documents]\nfolder = "notes"')
    assert project.finish("1.2")["result"] == "verified"
    assert alarms(project) == alarms(project, "audit") == []
