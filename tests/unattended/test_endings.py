"""Results as the hosts print them, cut down to the fields that matter."""

import json

import pytest

from stepwell.hosts.headless.base import Request, messages_in
from stepwell.hosts.headless.claude import Claude
from stepwell.hosts.headless.codex import Codex
from stepwell.hosts.headless.command import Command
from stepwell.hosts.headless.gemini import Gemini

FAILED = {"type": "result", "subtype": "success", "is_error": True}
EXHAUSTED = "You have exhausted your capacity on this model."
GEMINI_FAILED = {"type": "result", "status": "error", "error": {"message": "[API Error: no]"}}


def codex_failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


def gemini_failed(message, kind="unknown"):
    return {**GEMINI_FAILED, "error": {"type": kind, "message": f"[API Error: {message}]"}}


@pytest.mark.parametrize(
    ("agent", "messages", "exit_code", "kind"),
    [
        (Claude(), [FAILED, {"type": "result", "is_error": False, "result": "status 429"}], 0, "finished"),
        (Claude(), [{**FAILED, "api_error_status": 529}], 1, "rate-limited"),
        (Claude(), [{**FAILED, "api_error_status": 400}], 1, "failed"),
        (Claude(), [{"type": "assistant", "error": "authentication_failed"}, FAILED], 1, "logged-out"),
        (Claude(), [{**FAILED, "terminal_reason": "aborted_tools"}], 0, "failed"),
        (Claude(), [], 0, "failed"),
        (Codex(), [{"type": "error", "message": "status 401"}, {"type": "turn.completed"}], 0, "finished"),
        (Codex(), [codex_failed("unexpected status 401 Unauthorized")], 1, "logged-out"),
        (Codex(), [codex_failed("exceeded retry limit, last status: 429")], 1, "rate-limited"),
        (Codex(), [codex_failed("Selected model is at capacity. Please try a different model.")], 1, "rate-limited"),
        (Codex(), [codex_failed("stream disconnected before completion: Rate limit reached")], 1, "rate-limited"),
        (Codex(), [codex_failed("You've hit your usage limit. Try again later.")], 1, "rate-limited"),
        (Codex(), [codex_failed("Quota exceeded. Check your plan and billing details.")], 1, "out-of-quota"),
        (Codex(), [codex_failed("Your workspace is out of credits. Add credits to continue.")], 1, "out-of-quota"),
        (Codex(), [codex_failed("stream disconnected before completion: reset by peer")], 1, "failed"),
        (Claude(), [{"type": "assistant", "error": "billing_error"}, FAILED], 1, "out-of-quota"),
        (Gemini(), [gemini_failed("You have exhausted your daily quota on this model.")], 173, "out-of-quota"),
        (Gemini(), [gemini_failed("Quota exceeded, limit: 0")], 173, "out-of-quota"),
        (Gemini(), [gemini_failed("Quota exceeded, limit: 10. Please retry in 3600.5s")], 173, "out-of-quota"),
        (Gemini(), [gemini_failed("Quota exceeded, limit: 10. Please retry in 20.5s")], 173, "rate-limited"),
        (Gemini(), [gemini_failed(f"{EXHAUSTED} Your quota will reset after 2s.")], 1, "rate-limited"),
        (Gemini(), [gemini_failed(f"{EXHAUSTED} Your quota will reset after 539.4ms.")], 173, "rate-limited"),
        (Gemini(), [gemini_failed(f"{EXHAUSTED} Your quota will reset after 21h3m2s.")], 173, "out-of-quota"),
        (Gemini(), [gemini_failed("Too many requests\nSuggested retry after 900s.")], 173, "out-of-quota"),
        (Gemini(), [gemini_failed("No capacity available for model x", "TerminalQuotaError")], 173, "rate-limited"),
        (Gemini(), [GEMINI_FAILED], 145, "logged-out"),
        (Gemini(), [GEMINI_FAILED], 173, "rate-limited"),
        (Gemini(), [GEMINI_FAILED], 144, "failed"),
        (Command("agent"), [{"cost_usd": "free"}, {"cost_usd": -1}], 0, "finished"),
    ],
)
def test_endings_are_told_apart(agent, messages, exit_code, kind):
    output = "\n".join(["a warning", "{not JSON", *map(json.dumps, messages)])
    ending = agent.read_ending(messages_in(output), exit_code)
    assert (ending.kind, ending.cost or 0) == (kind, 0)


@pytest.mark.parametrize("agent", [Claude(), Codex(), Gemini()])
def test_no_permission_is_skipped_and_a_check_cannot_widen_a_rule(agent, tmp_path):
    request = Request(
        model="sonnet",
        budget=1,
        allowed_tools=["edit", "checks", "stepwell"],
        checks=["pytest -q", "true),Bash(rm"],
        arguments=[],
        checkout=str(tmp_path),
        git_dirs=[],
    )
    line = " ".join(agent.command_line(request)).lower()
    assert not any(word in line for word in ("danger", "bypass", "yolo", "skip", "(rm"))
    assert ("sonnet" in line) == (agent.name == "claude")


def test_gemini_is_billed_for_its_thinking():
    stats = {"total_tokens": 1600, "input_tokens": 1000, "cached": 0, "output_tokens": 100}
    assert Gemini().read_ending([{"type": "result", "status": "success", "stats": stats}], 0).tokens == 1600


def test_claude_is_billed_for_a_session_that_gave_no_result():
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 90, "cache_read_input_tokens": 1000, "output_tokens": 5}
    blocks = [{"type": "assistant", "message": {"id": name, "usage": usage}} for name in ("one", "one", "two")]
    ending = Claude().read_ending(blocks, None)
    assert (ending.cost, ending.tokens) == (None, 2 * 205)


def test_each_hosts_last_action_and_last_message_are_read():
    edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": "/far/away/app.py"}}
    claude = [{"type": "assistant", "message": {"content": [edit]}}, {"type": "result", "result": "All done."}]
    codex = [
        {"type": "item.started", "item": {"type": "command_execution", "command": "pytest -q"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "All done."}},
        {"type": "turn.completed"},
    ]
    gemini = [
        {"type": "message", "role": "assistant", "content": "Let me look."},
        {"type": "tool_use", "tool_name": "run_shell_command", "parameters": {"command": "ls"}},
        *({"type": "message", "role": "assistant", "content": piece} for piece in ("All ", "done.")),
        {"type": "result", "status": "success"},
    ]
    sessions = [(Claude(), claude), (Codex(), codex), (Gemini(), gemini)]
    assert [host.last_action(said) for host, said in sessions] == ["Edit app.py", "pytest -q", "run_shell_command ls"]
    assert {host.read_ending(said, 0).message for host, said in sessions} == {"All done."}
