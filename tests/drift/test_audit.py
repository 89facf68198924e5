import shlex
from pathlib import Path

import pytest
import yaml12
from support.drifting import alarms, commit_unchecked, findings, forge, kinds, path_of
from support.repo import BIN

from stepwell.audit.commit_kinds import is_squash


def test_commit_shapes_follow_the_config_that_each_commit_was_made_under(project):
    project.write("a.txt", "")
    commit_unchecked(project, "anything goes outside a task")
    project.write("b.txt", "")
    commit_unchecked(project, "feat(9.9): no such step")
    project.configure('[commit]\nstyle = "conventional"')
    commit_unchecked(project, "be stricter")
    project.replace(".stepwell/config.toml", '"conventional"', '"off"')
    commit_unchecked(project, "be lax")
    found = findings(project.clone(), "audit")
    assert [each["actual"].split("`")[1] for each in found] == ["be lax", "feat(9.9): no such step"]
    assert found[0]["commit"] == project.git("rev-parse", "HEAD")
    assert findings(project, "audit", "HEAD~2..HEAD~1") == []


def test_it_changes_nothing_and_refuses_a_range_that_is_not_there(project):
    before = project.files()
    assert project.ok("audit")["commits"] == 3
    assert project.ok("audit", "HEAD..HEAD")["commits"] == 0
    for bad in ("nothing..HEAD", "--all", "app.txt"):
        assert project.refused("audit", "--", bad)["code"] == "no-such-range"
    assert project.files() == before


@pytest.mark.parametrize("subject", ["chore(install): update Stepwell", "chore(state): update 1 record"])
def test_the_records_trailer_hides_no_code(project, subject):
    project.write("src/app.py", "hidden = True\n")
    project.write("cdocs/notes.md", "A document is no code.\n")
    project.commit_all(f"{subject}\n\nStepwell-Records: 1")
    (found,) = findings(project, "audit")
    assert (found["type"], found["actual"]) == ("code-in-records-commit", "it also changes src/app.py")


def test_nor_does_the_rollback_trailer(closed):
    closed.write("app.txt", "hidden\n")
    commit_unchecked(closed, "revert(phase-1): roll back\n\nStepwell-Rollback: phase-1-core-closed")
    assert kinds(closed, "audit") == [("rollback-unconfirmed", "notice")]
    closed.git("commit", "-q", "--amend", "-m", "revert(phase-1): roll back\n\nStepwell-Rollback: v1")
    assert alarms(closed, "audit") == ["code-in-records-commit"]


def test_a_waiver_needs_its_approval_and_cannot_be_amended_away(project):
    project.ok("start", "1.1")
    project.write("broken", "")
    waive = ("done", "--waive", "test", "--reason", "The runner is down")
    project.refused(*waive)
    assert project.at_terminal("approve").code == 0
    path = project.ok(*waive)["path"]
    assert findings(project, "audit") == []
    honest = project.read(path)
    edits = {"gate-without-approval": ("gate: waiver", "gate: other"), "closed-without-evidence": ("waived", "green")}
    for kind, (old, new) in edits.items():
        project.write(path, honest.replace(old, new).replace("\n  result: green", "\n  result: verified"))
        project.git("commit", "-qa", "--amend", "--no-edit")
        assert alarms(project, "audit") == [kind]


def test_a_workflows_gate_passed_without_approval(project):
    stages = '[stages.draft]\nnext.ship = {mode = "approval"}\n[stages.ship]\nend = true\n'
    project.write(".stepwell/workflows/mine.toml", stages)
    project.ok("commit", "--records")
    project.write("work.txt", "")
    forge(project, "1.1", work=project.ok("check")["work"])
    project.replace(path_of(project, "1.1"), "  approvals:", "  workflow: mine\n  stages: [draft, ship]\n  approvals:")
    project.write(".stepwell/workflows/mine.toml", stages.replace("approval", "automatic"))
    commit_unchecked(project, "feat(1.1): parse")
    (found,) = findings(project, "audit")
    assert (found["type"], found["level"]) == ("gate-without-approval", "alarm")
    assert "draft-to-ship" in found["actual"]


def test_a_step_ticked_inside_a_merge(project):
    project.git("switch", "-qc", "other")
    project.write("a.txt", "")
    project.commit_all()
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-commit", "other")
    project.replace(path_of(project, "1.1"), "status: pending", "status: done")
    commit_unchecked(project, "Merge branch 'other'")
    assert alarms(project, "audit") == ["closed-without-evidence"]


def test_each_commit_keeps_the_documents_folder_that_it_was_made_under(project):
    project.write("cdocs/old.md", "")
    project.commit_all("docs: a note\n\nStepwell-Records: 1")
    project.finish("1.1")
    project.configure('[documents]\nfolder = "docs/notes"')
    project.write("docs/notes/new.md", "")
    project.commit_all()
    project.finish("1.2")
    assert findings(project, "audit") == []


def test_the_brief_leaves_a_large_commit_to_drift(project):
    closed = f"closed: {{work: {'a' * 40}, result: unverified}}"
    for number in range(101):
        project.write(f".stepwell/tasks/t{number}.md", f"---\nid: t{number}\ntitle: T\nstatus: done\n{closed}\n---\n")
    commit_unchecked(project, "chore: close them all")
    assert "closed-without-evidence" not in project.brief()
    assert len(alarms(project)) == 101
    assert "And 72 more" in project.run("drift").out


def test_partial_evidence_and_a_typed_import_cannot_be_told(project):
    project.write("scratch.txt", "never committed\n")
    assert project.finish("1.1")["result"] == "partial"
    project.replace(path_of(project, "1.2"), "status: pending", "status: done\nclosed: {result: imported}")
    project.ok("commit", "--records")
    assert kinds(project, "audit") == [("evidence-unconfirmed", "notice")] * 2


@pytest.mark.parametrize(
    ("message", "squashed"),
    [
        ("Add the core (#12)", True),
        ("feat: a\n\ndocs(state): hand off\n\nStepwell-Records: 1", True),
        ("Core\n\n* feat(1.1): parse\n", True),
        ("docs(state): hand off\n\nNote: see above\n\nStepwell-Records: 1", False),
        ("", False),
    ],
)
def test_telling_a_squash(message, squashed):
    assert is_squash(message) is squashed


def test_the_hooks_offered_to_pre_commit(project):
    manifest = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
    entries = {hook["id"]: shlex.split(hook["entry"]) for hook in yaml12.parse_yaml(manifest.read_text())}

    def run(hook, **variables):
        program, *arguments = entries[hook]
        return project.sh(BIN / program, *arguments, env=variables).code

    assert run("stepwell-validate") == 0
    project.replace(path_of(project, "1.1"), "status: pending", "status: done")
    commit_unchecked(project, "chore: tick")
    assert (
        run("stepwell-validate") == run("stepwell-audit", PRE_COMMIT_FROM_REF="HEAD~1", PRE_COMMIT_TO_REF="HEAD") == 1
    )
    assert run("stepwell-audit", PRE_COMMIT_FROM_REF="HEAD~2", PRE_COMMIT_TO_REF="HEAD~1") == 0
