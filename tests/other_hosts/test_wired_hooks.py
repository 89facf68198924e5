"""The commands that `init --host` registers, run as each host runs them, on its recorded payloads."""

import json
import os
import sys
from pathlib import Path

import pytest
from support.repo import SYSTEM_PATH, agent
from support.setup import lean_init, script

from stepwell.hosts.table import HOSTS
from stepwell.install.settings import registered

PAYLOADS = Path(__file__).parents[1] / "payloads"
CURSOR = {"conversation_id": "c1", "cursor_version": "3.20", "workspace_roots": ["/home/user/project"]}
CURSOR_EVENTS = {
    "preToolUse": {"tool_name": "Write", "tool_input": {"file_path": "a.txt"}},
    "stop": {"status": "completed"},
}


class Text:
    """Equals any text that holds these words."""

    def __init__(self, words):
        self.words = words

    def __eq__(self, other):
        return isinstance(other, str) and self.words in other

    def __repr__(self):
        return f"<text with {self.words!r}>"


BRIEF, STATUS, STARTED = Text("Write the parser"), Text("Next: Write the parser"), Text("Started task")
DENIED, UNFINISHED = Text("read-only"), Text("is not done")


def nested(event, **values):
    return {"hookSpecificOutput": {"hookEventName": event, **values}}


# The events for a start, a prompt, before and after a tool, a stop and an end; the exact replies; the agent's shell.
CONTRACTS = {
    "codex": (
        ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"),
        {
            "brief": nested("SessionStart", additionalContext=BRIEF),
            "status": {"decision": "block", "reason": STATUS},
            "deny": nested("PreToolUse", permissionDecision="deny", permissionDecisionReason=DENIED),
            "start": nested("UserPromptSubmit", additionalContext=STARTED),
            "send back": {"decision": "block", "reason": UNFINISHED},
        },
        {"CODEX_THREAD_ID": "a-subagent", "CODEX_SESSION_ID": "s1"},
    ),
    "gemini": (
        ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"),
        {
            "brief": nested("SessionStart", additionalContext=BRIEF),
            "status": {"continue": False, "stopReason": STATUS},
            "deny": {"decision": "deny", "reason": DENIED},
            "start": nested("BeforeAgent", additionalContext=STARTED),
            "send back": {"decision": "block", "reason": UNFINISHED},
        },
        {"GEMINI_CLI": "1"},
    ),
    "copilot": (
        ("sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop", "sessionEnd"),
        {
            "brief": {"additionalContext": BRIEF},
            "status": {"handled": True, "responseContent": STATUS},
            "deny": {"permissionDecision": "deny", "permissionDecisionReason": DENIED},
            "start": {"additionalContext": STARTED},
            "send back": {"decision": "block", "reason": UNFINISHED},
        },
        {"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": "s1"},
    ),
    "cursor": (
        ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop", "sessionEnd"),
        {
            "brief": {"additional_context": BRIEF},
            "status": {"continue": False, "user_message": STATUS},
            "deny": {"permission": "deny", "agent_message": DENIED, "user_message": DENIED},
            "start": {"continue": True, "additional_context": STARTED},
            "send back": {"followup_message": UNFINISHED},
        },
        {"CURSOR_AGENT": "1"},
    ),
}


def payload_of(repo, folder, event, session="s1", **fields):
    if folder == "cursor":
        values = {**CURSOR, **CURSOR_EVENTS.get(event, {})}
    else:
        values = json.loads((PAYLOADS / folder / f"{event}.json").read_text())
    values |= {key: session for key in ("session_id", "sessionId", "conversation_id") if key in values}
    return json.dumps({**values, **fields}).replace("/home/user/project", str(repo.path))


def run_hook(repo, host, event, payload, **env):
    command = dict(registered(json.loads(repo.read(HOSTS[host].settings))))[event]
    result = repo.sh("bash", "-c", command, env={"PATH": SYSTEM_PATH, **env}, stdin=payload)
    assert (result.code, result.err) == (0, "")
    return result.json if result.out else {}


@pytest.mark.parametrize("host", CONTRACTS)
def test_a_session_gets_its_hosts_exact_replies(plain, host):
    (start, prompt, before, after, stop, end), replies, shell = CONTRACTS[host]
    lean_init(plain, "--host", host)
    assert not (plain.path / ".claude").exists()
    plain.add("Write the parser")

    def fire(event, **fields):
        return run_hook(plain, host, event, payload_of(plain, host, event, **fields))

    assert fire(start) == replies["brief"]
    assert fire(prompt, prompt="s") == replies["status"]
    fire(prompt, prompt="d: why?")
    if host in ("copilot", "cursor"):
        fire(start)  # they do not wait for it, so it can come after the first prompt
    assert fire(before) == replies["deny"]
    assert fire(prompt, prompt="x") == replies["start"]
    assert fire(before) == fire(after) == {}
    for _ in range(3):
        assert (reply := fire(stop)) == replies["send back"]
        if host != "codex":
            assert fire(prompt, prompt=reply.get("reason") or reply["followup_message"]) == {}
    assert fire(stop) != replies["send back"]

    plain.write("parser.txt", "")
    assert plain.refused("done", env=agent("another"))["code"] == "claimed"
    assert plain.ok("done", env=shell)["status"] == "done"
    assert fire(end) == {}


@pytest.mark.parametrize(("guest", "folder"), [("copilot", "copilot-claude-format"), ("cursor", "cursor")])
def test_a_host_that_runs_claudes_hooks_too_is_served_once(plain, guest, folder):
    lean_init(plain)
    plain.add("Write the parser")
    _, replies, shell = CONTRACTS[guest]

    def fire(event, recorded=None, **fields):
        return run_hook(plain, "claude", event, payload_of(plain, folder, recorded or event, **fields), **shell)

    assert fire("SessionStart") == replies["brief"]
    fire("UserPromptSubmit", prompt="d: why?")
    assert fire("PreToolUse", "preToolUse" if guest == "cursor" else None) == replies["deny"]
    plain.ok("init", "--host", guest)
    assert fire("SessionStart") == fire("UserPromptSubmit", prompt="p: Twice") == {}
    assert len(plain.ok("list")["tasks"]) == 1
    assert "Write the parser" in plain.brief(env=shell)  # a real Claude Code, started from that host's shell


def test_a_command_belongs_to_the_session_whose_hook_saw_it_last(plain):
    lean_init(plain, "--host=gemini", "--host=codex")
    first, second = plain.add(), plain.add()

    def announce(host, event, recorded, session):
        payload = payload_of(plain, host, recorded, session, tool_input={"command": "stepwell claim"})
        assert run_hook(plain, host, event, payload) == {}

    announce("gemini", "BeforeTool", "BeforeTool.run_shell_command", "g1")
    plain.ok("claim", first, env={"GEMINI_CLI": "1"})
    announce("gemini", "BeforeTool", "BeforeTool.run_shell_command", "g2")
    assert "g1" in plain.refused("claim", first, env={"GEMINI_CLI": "1"})["message"]
    announce("codex", "PreToolUse", "PreToolUse.Bash", "inner")
    plain.ok("claim", second, env={**agent("outer"), "CODEX_SESSION_ID": "inner"})
    assert "inner" in plain.refused("claim", second, env=agent("outer"))["message"]


@pytest.mark.parametrize("host", ["gemini", "copilot"])
def test_a_hook_that_cannot_start_is_not_taken_for_a_refusal(plain, host):
    lean_init(plain, "--host", host)
    (plain.path / ".git/stepwell/launch").unlink()
    dead = script(plain, "../home/bin/stepwell-hook", "#!/no/such/python\n")
    for _, command in registered(json.loads(plain.read(HOSTS[host].settings))):
        assert plain.sh("bash", "-c", command, env={"PATH": f"{dead.parent}:{SYSTEM_PATH}"}, stdin="{}").code == 0


def test_adapters_import_nothing_heavy(plain):
    imports = "; ".join(f"import stepwell.hosts.{host}" for host in CONTRACTS)
    program = f"import os, sys; known = set(sys.modules); {imports}; print(*set(sys.modules) - known)"
    result = plain.sh(sys.executable, "-S", "-c", program, env={"PYTHONPATH": os.pathsep.join(sys.path)})
    assert {name.partition(".")[0] for name in result.out.split()} == {"stepwell", "__future__", "_json"}


def test_the_instructions_name_a_stepwell_that_is_found_on_a_bare_path(plain):
    lean_init(plain, "--host=codex")
    command = plain.read("AGENTS.md").partition("is not found, use `")[2].partition("`")[0]
    assert plain.worktree().sh("sh", "-c", f"{command} list", env={"PATH": SYSTEM_PATH}).code == 0
