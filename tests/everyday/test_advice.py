"""Every command that `drift`, `audit`, `validate` or `doctor` advises is run, and its finding must go."""

import json
import re
import shlex
import shutil
from fnmatch import fnmatchcase

import pytest
from support import advice
from support.drifting import STATE, accept_decision, commit_unchecked, forge, path_of, run_fix, shallow_clone
from support.prepared import copied, packed

ACCEPT, FIX, CHECK = "stepwell drift --accept", "stepwell validate --fix", "stepwell check"
REWORD = "git rebase --interactive *"
SETTINGS, PHASE, TAG = ".claude/settings.json", ".stepwell/phases/1-core.md", "phase-1-core-closed"
# These advise an edit that only a person can make, and no command.
BY_HAND = {
    "merge-conflict", "workflow-unknown", "severity-unknown", "adr-successor-missing", "hooks-disabled",
    "wiring-unreadable",
}  # fmt: skip
NOT_RUN_HERE = {
    "stepwell drift",  # shows the rest of a list that was cut short
    "git diff * *",  # a hint beside a fix
    "npx husky",  # real_programs.py runs it
}
CASES = []


def case(command, kind, fix, on="planned"):
    """The function spoils a project. It may return the checkout in which to look."""

    def register(spoil):
        CASES.append((command, kind, fix, on, spoil))
        return spoil

    return register


@pytest.fixture(scope="module")
def planned(light, tmp_path_factory):
    repo = copied(light, tmp_path_factory.mktemp("planned"))
    repo.ok("phase", "add", "Core")
    repo.write(".stepwell/tasks/a.md", "---\nid: a\ntitle: Parse\nstatus: pending\nstep: '1.1'\n---\n")
    repo.ok("commit", "--records")
    repo.ok("drift", "--accept")
    return packed(repo)


@pytest.fixture(scope="module")
def done(planned, tmp_path_factory):
    repo = copied(planned, tmp_path_factory.mktemp("done"))
    repo.finish("a")
    return repo


@pytest.fixture(scope="module")
def closed(done, tmp_path_factory):
    repo = copied(done, tmp_path_factory.mktemp("closed"))
    repo.ok("phase", "close")
    return repo


def task(repo, name, more=""):
    repo.write(f".stepwell/tasks/{name}.md", f"---\nid: {name}\ntitle: {name}\nstatus: pending\n{more}\n---\n")


@case("drift", "branch-mismatch", ACCEPT)
def switched_under_a_task(repo):
    repo.git("branch", "older")
    repo.ok("start")
    repo.git("switch", "-q", "older")


@case("drift", "branch-mismatch", ACCEPT)
@case("drift", "commit-mismatch", ACCEPT)
@case("drift", "uncommitted-mismatch", ACCEPT)
@case("drift", "tag-mismatch", ACCEPT)
def the_world_moved(repo):
    repo.git("switch", "-qc", "other")
    repo.git("commit", "-q", "--allow-empty", "-m", "Other work")
    repo.git("tag", "-d", "protocol-initialised")
    repo.write("dirty.txt", "")


@case("drift", "cursor-missing", "git switch *")
def task_of_another_branch(repo):
    repo.git("switch", "-qc", "spike")
    repo.ok("start", repo.add("Only here", "--commit"))
    repo.git("switch", "-q", "main")


@case("drift", "cursor-missing", "stepwell release *")
def task_deleted(repo):
    repo.ok("start")
    (repo.path / ".stepwell/tasks/a.md").unlink()


@case("drift", "state-md-unparseable", ACCEPT)
def state_garbled(repo):
    repo.write(STATE, b"\xff\0")


@case("validate", "state-md-template", ACCEPT)
def state_with_a_placeholder(repo):
    repo.replace(STATE, "** main", "** <branch>")


@case("drift", "state-md-missing", "stepwell snapshot restore *")
def state_deleted(repo):
    repo.write(STATE, repo.read(STATE) + "Dates are UTC.\n")
    repo.hook("PreCompact", trigger="auto")
    (repo.path / STATE).unlink()


@case("drift", "state-md-unparseable", "stepwell snapshot restore *")
def state_garbled_after_a_snapshot(repo):
    state_deleted(repo)
    state_garbled(repo)


@case("drift", "record-unreadable", "stepwell validate --restore *")
def task_garbled(repo):
    repo.replace(".stepwell/tasks/a.md", "pending", "[")


@case("validate", "record-unreadable", FIX)
def id_twice(repo):
    repo.write(".stepwell/tasks/copy.md", "---\nid: a\ntitle: Copy\nstatus: pending\n---\n")


@case("drift", "closed-without-evidence", "stepwell done *")
def ticked(repo):
    repo.replace(".stepwell/tasks/a.md", "pending", "done")


@case("audit", "closed-without-evidence", "stepwell reopen *")
def forged(repo):
    forge(repo, "a")
    commit_unchecked(repo, "chore: tick")


@case("drift", "closed-without-evidence", "stepwell validate --reopen *")
def phase_ticked_early(repo):
    repo.replace(PHASE, "title:", "closed: true\ntitle:")


@case("drift", "closed-without-evidence", "stepwell phase close *", on="done")
def phase_ticked(repo):
    phase_ticked_early(repo)


@case("audit", "gate-without-approval", "stepwell reopen *")
def waived_by_hand(repo):
    forge(repo, "a", result="waived", check="waived")
    commit_unchecked(repo, "chore: tick")


@case("audit", "reverted-but-done", "stepwell reopen *", on="done")
def reverted_in_part(repo):
    repo.git("revert", "--no-commit", "HEAD")
    repo.git("checkout", "HEAD", "--", ".stepwell")
    repo.git("commit", "-q", "--no-edit")


@case("audit", "evidence-mismatch", CHECK)
def amended(repo):
    repo.finish("a")
    repo.write("a.txt", "other\n")
    repo.git("commit", "-qa", "--amend", "--no-edit")


@case("audit", "evidence-mismatch", "stepwell reopen * --commit")
def amended_and_built_on(repo):
    amended(repo)
    repo.write("more.txt", "")
    repo.commit_all()


@case("audit", "evidence-unconfirmed", CHECK, on="done")
def rebased(repo):
    last = repo.git("rev-parse", "HEAD")
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.write("theirs.txt", "")
    repo.commit_all()
    repo.git("cherry-pick", last)


@case("audit", "rollback-unconfirmed", CHECK, on="closed")
def rollback_with_other_code(repo):
    repo.write("app.txt", "other\n")
    commit_unchecked(repo, f"revert(phase-1): roll back\n\nStepwell-Rollback: {TAG}")


@case("audit", "rollback-unconfirmed", "git fetch --tags", on="closed")
def rollback_without_its_tag(repo):
    repo.git("commit", "-q", "--allow-empty", "-m", f"revert(phase-1): roll back\n\nStepwell-Rollback: {TAG}")
    clone = repo.clone()
    clone.git("tag", "-d", TAG)
    return clone


@case("audit", "commit-shape", REWORD)
def shapeless(repo):
    repo.write("a.txt", "")
    commit_unchecked(repo, "wip\n\nStepwell-Task: a")


@case("audit", "code-in-records-commit", REWORD)
@case("drift", "code-in-records-commit", ACCEPT)
def hidden_code(repo):
    repo.write("app.py", "")
    commit_unchecked(repo, "chore: records\n\nStepwell-Records: 1")


@case("drift", "commit-deletes-project", "git reset --soft *")
def wiped(repo):
    repo.git("commit", "-qm", "chore: x\n\nStepwell-Records: 1", env={"GIT_INDEX_FILE": str(repo.path.parent / "gone")})


@case("audit", "commit-deletes-project", "git commit -m *")
def wiped_and_pushed(repo):
    wiped(repo)
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")


@case("audit", "commit-deletes-project", "git revert --no-edit *")
def wiped_and_cloned(repo):
    wiped(repo)
    return repo.clone()


@case("drift", "commits-unread", ACCEPT)
def offline_in_a_partial_clone(repo):
    for title in ("Read", "Write"):
        repo.ok("edit", "a", "--body", title, "--commit")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", "../partial")
    clone = type(repo)(repo.path.parent / "partial", repo.env)
    clone.git("remote", "set-url", "origin", str(repo.path / "gone"))
    assert "Next: start" in (brief := clone.brief()) and "commits-unread" in brief
    return clone


@case("audit", "history-shallow", "git fetch --unshallow --tags", on="closed")
def shallow(repo):
    return shallow_clone(repo)


@case("drift", "tag-mismatch", "stepwell phase close *", on="closed")
@case("validate", "tag-mismatch", FIX, on="closed")
def tag_lost(repo):
    repo.git("tag", "-d", TAG)


@case("drift", "tag-mismatch", "git tag --delete *")
def tagged_by_hand(repo):
    repo.git("tag", TAG)


@case("drift", "phase-has-open-steps", "stepwell validate --reopen *", on="closed")
def step_added_late(repo):
    task(repo, "b", "step: '1.2'")


@case("audit", "phase-closed-early", "stepwell validate --reopen *", on="closed")
def closed_over_an_open_step(repo):
    step_added_late(repo)
    repo.git("add", "-A")
    repo.git("commit", "-q", "--amend", "--no-edit")


@case("drift", "adr-rewritten", "stepwell adr restore *")
def decision_rewritten(repo):
    repo.replace(accept_decision(repo), "One file.", "Two files.")


@case("audit", "adr-rewritten", "git restore --source=*")
def decision_deleted(repo):
    repo.git("rm", "-q", accept_decision(repo))
    repo.commit_all()


@case("validate", "adr-unsealed", "stepwell adr accept *")
def decision_accepted_by_hand(repo):
    repo.replace(repo.ok("adr", "new", "Use SQLite", "--decision", "One file.")["path"], "proposed", "accepted")


@case("validate", "adr-duplicate", FIX)
@case("validate", "step-duplicate", FIX)
@case("validate", "phase-dir-missing", FIX)
@case("validate", "phase-duplicate", "mv *")
def numbers_twice(repo):
    text = repo.read(repo.ok("adr", "new", "Use SQLite")["path"])
    repo.write(".stepwell/decisions/0001-other.md", text.replace("SQLite", "files"))
    repo.write(".stepwell/phases/1-other.md", "---\ntitle: Other\n---\n")
    task(repo, "b", "step: '1.1'")
    task(repo, "c", "step: '7.1'")


@case("validate", "dependency-missing", "stepwell edit *")
@case("validate", "dependency-dropped", "stepwell edit *")
@case("validate", "dependency-cycle", "stepwell edit *")
def dependencies_astray(repo):
    for name, after in {"b": "nothing", "c": "a", "d": "e", "e": "d"}.items():
        task(repo, name, f"after: [{after}]")
    repo.replace(".stepwell/tasks/a.md", "pending", "dropped")


@case("validate", "closing-stale", FIX, on="done")
def unticked(repo):
    repo.replace(path_of(repo, "a"), "status: done", "status: pending")


@case("validate", "work-folder-orphaned", "rm -r *")
def folder_of_no_task(repo):
    repo.write(".stepwell/work/gone/PLAN.md", "A plan.\n")


@case("validate", "phase-plan-missing", "stepwell phase add 'First phase'", on="light")
def spec_alone(repo):
    repo.write(".stepwell/SPEC.md", "# Spec\n")


@case("validate", "hook-missing", "stepwell upgrade")
@case("doctor", "is not registered", "stepwell upgrade", on="initialised")
def hook_removed(repo):
    settings = json.loads(repo.read(SETTINGS))
    del settings["hooks"]["Stop"]
    repo.write(SETTINGS, json.dumps(settings))


@case("validate", "clone-not-wired", "stepwell init")
@case("doctor", "commit-msg hook", "stepwell init", on="initialised")
@case("doctor", "launcher is missing", "stepwell init", on="initialised")
def cloned(repo):
    return repo.clone()


@case("validate", "clone-not-wired", "cp -R *")
@case("doctor", "commit-msg hook", "cp -R *")
def worktree_without_huskys_scripts(repo):
    repo.write(".husky/_/.gitignore", "*")
    repo.write(".husky/_/h", 'exec sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"\n')
    repo.write(".husky/_/commit-msg", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"').chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.ok("init")
    return repo.worktree()


@case("doctor", "is paused", "stepwell unpause")
def paused(repo):
    assert repo.at_terminal("pause").code == 0


@case("doctor", "No agent program", "stepwell init*")
def unwired(repo):
    for name in (SETTINGS, "CLAUDE.md", "AGENTS.md"):
        (repo.path / name).unlink(missing_ok=True)


@case("doctor", "These files are not what this version", "stepwell upgrade")
def skills_missing(repo):
    """The project goes without them from the start."""


@case("doctor", "does not match your own hooks", "stepwell upgrade")
def hook_added_to_a_shared_folder(repo):
    repo.git("config", "core.hooksPath", str(repo.path.parent / "hooks"))
    repo.write("../hooks/pre-commit", "#!/bin/sh\n").chmod(0o755)
    repo.ok("init")
    repo.write("../hooks/post-merge", "#!/bin/sh\n").chmod(0o755)
    for path in repo.path.glob(".git/stepwell-hooks/pre-commit"):
        path.unlink()


@case("doctor", "hook of git-lfs is missing", "stepwell upgrade")
def lfs_hook_lost(repo):
    if not shutil.which("git-lfs", path=repo.env["PATH"]):
        pytest.skip("git-lfs is not installed")
    repo.git("config", "core.hooksPath", str(repo.path.parent / "hooks"))
    repo.ok("init")
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.write(".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n")
    repo.write("big.bin", "x")
    repo.commit_all()
    (repo.path / ".git/stepwell-hooks/pre-push").unlink(missing_ok=True)


def advised(repo, command, kind):
    """The advice of each such finding."""
    reply = repo.run("--json", command).json
    found = reply.get("findings", reply.get("problems"))
    if command == "doctor":
        faults = (each for each in found if kind in each["message"] and each["level"] != "ok")
        return [re.search("`(.*)`", each["fix"])[1] for each in faults]
    return [each["fix"] for each in found if each.get("type", each.get("check")) == kind]


@pytest.mark.parametrize(
    ("command", "kind", "fix", "on", "spoil"), CASES, ids=[f"{each[0]}-{each[4].__name__}-{each[1]}" for each in CASES]
)
def test_the_advice_makes_the_finding_go(request, tmp_path, env, command, kind, fix, on, spoil):
    repo = copied(request.getfixturevalue(on), tmp_path, env)
    repo = spoil(repo) or repo
    given, *_ = advised(repo, command, kind)
    assert fnmatchcase(given, fix)
    if fix == REWORD:
        editors = {"GIT_SEQUENCE_EDITOR": "sed -i.old 1s/pick/reword/", "GIT_EDITOR": "echo 'feat: reworded' >"}
        repo.git(*shlex.split(given)[1:], env=editors)
    elif fix == "stepwell unpause":
        assert repo.at_terminal("unpause").code == 0
    elif fix == FIX:  # it fails while other faults stand
        repo.run("validate", "--fix")
    else:
        run_fix(repo, given)
    if command == "audit" and repo.git("status", "--porcelain"):  # it reads commits alone
        repo.ok("commit", "--records")
    assert advised(repo, command, kind) == []


def test_every_finding_and_every_advised_command_has_a_case():
    assert advice.kinds() - BY_HAND == {kind for command, kind, *_ in CASES if command != "doctor"}
    fixes = {fix for _, _, fix, *_ in CASES}
    untried = {text for text in advice.commands() if not any(fnmatchcase(text, fix) for fix in fixes)}
    assert {text for text in untried if not any(fnmatchcase(fix, text) for fix in fixes)} == NOT_RUN_HERE
    of_doctor = {kind for command, kind, *_ in CASES if command == "doctor"}
    assert advice.places_where_doctor_advises_a_command() == len(of_doctor)
