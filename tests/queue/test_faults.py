"""A kill or a full disk at any step: nothing is lost, no lock is left, and running the command again finishes it."""

import pytest
from support.faults import at_each_step, fill_disk, kill
from support.repo import agent

faults = pytest.mark.parametrize("fault, every", [(kill, 1), (fill_disk, 3)], ids=["kill", "full disk"])


def assert_sound(repo, where):
    assert not [path for path in (repo.path / ".git").rglob("*.lock") if "stepwell" not in path.parts[-2]], where
    assert repo.git("status", "--porcelain") == "", where


@faults
def test_start(repo, fault, every):
    task = repo.add("First", "--commit")
    repo.add("Second", "--commit")
    repo.write("app.txt", "changed before\n")
    for where in at_each_step(repo, ["start"], fault, every=every):
        assert repo.ok("start")["id"] == task, where
        assert len(list(repo.path.glob(f".stepwell/work/{task}/[A-Z]*"))) == 6, where
        repo.write("new.txt", "work\n")
        assert repo.ok("show", task, "--changes")["changes"][0]["files"] == [
            {"path": "new.txt", "added": None, "removed": None}
        ], where


@faults
def test_done(repo, fault, every):
    task = repo.add("Export")
    repo.ok("start")
    repo.write("app.txt", "the work\n")
    repo.write(f".stepwell/work/{task}/PLAN.md", "My plan\n")
    for where in at_each_step(repo, ["done", task], fault, every=every):
        assert repo.ok("done", task)["result"] == "verified", where
        assert repo.git("log", "-2", "--format=%s") == f"feat({task}): Export\nchore(tasks): add Export", where
        assert repo.git("show", "HEAD:app.txt", f"HEAD:.stepwell/work/{task}/PLAN.md") == "the work\nMy plan", where
        assert repo.ok("next")["action"] == "done", where
        assert_sound(repo, where)


@faults
def test_handoff(repo, fault, every):
    repo.add("Export", "--commit")
    repo.brief()
    repo.write(".stepwell/local/runs/s1/THOUGHTS.md", "I thought\n")
    repo.replace(".stepwell/local/STATE.md", "## Notes for next session\n", "## Notes for next session\nDates are UTC")
    arguments = ["handoff", "--summary", "Half way", "--commit"]
    for where in at_each_step(repo, arguments, fault, env=agent(), every=every):
        made = repo.ok(*arguments, env=agent())
        assert made["handoff"]["notes"] == "Dates are UTC", where
        assert repo.git("show", f"HEAD:{made['path']}".replace("HANDOFF", "THOUGHTS")) == "I thought", where
        assert_sound(repo, where)


@faults
def test_phase_close(repo, fault, every):
    repo.write(".stepwell/phases/1-basics.md", "---\ntitle: Basics\n---\n\n## Deferred\n\n- Tidy the logs\n")
    repo.commit_all()
    repo.finish(repo.add("Only step", "--phase", "1"))
    for where in at_each_step(repo, ["phase", "close", "1"], fault, every=every):
        retry = repo.run("phase", "close", "1")
        assert retry.code == 0 or "closed" in retry.err, (where, retry.text)
        assert repo.git("tag", "--points-at", "HEAD") == "phase-1-basics-closed", where
        assert "closed:" in repo.git("show", "HEAD:.stepwell/phases/1-basics.md"), where
        assert [task["title"] for task in repo.ok("list")["tasks"]] == ["Tidy the logs"], where
        assert_sound(repo, where)
