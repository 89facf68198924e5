import os
import sys
import time
from unittest import mock

import pytest

from stepwell.store.state import file_cache, index
from stepwell.system import scan


def write_task(repo, task, title="Old", priority="medium"):
    text = f"---\nid: {task}\ntitle: {title}\nstatus: pending\npriority: {priority}\n---\n"
    return repo.write(f".stepwell/tasks/{task}.md", text)


def titles(repo):
    return [task["title"] for task in repo.ok("list")["tasks"]]


def warm(repo):
    """Files must have aged a little before the index relies on their times."""
    later = time.time_ns() + 3 * 10**9
    with mock.patch("time.time_ns", return_value=later):
        titles(repo)
    time.sleep(0.02)  # past the file system's clock tick


def parses(repo):
    with mock.patch.object(index, "_parse", wraps=index._parse) as parse:
        titles(repo)
    return parse.call_count


def test_an_edit_in_place_that_keeps_size_and_time_is_noticed(repo):
    path = write_task(repo, "a")
    write_task(repo, "b")
    warm(repo)
    assert parses(repo) == 0
    before = path.stat()
    write_task(repo, "a", "New")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert parses(repo) == 1 and titles(repo) == ["New", "Old"]


def test_checkouts_merges_and_deletions_are_noticed(repo):
    write_task(repo, "a")
    repo.commit_all()
    repo.git("switch", "-qc", "feature")
    write_task(repo, "a", "New"), write_task(repo, "b", "Added")
    repo.commit_all()
    for command, expected in (
        (("switch", "-q", "main"), ["Old"]),
        (("merge", "-q", "feature"), ["New", "Added"]),
        (("rm", "-rq", ".stepwell/tasks"), []),
    ):
        warm(repo)
        repo.git(*command)
        assert titles(repo) == expected


@pytest.mark.parametrize("name", ["tasks.index", "stepwell.db"])
def test_a_deleted_or_damaged_index_or_database_is_rebuilt(repo, name):
    write_task(repo, "a")
    path = repo.path / ".git/stepwell" / name
    for damage in (
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"not what it was" * 500,
        lambda data: data[:200] + bytes(len(data) - 200),
        lambda data: data.replace(b"Old", b"Odd"),
        None,
    ):
        warm(repo)
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
        assert titles(repo) == ["Old"]
        assert repo.ok("claim")["id"] == repo.ok("release")["id"] == "a"


def test_the_command_that_finds_the_database_damaged_says_so(repo):
    repo.write(".git/stepwell/stepwell.db", "not what it was" * 500)
    assert "Claims, stages" in repo.run("list").err
    assert repo.run("list").err == ""


def test_another_version_of_stepwell_parses_again(repo, tmp_path, monkeypatch):
    write_task(repo, "a")
    warm(repo)
    monkeypatch.setattr(file_cache, "_READERS", (*file_cache._READERS, "store/records/journal"))
    assert parses(repo) == 1


def test_session_start_sees_a_hand_edit_in_a_folder_large_enough_to_scan_ahead(repo):
    for number in range(600):
        write_task(repo, f"task-with-a-long-name-{number:03d}")
    warm(repo)
    assert "Next: start task-with-a-long-name-000" in repo.brief()
    write_task(repo, "task-with-a-long-name-345", priority="high")
    assert "Next: start task-with-a-long-name-345" in repo.brief()
    time.sleep(0.03)
    write_task(repo, "task-with-a-long-name-123", priority="critical")
    assert "task-with-a-long-name-123" in repo.sh(sys.executable, "-m", "stepwell", "next").out


def test_a_look_ahead_is_used_once_and_not_after_a_new_file_or_a_wait(tmp_path, monkeypatch):
    def names():
        return scan.markdown_files(str(tmp_path)).names.split("\0")

    def look_ahead():
        time.sleep(0.03)
        scan.look_ahead(str(tmp_path))

    monkeypatch.setattr(scan, "_LARGE_FOLDER_BYTES", 0)
    (tmp_path / "early.md").touch()
    look_ahead()
    time.sleep(0.4)
    (tmp_path / "early.md").write_text("edited in place")
    assert scan.markdown_files(str(tmp_path)).signatures == scan.signatures(str(tmp_path), ["early.md"])
    monkeypatch.setattr(scan, "is_recent", lambda ended: True)
    look_ahead()
    with mock.patch("os.listdir", side_effect=PermissionError):
        assert names() == ["early.md"]
        with pytest.raises(PermissionError):
            names()
    look_ahead()
    time.sleep(0.2)
    (tmp_path / "late.md").touch()
    assert "late.md" in names()


def test_an_unreadable_task_keeps_its_problem_while_its_neighbours_change(repo):
    for task in "abc":
        write_task(repo, task)
    repo.write(".stepwell/tasks/b.md", "---\nid: [\n---\n")
    for task in "acd":
        warm(repo)
        write_task(repo, task, "New")
        assert parses(repo) == 1
        assert [problem["path"] for problem in repo.run("list", "--json").json["problems"]] == [".stepwell/tasks/b.md"]
    write_task(repo, "b")
    assert titles(repo) == ["New", "Old", "New", "New"]
