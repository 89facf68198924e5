import pytest
from support.planning import approve, git_hook, refused_unchanged, steps
from support.prepared import copied, judge_messages
from support.repo import agent

TAG = "phase-1-one-closed"


@pytest.fixture(scope="module")
def two_once(light, tmp_path_factory):
    """Two closed phases. The second changed, added and removed files, and made a folder of a file."""
    repo = copied(light, tmp_path_factory.mktemp("two"))
    repo.write("gone.txt", "old\n")
    repo.write("shape", "a file\n")
    repo.commit_all()
    repo.ok("phase", "add", "One")
    repo.ok("phase", "close")
    repo.ok("phase", "add", "Two")
    repo.ok("start", repo.add("Rework", "--phase", "2"))
    repo.git("rm", "-q", "gone.txt", "shape")
    for name in ("app.txt", "shape/now a folder.txt", "cdocs/note.md"):
        repo.write(name, "new\n")
    repo.ok("done")
    repo.ok("phase", "close")
    return repo


@pytest.fixture
def two(two_once, tmp_path, env):
    return copied(two_once, tmp_path, env)


def test_a_rollback_restores_the_code_and_keeps_the_records(two):
    loose = two.add("Loose")
    two.finish(loose)
    two.ok("adr", "new", "Keep me", "--commit")
    two.write("CLAUDE.md", two.read("CLAUDE.md") + "Newer wiring.\n")
    two.commit_all()
    head, second = two.git("rev-parse", "HEAD", "phase-2-two-closed").split()
    before = two.files()
    assert "remove: " in two.run("phase", "rollback", "1", "--dry-run").out
    assert two.files() == before

    judge_messages(two)
    result = two.ok("phase", "rollback", "1")
    assert two.git("diff", "--name-only", TAG, "--", ".", ":!.stepwell").split() == ["CLAUDE.md", "cdocs/note.md"]
    assert two.git("rev-parse", "HEAD^", result["backup"]).split() == [head, head]
    assert two.git("rev-parse", result["backup"].replace("/head", "/tags/phase-2-two-closed")) == second
    assert (two.git("status", "--porcelain"), two.git("tag", "-l", "phase-*")) == ("", TAG)
    assert (steps(two), two.ok("show", loose)["status"]) == ({"2.1": ("Rework", "pending")}, "pending")
    assert [each["status"] for each in two.ok("phase", "list")["phases"]] == ["closed", "current"]
    assert len(two.ok("adr", "list")["decisions"]) == 1
    assert two.ok("phase", "rollback", "1")["commit"] is None

    # A fetch brings the old tag back; it must not keep the phase from closing again.
    two.git("tag", "phase-2-two-closed", second)
    two.finish("2.1")
    assert two.ok("phase", "close")["commit"] == two.git("rev-parse", "phase-2-two-closed")


def test_every_refusal_leaves_things_as_they_were(two):
    two.write("app.txt", "unsaved\n")
    assert "app.txt" in refused_unchanged(two, "phase", "rollback", "1")["message"]
    two.git("checkout", "app.txt")
    two.write(".git/info/exclude", "gone.txt\n")
    ignored = two.write("gone.txt", "my secrets\n")
    assert "gone.txt" in refused_unchanged(two, "phase", "rollback", "1")["message"]
    ignored.unlink()
    hook = git_hook(two, "pre-commit", "exit 1")
    assert refused_unchanged(two, "phase", "rollback", "1")["code"] == "git-failed"
    hook.unlink()
    two.ok("phase", "add", "Three")
    assert refused_unchanged(two, "phase", "rollback", "3")["code"] == "phase-open"
    assert two.at_terminal("phase", "rollback", "1", answer="n\n").code == 1
    assert refused_unchanged(two, "phase", "rollback", "1", "--yes", env=agent())["code"] == "needs-approval"
    approve(two)
    assert two.ok("phase", "rollback", "1", env=agent())["phases"] == ["2"]


def test_reverting_a_rollback_undoes_it(two):
    tagged = two.git("rev-parse", "phase-2-two-closed")
    two.git("revert", "--no-edit", two.ok("phase", "rollback", "1")["commit"])
    two.ok("phase", "close", "2")
    assert (two.git("rev-parse", "phase-2-two-closed"), steps(two)) == (tagged, {"2.1": ("Rework", "done")})
