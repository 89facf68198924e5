"""Results as the hosts print them, cut down to the fields that matter."""

import json

import pytest

from stepwell.hosts.headless.base import Request, messages_in
from stepwell.hosts.headless.claude import Claude
from stepwell.hosts.headless.codex import Codex
from stepwell.hosts.headless.command import Command
from stepwell.hosts.headless.gemini import Gemini

FAILED = {"type": "result", "subtype": "success", "is_error": True}
GEMINI_FAILED = {"type": "result", "status": "error", "error": {"message": "[API Error: no]"}}


def codex_failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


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
