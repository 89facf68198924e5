"""Each adapter, on payloads recorded from its host. Cursor's are written from its documentation."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from stepwell.hosts.events import Answer, Event

PAYLOADS = Path(__file__).parents[1] / "payloads"
PROJECT = "/home/user/project"
HOSTS = ("claude", "codex", "gemini", "copilot", "cursor")


def read(name, kind, **changes):
    payload = json.loads((PAYLOADS / f"{name}.json").read_text())
    host = name.partition("/")[0].partition("-")[0]
    return import_module(f"stepwell.hosts.{host}").read_event(kind, {**payload, **changes})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("codex/PreToolUse", {"paths": ["denied.txt"], "command": None}),
        ("codex/PreToolUse.Bash", {"paths": [], "command": "echo hi > shell.txt"}),
        ("gemini/BeforeTool", {"paths": ["denied.txt"], "edits": [[None, "hi\n"]]}),
        ("gemini/BeforeTool.replace", {"paths": ["a.txt"], "edits": [["old", "new"]]}),
        ("gemini/BeforeTool.run_shell_command", {"paths": [], "command": "echo hi > shell.txt"}),
        ("copilot/preToolUse", {"paths": [f"{PROJECT}/denied.txt"], "edits": [[None, "hi\n"]]}),
        ("copilot/preToolUse.edit", {"paths": [f"{PROJECT}/a.txt"], "edits": [["old", "new"]]}),
        ("copilot/preToolUse.bash", {"paths": [], "command": "echo hi > shell.txt"}),
        ("copilot-claude-format/PreToolUse.Edit", {"paths": [f"{PROJECT}/a.txt"], "edits": [["old", "new"]]}),
        ("copilot-claude-format/PreToolUse.Bash", {"paths": [], "command": "echo hi > shell.txt"}),
        ("claude/PostToolUse-AskUserQuestion", {"answers": {"Approve plan?": "Reject"}}),
        ("claude/PreToolUse-AskUserQuestion-prefilled", {"answers": {}}),
        ("claude/PostToolUse-ExitPlanMode", {"approved_plan": "# MYPLAN step 1\n"}),
        ("claude/PostToolUseFailure-Bash", {"failed": True}),
    ],
)
def test_a_tool_call_is_read(name, expected):
    event = read(name, "before-tool")
    assert (event.cwd, len(event.session)) == (PROJECT, 36)
    assert event.tool.as_dict().items() >= expected.items()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("codex/UserPromptSubmit.in-subagent", {"in_subagent": True}),
        ("gemini/BeforeAgent", {"prompt": "do the task", "continues_turn": False}),
        ("copilot/sessionStart", {"source": "startup"}),
        ("claude/PreCompact-auto", {"source": "auto"}),
        ("claude/Stop-background-running", {"background_work": True}),
        ("claude/UserPromptSubmit-task-notification", {"continues_turn": True}),
        ("claude/UserPromptExpansion-user-only-skill", {"skill": "approve", "skill_arguments": "typed"}),
        ("claude/ConfigChange-local-settings", {"changed_file": f"{PROJECT}/.claude/settings.local.json"}),
    ],
)
def test_an_event_is_read(name, expected):
    assert read(name, "prompt").as_dict().items() >= expected.items()


def test_every_file_of_a_patch_is_found_and_its_content_is_not_taken_for_one():
    lines = ("*** Update File: a b", "*** Move to: c", "+*** Add File: no", "*** Delete File: d")
    patch = "\r\n".join(("*** Begin Patch", *lines, "*** End Patch"))
    assert read("codex/PreToolUse", "before-tool", tool_input={"command": patch}).tool.paths == ["a b", "c", "d"]
    for arguments in (patch, {"input": patch}, json.dumps({"input": patch})):
        event = read("copilot/preToolUse", "before-tool", toolName="apply_patch", toolArgs=arguments)
        assert event.tool.paths == ["a b", "c", "d"]


def test_a_hosts_own_spellings_become_the_usual_ones():
    call = {"command": "rm x", "dir_path": "a b"}
    assert read("gemini/BeforeTool.run_shell_command", "before-tool", tool_input=call).tool.command == "cd 'a b'\nrm x"
    unattended = {"answers": {"Approve plan?": "Approve"}, "afkTimeoutMs": 1}
    assert read("claude/PostToolUse-AskUserQuestion", "after-tool", tool_response=unattended).tool.answers == {}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("value", [None, 3, [], [3], {"x": 1}])
def test_values_of_the_wrong_type_are_passed_over(host, value):
    keys = ("session_id", "sessionId", "prompt", "cwd", "tool_input", "toolArgs", "tool_response", "toolResult")
    payload = {**dict.fromkeys(keys, value), "tool_name": "Write", "toolName": "create"}
    event = import_module(f"stepwell.hosts.{host}").read_event("before-tool", payload)
    assert (event.session, event.prompt, event.tool.paths if event.tool else []) == (None, "", [])


def test_codex_gets_no_key_that_its_event_does_not_allow():
    codex = import_module("stepwell.hosts.codex")
    for kind in ("stop", "before-compact"):
        reply = codex.write_answer(Event(kind=kind, host="codex"), Answer(context="c", notice="n"))
        assert reply == {"systemMessage": "n"}


def test_cursor_is_not_sent_back_after_an_interrupt_nor_blocked_by_a_notice():
    cursor = import_module("stepwell.hosts.cursor")
    assert cursor.read_event("stop", {"conversation_id": "c", "status": "aborted"}) is None
    assert cursor.write_answer(Event(kind="before-tool", host="cursor"), Answer(notice="n")) == {}
