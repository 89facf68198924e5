"""What the commands that people wait for may start, scan and import. The times themselves are in benchmarks/."""

import json
import sys

import pytest
from support.repo import REF_FORMAT, agent

# Every folder counts as settled, as between a person's commands, or the counts would depend on this machine's speed.
TRACE = """
import json, sys
from stepwell.system import scan
scan.has_settled = lambda path, now: True
scan.is_recent = lambda ended: True
git, scans = [], []
def note(event, arguments):
    if event in ("os.posix_spawn", "subprocess.Popen") and arguments[1][0] == "git":
        git.append(arguments[1][5])
    elif event == "os.listdir" and str(arguments[0]).endswith(".stepwell/tasks"):
        scans.append(1)
sys.addaudithook(note)
from stepwell.cli.main import run
code = run(sys.argv[1:])
print(json.dumps({"code": code, "git": git, "scans": len(scans), "modules": list(sys.modules)}))
"""
NEVER = {"markdown_it", "msgspec", "tomllib", "rich", "dbos", "xml", "pathlib", "stepwell.audit.commit_range"}
NOT_TO_READ = {"subprocess", "tempfile", "hashlib", "yaml12", "stepwell.core.checks"}


def test_a_series_of_tasks_asks_git_little_and_scans_the_tasks_once(repo):
    def cost(*words, git, scans, spared=frozenset()):
        found = json.loads(repo.sh(sys.executable, "-c", TRACE, *words, env=agent()).out.splitlines()[-1])
        assert (found["code"], found["scans"]) == (0, scans), words
        if REF_FORMAT != "reftable":  # there, each question about HEAD takes a process
            assert len(found["git"]) <= git, (words, found["git"])
        assert not (NEVER | spared) & set(found["modules"]), words

    first, second, _ = (repo.add(title) for title in "ABC")
    repo.ok("commit", "--records")
    repo.finish(first)
    repo.ok("status")
    cost("next", git=0, scans=1, spared=NOT_TO_READ)
    cost("run", "--dry-run", git=4, scans=1)
    cost("start", second, git=11, scans=1)
    repo.write("app.txt", "two\n")
    cost("done", git=26, scans=2)  # once more after its commit, for what was edited while the checks ran
    cost("status", git=2, scans=1, spared=NOT_TO_READ)


def test_the_git_hook_starts_python_only_for_a_message_that_done_has_not_judged(plain):
    plain.ok("init", "--check", "test=true")
    plain.replace(".git/stepwell/launch", "  exec ", "  echo >> .git/started; exec ")
    plain.finish(plain.add())
    assert not (plain.path / ".git/started").exists()
    plain.write(".git/hooks/prepare-commit-msg", '#!/bin/sh\necho "no shape" > "$1"\n').chmod(0o755)
    task = plain.add()
    plain.ok("start", task)
    plain.write("app.txt", "two\n")
    assert "Stepwell refused this commit message" in plain.refused("done")["message"]


def test_what_is_edited_in_place_while_the_checks_run_is_seen(repo):
    task, other = repo.add("First"), repo.ok("add", "Second")
    edit = f'f=\'{other["path"]}\'; t=$(sed s/Second/Renamed/ "$f"); echo "$t" > "$f"'
    repo.ok("edit", task, "--check", edit)
    repo.ok("start", task)
    repo.write("app.txt", "two\n")
    assert "Next: Renamed" in repo.run("done").out


def test_what_is_edited_in_place_during_a_slow_hook_is_seen(repo):
    task, other = repo.add("First"), repo.ok("add", "Second")
    edit = f'f=\'{other["path"]}\'; t=$(sed s/Second/Renamed/ "$f"); echo "$t" > "$f"'
    repo.ok("commit", "--records")
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nsleep 0.05\n").chmod(0o755)
    repo.write(".git/hooks/post-commit", f"#!/bin/sh\nsleep 0.5; {edit}\n").chmod(0o755)
    repo.ok("start", task)
    repo.write("app.txt", "two\n")
    assert "Next: Renamed" in repo.run("done").out


def test_a_task_file_that_is_a_link_is_seen_to_close(repo, tmp_path):
    task = repo.ok("add", "Linked")
    link = repo.path / task["path"]
    link.rename(tmp_path / "task.md")
    link.symlink_to(tmp_path / "task.md")
    repo.ok("list")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stepwell.system.scan.has_settled", lambda path, now: True)
        assert repo.ok("block", task["id"], "--reason", "Waiting")["status"] == "blocked"
        repo.ok("reopen", task["id"])
        repo.ok("start", task["id"])
        repo.write("app.txt", "two\n")
        assert "No pending tasks." in repo.run("done").out


def test_a_change_of_the_same_size_is_seen_whatever_an_editor_says_about_pathspecs(repo):
    task = repo.add("A task", "--check", "test -e .git/once || { : > .git/once; echo six > app.txt; }")
    repo.ok("start", task)
    repo.write("app.txt", "two\n")
    closed = repo.ok("done", env={"GIT_LITERAL_PATHSPECS": "1"})["closed"]
    assert repo.git("show", f"{closed['work']}:app.txt") == repo.git("show", "HEAD:app.txt") == "six"


def test_done_still_audits_its_commit_when_that_holds_other_records(repo):
    task, other = repo.add("First"), repo.ok("add", "Second")
    repo.ok("commit", "--records")
    repo.ok("status")
    repo.ok("start", task)
    repo.write("app.txt", "two\n")
    repo.replace(
        other["path"], "status: pending", "status: done\nclosed: {at: 2026-01-01, result: verified, work: abc}"
    )
    assert "Drift: 1 alarm" in repo.run("done", "--include", other["path"]).out
