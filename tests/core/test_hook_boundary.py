import json
import os
import sys

import pytest
from support.repo import agent

# What each event may import beyond a bare interpreter, besides Stepwell's own modules.
LIGHT = {"__future__", "_json", "fcntl", "zlib"}
SUSPECT = LIGHT | {"itertools", "select"}  # a plain command that must be read in full
DATABASE = {
    "sqlite3", "_sqlite3", "datetime", "_datetime", "math", "operator", "_operator", "collections", "_collections",
    "itertools", "keyword", "reprlib", "functools", "_functools", "types", "select", "gc",
}  # fmt: skip
if sys.version_info >= (3, 12):  # what the standard modules above import in later versions
    DATABASE |= {"warnings"}
if sys.version_info >= (3, 14):
    DATABASE |= {"_py_warnings", "_contextvars", "_types"}
TRACE = """
import os, sys
known, leave = set(sys.modules), os._exit
def report(code):
    print(*set(sys.modules) - known, file=sys.stderr, flush=True)
    leave(code)
os._exit = report
from stepwell.hooks.main import main
main()
"""


@pytest.mark.parametrize(
    ("event", "fields", "allowed"),
    [
        ("prompt", {"prompt": "hello"}, LIGHT),
        ("before-tool", {"tool_name": "Bash", "tool_input": {"command": "pytest -q tests"}}, LIGHT),
        ("before-tool", {"tool_name": "Bash", "tool_input": {"command": "cp .stepwell/config.toml /tmp/"}}, SUSPECT),
        ("before-tool", {"tool_name": "Write", "tool_input": {"file_path": "a.py"}}, LIGHT),
        ("after-tool", {"tool_name": "Write", "tool_input": {"file_path": "a.py"}}, LIGHT),
        ("stop", {}, LIGHT),
        ("session-start", {"source": "startup"}, LIGHT | DATABASE),
    ],
)
def test_hooks_import_only_light_modules(repo, event, fields, allowed):
    repo.add()
    repo.prompt("x")
    repo.brief(source="compact")
    payload = json.dumps({"session_id": "s1", "cwd": str(repo.path), **fields})
    env = {**agent(), "PYTHONPATH": os.pathsep.join(path for path in sys.path if path.endswith(("src", "-packages")))}
    result = repo.sh(sys.executable, "-S", "-c", TRACE, "claude", event, stdin=payload, env=env)
    assert "could not do its job" not in result.out
    imported = {name.partition(".")[0] for name in result.err.split()}
    assert "stepwell" in imported
    assert imported - {"stepwell"} <= allowed


def test_a_bad_payload_is_said_aloud_and_blocks_nothing(repo):
    events = json.loads(repo.read(".claude/settings.json"))["hooks"]
    for event, payload in zip(events, ["", "not json", "[1]", '{"cwd": ', "[" * 100_000, "\0\xff"] * 5, strict=False):
        result = repo.sh("/bin/sh", "-c", repo.hook_command(event), stdin=payload)
        assert (result.code, result.err) == (0, "")
        assert list(result.json) == ["systemMessage"]


def test_fields_of_the_wrong_type_and_other_folders_meet_silence(repo, tmp_path):
    assert repo.hook("PreToolUse", tool_name=3, tool_input="x", session_id=None) == {}
    assert repo.prompt(["x"]) == {}
    assert repo.prompt("s", cwd=str(tmp_path)) == {}
    assert repo.prompt("s", cwd="/no/such/folder") == {}


def test_a_hook_takes_its_worktree_from_the_payload(repo):
    other = repo.worktree()
    repo.prompt("p: over there", cwd=str(other.path / ".stepwell"))
    assert (len(other.ok("list")["tasks"]), len(repo.ok("list")["tasks"])) == (1, 0)


def test_a_large_write_passes_and_a_payload_past_the_limit_is_named(repo):
    repo.add()
    repo.prompt("x")
    write = {"tool_name": "Write", "tool_input": {"file_path": str(repo.path / "big"), "content": "x\n" * 2_600_000}}
    assert repo.hook("PreToolUse", **write) == repo.hook("PostToolUse", **write) == {}
    assert "limit of 64 MiB" in repo.prompt("x" * 2**26)["systemMessage"]


def test_an_agent_on_a_bare_path_can_call_stepwell(repo, tmp_path):
    bare = {"PATH": repo.env["PATH"].partition(os.pathsep)[2], "CLAUDE_ENV_FILE": str(tmp_path / "exports")}
    repo.brief(env=bare)
    assert repo.sh("/bin/sh", "-c", '. "$CLAUDE_ENV_FILE"; stepwell status', env=bare).out == "No pending tasks.\n"
