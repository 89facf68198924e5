import json
import re
from unittest import mock

import pytest
from support import sources
from support.faults import at_each_step, kill
from support.sources import bring, tasks_of, write_all

from stepwell.system import files


@pytest.fixture
def repo(plain):
    """Records need only a config, and `init` would be most of these tests' time."""
    plain.write(".stepwell/config.toml", 'format = 1\n\n[checks]\ntest = "echo 1 passed"\n')
    plain.commit_all()
    return plain


def test_a_whole_project_moves_in_once_and_raises_no_alarm(repo):
    write_all(repo, sources.CONTROL | sources.BACKLOG)
    write_all(repo, {"agents/session.md": sources.SESSION, ".beads/issues.jsonl": sources.BEADS})
    write_all(repo, {"specs/001-login/tasks.md": sources.SPECKIT, ".claude/workflow-state.json": '{"step": 3}'})
    repo.commit_all()
    repo.git("tag", "phase-1-shelves-closed")
    before = repo.files()
    planned = repo.ok("import", ".", "--dry-run")
    assert repo.files() == before
    report = repo.ok("import", ".", "--commit")
    assert report["added"] == planned["added"]
    assert (report["added"]["tasks"], len(report["sources"])) == (27, 5)
    assert ".claude/workflow-state.json" in [each["what"] for each in report["left_out"]]
    assert repo.git("status", "--porcelain") == ""
    assert all(name.startswith(".stepwell/") for name, data in repo.files().items() if before.get(name) != data)
    assert not [each for each in repo.ok("drift")["findings"] if each["level"] == "alarm"]
    assert (repo.run("validate").code, repo.run("audit").code) == (0, 0)

    after = repo.files()
    assert not any(repo.ok("import", ".")["added"].values())
    assert repo.files() == after
    tasks = tasks_of(repo)
    assert {task["closed"]["result"] for task in tasks.values() if task["status"] == "done"} == {"imported"}
    assert (tasks["BACK-10"]["after"], tasks["BACK-10"]["imported"]["absent"]) == (["BACK-9"], ["task-1"])
    assert tasks["BACK-10"]["imported"]["fields"] == {"assignee": ["@painter"], "reporter": "@owner"}
    assert (tasks["DRAFT-1"]["status"], tasks["BACK-2"]["status"]) == ("blocked", "dropped")


def test_a_control_folder(repo):
    write_all(repo, sources.CONTROL)
    report = repo.ok("import", ".control")
    tasks = tasks_of(repo)
    assert [(key, task.get("step"), task["status"], task.get("halt")) for key, task in tasks.items()] == [
        ("step-1.1", "1.1", "done", None),
        ("step-1.3", "1.3", "done", None),
        ("step-2.1", "2.1", "done", None),
        ("2.x", "2.1a", "pending", "secret_needed"),
        ("step-2.2", "2.2", "pending", "Somebody must count"),
        ("2.last", "2.3", "pending", None),
        ("1.2", None, "pending", None),
        ("ISSUE-2026-05-01-drawer-sticks", None, "pending", None),
        ("ISSUE-2026-04-01-no-power", None, "done", None),
    ]
    assert tasks["2.last"]["body"] == "## Opening\n\nAt nine.\n\n- [ ] Lights on"
    assert tasks["ISSUE-2026-05-01-drawer-sticks"]["severity"] == "major"
    phases = repo.ok("phase", "list")["phases"]
    assert [(phase["title"], bool(phase["closed"])) for phase in phases] == [
        ("shelves", True), ("till", False), ("signs", False),
    ]  # fmt: skip
    assert "Closing phase 2 will run its criteria: `true`." in report["notes"]
    assert "\n- (filled in" not in repo.read(".stepwell/phases/2-till.md")
    assert "superseded_by: 2" in repo.read(".stepwell/decisions/0001-cash.md")
    assert repo.read(".stepwell/SPEC.md") == sources.CONTROL[".control/SPEC.md"]
    config = repo.read(".stepwell/config.toml")
    assert "max_tasks = 7" in config and '["minor", "nit"]' in config and "days" not in config
    assert not list(repo.path.rglob("ran"))
    status = repo.ok("status")
    assert (status["next"]["task"]["id"], status["next_action"]) == ("2.x", "Ask for the key.")
    assert status["notes"] == "Dates are <YYYY-MM-DD>."


def test_what_the_project_has_keeps_its_place(repo):
    repo.ok("phase", "add", "Own")
    own = repo.add("Own step", "--phase", "1")
    repo.ok("adr", "new", "Own choice")
    repo.write(".stepwell/SPEC.md", "Own spec\n")
    repo.configure("[run]\nmax_tasks = 3")
    write_all(repo, sources.CONTROL)
    before = repo.files()
    renamed = repo.ok("import", ".control")["renamed"]
    assert {"from": "phase 1", "to": "phase 1a"} in renamed and {"from": "ADR 1", "to": "ADR 3"} in renamed
    after = repo.files()
    changed = {name for name, data in before.items() if after[name] != data and "/local/" not in name}
    assert changed == {".stepwell/config.toml"} and "max_tasks = 3" in repo.read(".stepwell/config.toml")
    assert repo.ok("show", "1.1")["id"] == own
    assert not any(repo.ok("import", ".control")["added"].values())


def test_a_queue_keeps_its_order_and_its_events(repo):
    repo.write("comms/events.yaml", sources.EVENTS)
    report = bring(repo, "comms/queue.yaml", sources.QUEUE)
    assert report["absent_dependencies"] == [{"task": "TASK-3", "after": "TASK-0"}]
    assert (report["added"]["events"], len(report["left_out"])) == (2, 2)
    assert [repo.ok("claim", "--as", name)["id"] for name in "ab"] == ["TASK-4", "TASK-3"]
    assert [event["summary"] for event in repo.ok("log", "--task", "TASK-1")["events"]] == ["started", "completed"]
    assert repo.ok("import", "comms/queue.yaml")["added"]["events"] == 0
    repo.write("comms/events.yaml", "events: []\n- type: info\n")
    said = repo.run("import", "comms/queue.yaml").out
    assert "comms/events.yaml:2: not valid YAML" in said
    assert said.endswith("Imported nothing. Already here: 4 tasks, 1 text. Left out: 2.\n")


def test_no_field_of_an_imported_event_is_taken_for_one_of_stepwells(repo):
    fields = "paths: [1, {}], hook: theirs, failed: true"
    bring(repo, "events.yaml", f"- {{timestamp: '2026-02-01T10:00:00Z', type: tool, {fields}}}\n")
    shown = repo.run("log")
    assert shown.code == 0 and "hook:" not in shown.out and "failed" not in shown.out


def test_two_features_with_the_same_ids_stay_apart(repo):
    bring(repo, "specs/001-login/tasks.md", sources.SPECKIT)
    bring(repo, "specs/002-cart/tasks.md", sources.SPECKIT.replace("the form", "the basket"))
    tasks = tasks_of(repo)
    assert list(tasks) == ["T001", "T002", "T003", "002-cart-T001", "002-cart-T002", "002-cart-T003"]
    assert tasks["002-cart-T003"]["after"] == ["002-cart-T001", "002-cart-T002"]
    (repo.path / "specs/001-login").rename(repo.path / "specs/archived")
    assert repo.ok("import", "specs")["already_here"]["tasks"] == 6


def test_a_source_that_has_changed_adds_only_what_is_new(repo):
    bring(repo, "tasks.md", "- [ ] 1.1 Add the field\n- [ ] 1.2 Check the field when it is empty\n")
    repo.ok("edit", "1.1", "--title", "Renamed here")
    renumbered = "- [ ] 1.1 Write a design\n- [ ] 1.2 Check the field when it is blank\n- [x] 1.3 Add the field\n"
    report = bring(repo, "tasks.md", renumbered)
    assert [task["title"] for task in tasks_of(repo).values()] == [
        "Write a design", "Renamed here", "Check the field when it is empty",
    ]  # fmt: skip
    assert report["notes"][0].startswith("2 tasks already here with another title or status")


def test_tasks_that_a_list_gains_take_their_place_in_it(repo):
    for numbers in ([9, 1], [9, 8, 2, 1], [7, 9, 8, 5, 2, 3, 1, 4]):
        bring(repo, "tasks.md", "".join(f"- [ ] T{number} Part {number}\n" for number in numbers))
        assert [task["id"] for task in repo.ok("list")["tasks"]] == [f"T{number}" for number in numbers]
    assert repo.ok("next")["task"]["id"] == "T7"


def test_ids_that_cannot_be_used_and_names_that_would_share_a_file(repo):
    entries = [("a", "b c"), ("a-b", "c"), ("a", "Twin"), ("A", "Capital"), ("../../x y", "Odd"), ("", "日本語")]
    queue = "queue:\n" + "".join(f"- {json.dumps({'id': key, 'title': title})}\n" for key, title in entries)
    bring(repo, "queue.yaml", queue + f"- id: long\n  title: {'word ' * 200}\n")
    tasks = list(tasks_of(repo).values())
    assert [task["title"] for task in tasks[:-1]] == [title for _, title in entries]
    assert len(tasks[-1]["title"]) <= 500 < len(tasks[-1]["body"])
    assert repo.ok("import", "queue.yaml")["already_here"]["tasks"] == 7


def test_a_workflow_resumes_at_its_stage_and_asks_again_at_its_gates(repo):
    phases = {"analyze": {"status": "completed"}, "plan": {"status": "completed", "approved": True}}
    active = {"type": "APEX", "phases": phases | {"implement": {"status": "in_progress"}}}
    bring(repo, "state.json", json.dumps({"active": active, "history": [{"type": "ONESHOT"}]}))
    repo.ok("start")
    status = repo.ok("flow", "status")
    assert (status["workflow"], status["stage"], bool(status["gate"])) == ("apex", "implement", True)
    assert tasks_of(repo)["oneshot"]["status"] == "done"


def test_it_is_all_or_nothing(repo):
    write_all(repo, {"queue.yaml": sources.QUEUE, "events.yaml": sources.EVENTS})
    repo.write("big.yaml", f"queue:\n- id: fine\n- id: huge\n  blob: {'x' * 300_000}\n")
    before, write = repo.files(), files.write
    assert "task huge" in repo.refused("import", "big.yaml")["message"]

    def full_disk(path, content, **options):
        if "TASK-3" in path:
            raise OSError(28, "No space left on device")
        write(path, content, **options)

    with mock.patch.object(files, "write", full_disk):
        assert repo.run("import", "queue.yaml").code == 1
    assert repo.files() == before
    assert repo.ok("import", "queue.yaml")["added"]["events"] == 2


def test_after_a_kill_a_second_import_finishes_the_first(repo):
    def outcome():
        repo.ok("import", ".")
        exported = repo.ok("export", "json")
        records = [{**each, "created": None, "closed": "closed" in each} for each in exported["tasks"]]
        names = [name for name in repo.files() if not name.endswith(files.DRAFT_SUFFIX) and "/local/" not in name]
        assert "Ask for the key." in repo.run("status", "--verbose").out
        return records, sorted(re.sub("journal/[^-]*", "", name) for name in names)

    write_all(repo, sources.CONTROL)
    write_all(repo, {f"specs/{name}/tasks.md": sources.SPECKIT.replace("form", name) for name in ("login", "cart")})
    outcomes = {where: outcome() for where in at_each_step(repo, ["import", "."], kill, every=5)}
    repo.git("clean", "-fdxq", ".stepwell")
    whole = outcome()
    for where, got in outcomes.items():
        assert got == whole, where


def test_init_offers_what_it_recognises(plain):
    write_all(plain, {"agents/session.md": sources.SESSION, ".claude/workflow-state.json": "{ broken"})
    offered = [line for line in plain.ok("init", "--dry-run")["advice"] if "stepwell import" in line]
    assert offered == ["Found agents/session.md (session-md). Bring it in: stepwell import agents/session.md"]
