from support.drifting import findings, run_fix
from support.prepared import copied
from support.repo import agent

# The hook dies at its first heavy import, as it does when a quitting host kills it.
KILLED_END = """
import os, sys
class Killer:
    def find_spec(self, name, *_):
        if name == "stepwell.core.projects":
            os._exit(9)
sys.meta_path.insert(0, Killer())
from stepwell.hooks import session_end
from stepwell.model.actor import Actor
from stepwell.store.layout import find_repository
event = type("Event", (), {"source": "other"})
session_end.handle(event, find_repository(os.getcwd()), Actor(owner="s1", session="s1"))
"""


def test_a_task_done_on_a_fetched_branch_is_listed_as_done_there(light, tmp_path, env):
    origin = copied(light, tmp_path, env)
    task, other = origin.add("Export", "--commit"), origin.add("Import", "--commit")
    mine = origin.clone()
    origin.git("switch", "-qc", "feature")
    origin.finish(task)
    origin.finish(other)
    assert mine.ok("next")["task"]["id"] == task

    mine.git("fetch", "-q")
    for _cached in (False, True):
        assert mine.ok("show", task)["done_on"] == "origin/feature"
    assert "done on branch origin/feature" in mine.run("list").out
    assert mine.refused("start", task)["code"] == "done-elsewhere"
    mine.git("pack-refs", "--all")
    mine.ok("reopen", other)
    assert (mine.ok("show", task)["done_on"], mine.ok("next")["task"]["id"]) == ("origin/feature", other)

    mine.git("switch", "-q", "feature")
    mine.git("revert", "--no-edit", "HEAD~1")
    mine.git("switch", "-q", "main")
    assert mine.ok("show", task)["done_on"] is None
    mine.git("branch", "-qD", "feature")
    assert mine.ok("show", task)["done_on"] == "origin/feature"
    mine.git("merge", "-q", "--squash", "origin/feature")
    mine.git("commit", "-qm", "Export (#1)")
    mine.git("revert", "--no-edit", "HEAD")
    assert mine.ok("next")["task"]["id"] == task


def test_a_handoff_names_the_files_that_it_leaves_behind(repo):
    repo.write("app.txt", "half\n")
    repo.write("new: file.txt", "half\n")
    assert "no other clone gets them: app.txt, new: file.txt" in repo.run("handoff", "--commit").out
    assert "uncommitted here: app.txt, new: file.txt" in repo.brief()
    clone = repo.clone()
    assert "this checkout lacks that work: app.txt, new: file.txt" in clone.brief()

    repo.git("commit", "-qam", "Finish the app")
    clone.git("pull", "-q")
    assert "lacks that work: new: file.txt." in clone.brief()
    repo.git("clean", "-qf")
    assert "left files" not in repo.brief()


def test_a_session_whose_end_hook_was_killed_is_reported_with_its_files(repo):
    repo.brief()
    repo.hook("PostToolUse", tool_name="Write", tool_input={"file_path": str(repo.write("edited.txt", "x"))})
    repo.write("by-the-shell.txt", "x")
    assert repo.sh("python", "-c", KILLED_END, env=agent()).code == 9
    brief = repo.brief("s2")
    assert "ended with no handoff. It edited edited.txt" in brief and "by-the-shell.txt" in brief
    assert "no handoff" not in repo.brief("s3")


def test_after_a_rebase_only_green_checks_on_committed_content_confirm_a_closing(light, tmp_path, env):
    origin = copied(light, tmp_path, env)
    task = origin.add("Export", "--commit")
    mine = origin.clone()
    mine.finish(task)
    origin.write("broken", "")
    origin.commit_all()
    mine.git("pull", "-q", "--rebase")
    assert mine.run("check").code == 1
    (mine.path / "broken").unlink()
    mine.ok("check")
    (found,) = findings(mine, "audit")
    assert found["type"] == "evidence-unconfirmed" and "first commit or stash" in found["actual"]

    mine.write("more.txt", "")
    mine.commit_all()
    (found,) = findings(mine, "audit")
    run_fix(mine, found["fix"])
    assert mine.run("audit", "--strict").code == 0
