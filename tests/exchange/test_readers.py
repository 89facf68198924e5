"""What each format's reader makes of a file, with no project around it."""

import json

import pytest
from support import sources

from stepwell.exchange.readers.formats import read_path
from stepwell.model.errors import Refused


@pytest.fixture
def read(tmp_path):
    def read(text, name="any.txt", wanted=None):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        (haul,) = read_path(str(tmp_path / name), wanted)
        return haul

    return read


def outline(haul):
    return [(task.id, task.title, task.status, task.after) for task in haul.tasks]


FILES = {
    "session-md": sources.SESSION,
    "ralf": sources.QUEUE,
    "speckit": sources.SPECKIT,
    "openspec": sources.OPENSPEC,
    "taskmaster": sources.TASKMASTER,
    "beads": sources.BEADS,
    "backlog": sources.BACKLOG["backlog/tasks/back-10 - Paint.md"],
    "control": sources.CONTROL[".control/phases/phase-2-till/steps.md"],
}


@pytest.mark.parametrize("name", FILES)
def test_content_tells_the_format_however_the_file_was_saved(read, name):
    clean = read(FILES[name])
    assert clean.format == name
    assert read("\ufeff" + FILES[name].replace("\n", "\r\n")) == clean
    assert read(FILES[name].replace("\n", "\r")) == clean
    assert outline(read("\n" + FILES[name].rstrip())) == outline(clean)


def test_session_md(read):
    haul = read(sources.SESSION)
    assert [(task.title, task.status, task.fields) for task in haul.tasks] == [
        ("Fix the index", "pending", {"command": "make index", "model": "sonnet"}),
        ("Trim the log", "pending", {"model": "haiku"}),
        ("Write the parser", "done", {}),
        ("Ask legal", "blocked", {"reason": "Blocked on: counsel"}),
        ("Drop XML", "dropped", {"reason": "nobody uses it"}),
        ("Try the fast path", "blocked", {"reason": "it was failed when it was imported"}),
        ("Rename `old` to `new` everywhere", "pending", {}),
        ("Port the cache", "pending", {"command": "/orchestrate cache", "model": "opus", "restart": True}),
    ]
    trim, port = haul.tasks[1], haul.tasks[-1]
    assert trim.body == "see `a1b2c3`, then restart it\n\n- Plan: logs | Status: designed\n- [ ] not a task of its own"
    assert (trim.unknown["key"], port.unknown["worktree"]) == ("K3Y9Z", "cache-port")
    assert haul.notes.next_action == "Finish the index."
    assert "cold on Mondays" in haul.notes.notes
    assert "The parser is in" in haul.notes.summary


def test_a_fence_left_open_in_one_tasks_notes_hides_no_other(read):
    haul = read("## Pending Tasks\n- [ ] One\n  ```\n  code\n* [X] Two\n1. [] Three\n")
    assert [(task.title, task.status) for task in haul.tasks] == [
        ("One", "pending"), ("Two", "done"), ("Three", "pending"),
    ]  # fmt: skip


def test_ralf_with_ids_and_dependencies(read):
    haul = read(sources.QUEUE)
    assert outline(haul) == [
        ("TASK-4", "Mix mortar", "pending", None),
        ("TASK-1", "Lay the base", "done", None),
        ("TASK-2", "Build the wall", "pending", ["TASK-3", "TASK-1"]),
        ("TASK-3", "Order bricks", "pending", ["TASK-0"]),
    ]
    wall = haul.tasks[2]
    assert (wall.fields, wall.body) == ({"priority": "critical"}, "## Approach\n\nBrick by brick.")
    assert wall.unknown == {"estimated_minutes": 45, "dependencies": ["TASK-3 (must complete first)", "TASK-1"]}
    assert len(haul.left_out) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "queue:\n- task_id: T-1\n  status: active\ncompleted:\n- task_id: T-0\n  title: Old\n",
            [("T-1", "", "pending", None), ("T-0", "Old", "done", None)],
        ),
        (
            "schema: 2\ntasks:\n- {id: A, title: a, blocks: [B]}\n- {id: B, title: b}\n- {id: C, blockedBy: [B]}\n",
            [("A", "a", "pending", None), ("B", "b", "pending", ["A"]), ("C", "", "pending", ["B"])],
        ),
        ("next_task: T-7\ncontext_summary: Tidy up\nstatus: ready\n", [("T-7", "Tidy up", "pending", None)]),
        ("next_task: null\nactive_execution:\n  task_id: null\n", []),
        ("# Nothing yet\nqueue:\n", []),
        (
            "queue:\n- id: 1.10\n- id: 1.1\n- id: 007\n  dependencies: [1.10]\n",
            [("1.10", "", "pending", None), ("1.1", "", "pending", None), ("007", "", "pending", ["1.10"])],
        ),
    ],
)
def test_ralf_in_its_other_shapes(read, text, expected):
    assert outline(read(text)) == expected


def test_spec_kit_and_openspec(read):
    haul = read(sources.SPECKIT)
    assert outline(haul) == [
        ("T001", "Create the project's structure", "done", None),
        ("T002", "Add the form in src/form.ts", "pending", None),
        ("T003", "Wire it up (depends on T001-T002)", "pending", ["T001", "T002"]),
    ]
    assert haul.tasks[1].unknown == {"section": "Phase 1: Setup", "tags": ["P", "US1"]}
    assert len(haul.left_out) == 1
    haul = read(sources.OPENSPEC)
    assert outline(haul) == [("1.1", "Add the field", "done", None), ("1.10", "Check the field", "pending", None)]
    assert haul.tasks[1].body == "- [ ] also when empty"


def test_taskmaster(read):
    haul = read(sources.TASKMASTER)
    assert outline(haul) == [
        ("1", "Scaffold", "pending", None),
        ("2", "Pages", "pending", ["1", "2.2", "2.3"]),
        ("2.1", "Home", "done", None),
        ("2.2", "About", "pending", ["2.1", "1"]),
        ("2.3", "Help", "blocked", ["2.2", "1"]),
    ]
    assert haul.tasks[1].body == "All of them.\n\n## Test strategy\n\nClick."
    assert haul.tasks[1].unknown == {"assignee": "web-team"}
    tag = {"tasks": [{"id": 1, "title": "A"}, {"id": 2, "title": "B", "dependencies": [1]}]}
    assert outline(read(json.dumps({"meta": {}, **tag})))[1] == ("2", "B", "pending", ["1"])
    assert outline(read(json.dumps({"master": tag, "api": tag})))[3] == ("api-2", "B", "pending", ["api-1"])


def test_beads(read):
    haul = read(sources.BEADS)
    assert [(task.id, task.fields.get("priority"), task.after) for task in haul.tasks] == [
        ("bd-a", "critical", None), ("bd-b", None, None), ("bd-c", "low", ["bd-b"]),
    ]  # fmt: skip
    assert (haul.tasks[2].unknown["parent"], len(haul.left_out)) == ("bd-a", 2)
    assert read("", "issues.jsonl").tasks == []
    twice = [
        {"id": "a", "title": "A", "status": status, "updated_at": at} for status, at in (("closed", 2), ("open", 1))
    ]
    assert outline(read("\n".join(map(json.dumps, twice)))) == [("a", "A", "done", None)]


def test_a_flat_workflow_state(read):
    haul = read(json.dumps({"active_workflow": "DEBUG", "phases": {"troubleshoot": "completed", "fix": "pending"}}))
    assert haul.notes.in_flight == {"id": "debug", "workflow": "debug", "stage": "fix"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.yaml", "queue:\n- id: A\nmetadata:\n  n: 1\n- id: B\n", "q.yaml:5: not valid YAML"),
        ("q.yaml", 'queue:\n- id: A\n  notes:\n  - "Quoted" and more\n', "q.yaml:4: not valid YAML"),
        ("q.yaml", "queue:\n- id: A\nqueue:\n- id: B\n", "q.yaml:3: `queue` is given twice"),
        ("q.yaml", "queue:\n- just words\n", "must be a list of entries"),
        ("q.yaml", "tasks:\n- name: Install nginx\n  apt: nginx\n", "neither an id nor a title"),
        ("i.jsonl", sources.BEADS + '{"id": "x",\n', "i.jsonl:6: not valid JSON"),
        ("t.json", '{\n"master": {\n"tasks": [,]}}', "t.json:3: not valid JSON"),
        ("tasks.json", '{"version": "2.0.0", "tasks": [{"label": "build"}]}', "in no format"),
        ("workflow-state.json", '{"workflow": "feature", "currentPhase": "green"}', "another tool's file"),
        ("workflow-state.json", '{"active": {"type": "deploy"}, "history": []}', "another tool's file"),
        ("s.md", "# Session\n<<<<<<< HEAD\n- [ ] A\n", "s.md:2: has an unresolved merge conflict"),
        ("s.md", "# Session\n```\n- [ ] A\n", "s.md:2: this code block or comment never ends"),
        ("s.md", sources.SESSION.encode("utf-16"), "is not UTF-8"),
        ("s.md", "", "is empty"),
        ("steps.md", "# Phase <N> Steps\n- [ ] <N>.1 — <action>\n", "never filled in"),
        ("deep.json", '{"a":' * 5000 + "1" + "}" * 5000, "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, text, message):
    with pytest.raises(Refused) as refusal:
        read(text, name)
    assert message in refusal.value.message


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "big.jsonl", "wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(Refused, match="limit of 64 MiB"):
        read_path(str(tmp_path / "big.jsonl"))


def test_a_named_format_reads_any_checklist_but_not_another_kind_of_file(read):
    assert outline(read("- [ ] Buy milk\n", wanted="session-md")) == [("", "Buy milk", "pending", None)]
    with pytest.raises(Refused, match="holds no task in the format session-md"):
        read(sources.QUEUE, wanted="session-md")
