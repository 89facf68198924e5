import os
import subprocess
import time

from support.drifting import STATE, findings, repair
from support.repo import agent

from stepwell.model.config import SnapshotsConfig
from stepwell.store.layout import find_repository
from stepwell.store.state import snapshots
from stepwell.system import clock

FOLDER = ".stepwell/local/snapshots"


def listed(repo):
    return repo.ok("snapshot", "list")["snapshots"]


def note(repo, text):
    repo.write(STATE, repo.read(STATE) + f"{text}\n")


def edit_in_session(repo, name, session="s1"):
    path = repo.write(name, "edited\n")
    repo.hook("PostToolUse", session, tool_name="Write", tool_input={"file_path": str(path)})


def test_each_hook_takes_one_silently_and_two_of_them_flag_a_dirty_tree(project):
    project.write("app.txt", "two\n")
    project.add("An uncommitted record is no dirt")
    status = project.git("status", "--porcelain")
    for event in ("Stop", "PreCompact", "SessionEnd"):
        assert project.hook(event) == {}
    found = listed(project)
    assert [(each["kind"], each["dirty"]) for each in found] == [
        ("sessionend", ["app.txt"]), ("precompact", ["app.txt"]), ("stop", []),
    ]  # fmt: skip
    assert project.read(found[0]["path"]) == project.read(STATE)
    assert f"[control:snapshot]\nlatest-precompact: {found[1]['path']}\n" in project.brief(source="compact")
    assert project.git("status", "--porcelain") == status


def test_retention_by_count_and_age_spares_stops_and_kept_copies(project):
    def plant(kind, days_ago):
        stamp = clock.as_name(clock.stamp(time.time() - days_ago * 86400, precise=True))
        project.write(f"{FOLDER}/{kind}-{stamp}.md", f"{days_ago}")
        project.write(f"{FOLDER}/{kind}-dirty-{stamp}.flag", "app.txt\n")

    def left():
        snapshots.prune(find_repository(str(project.path)), SnapshotsConfig())
        kinds = [each["kind"] for each in listed(project)]
        return {kind: kinds.count(kind) for kind in kinds}

    project.write(f"{FOLDER}/mine.md", "not a snapshot")
    for kind, age in [("kept", 99), ("precompact", 15), ("precompact", 13), *(("stop", 20 + n) for n in range(12))]:
        plant(kind, age)
    assert left() == {"kept": 1, "precompact": 1, "stop": 10}
    for number in range(55):
        plant("sessionend", number / 100)
    assert left() == {"kept": 1, "sessionend": 50, "stop": 10}
    assert len(os.listdir(project.path / FOLDER)) == 61 * 2 + 1


def test_idle_stops_do_not_push_out_the_version_from_before_a_bad_edit(project):
    project.configure("[snapshots]\nkeep_stops = 2")
    note(project, "Dates are UTC")
    project.hook("Stop")
    project.write(STATE, "botched")
    for _ in range(3):
        project.hook("Stop")
    assert len(listed(project)) == 2
    assert "snapshot restore stop-" in repair(project, "state-md-unparseable", "alarm")["fix"]
    assert project.ok("status")["notes"] == "Dates are UTC"


def test_an_idle_stop_gives_the_last_copy_its_time_and_makes_no_other(project):
    project.hook("Stop")
    (first,) = listed(project)
    project.hook("PreCompact")
    project.hook("Stop")
    assert [each["kind"] for each in listed(project)] == ["stop", "precompact"]
    assert listed(project)[0]["path"] > first["path"]
    note(project, "Dates are UTC")
    project.hook("Stop")
    assert ["UTC" in project.read(each["path"]) for each in listed(project)] == [True, False, False]


def test_diff_and_restore_which_can_itself_be_undone(project):
    assert project.refused("snapshot", "restore")["code"] == "no-such-snapshot"
    project.ok("handoff", "--notes", "First")
    project.hook("PreCompact")
    assert project.ok("snapshot", "diff")["diff"] == ""
    project.finish("1.1")
    project.ok("handoff", "--notes", "Second")
    assert "-First\n+Second" in project.ok("snapshot", "diff", "precompact")["diff"]
    assert project.refused("snapshot", "restore", "../../config.toml")["code"] == "no-such-snapshot"
    copy = project.ok("snapshot", "restore", "precompact")["copy"]
    assert project.ok("status")["notes"] == "First"
    assert findings(project) == []
    project.ok("snapshot", "restore", copy)
    assert project.ok("status")["notes"] == "Second"


def test_a_deleted_state_file_is_news_only_when_notes_went_with_it(project):
    project.hook("Stop")
    (project.path / STATE).unlink()
    assert findings(project) == []
    note(project, "Dates are UTC")
    project.hook("Stop")
    (project.path / STATE).unlink()
    project.ok("status")
    repair(project, "state-md-missing", "notice")
    assert project.ok("status")["notes"] == "Dates are UTC"


def test_a_session_that_ends_with_no_handoff_is_reported_once_with_what_it_did(project):
    project.brief()
    closed = project.finish("1.1", env=agent())["id"]
    started = project.ok("start", env=agent())["id"]
    edit_in_session(project, "printer.txt")
    project.hook("SessionEnd", reason="prompt_input_exit")
    report = f"ended with no handoff. It closed {closed}; started {started}; edited printer.txt;"
    brief = project.brief("s2")
    assert report in brief
    assert "left 1 file uncommitted (printer.txt)" in brief
    assert report in project.brief("s2", source="compact")
    project.hook("SessionEnd", "s2")
    assert "no handoff" not in project.brief("s3")


def test_no_report_after_a_handoff_or_to_the_same_session_resumed(project):
    project.brief()
    edit_in_session(project, "one.txt")
    project.hook("SessionEnd")
    assert "no handoff" not in project.brief(source="resume")
    project.ok("handoff", env=agent())
    project.hook("SessionEnd")
    assert "no handoff" not in project.brief("s2")
    project.write("by-the-shell.txt", "")
    project.hook("SessionEnd", "s2")
    assert "by-the-shell.txt" in project.brief("s3")


def test_the_handoff_of_a_session_that_began_before_init_counts(project):
    edit_in_session(project, "one.txt")
    project.ok("handoff", env=agent())
    project.hook("SessionEnd")
    assert "no handoff" not in project.brief("s2")


def test_a_session_whose_host_was_killed_is_reported_and_a_live_one_is_not(project):
    host = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    project.brief(env={"CLAUDE_PID": str(host.pid)})
    edit_in_session(project, "one.txt")
    assert "no handoff" not in project.brief("s2")
    host.communicate()
    assert "was cut off with no handoff. It edited one.txt." in project.brief("s3")
