"""`gemini -p`."""

from __future__ import annotations

import re

from stepwell.hosts.headless.base import (
    Agent,
    Ending,
    Kind,
    Message,
    Request,
    action_of,
    kind_of_status,
    last_of,
    no_result,
    status_in,
    weighed_tokens,
)

_LOGIN_EXIT_CODE = 41
# After an API error it exits with the HTTP status, of which the system keeps one byte.
_STATUSES = {status % 256: status for status in (401, 403, 429, 499, 503)}
# What its source, googleQuotaErrors.ts, calls terminal. The result keeps such an error's text, and seldom its type.
_QUOTA_IS_SPENT = re.compile(r"daily quota|limit:\s*0(?!\d|\.\d)|QUOTA_EXHAUSTED|insufficient.*credits", re.IGNORECASE)
# Google says "You have exhausted your capacity" of a limit for each minute too. Only the wait tells the two apart.
_WAIT = re.compile(r"(?:retry in|retry after|reset after) (?:(\d+)h ?)?(?:(\d+)m(?!s) ?)?(?:(\d+)[\d.]*s)?")
_LONGEST_RETRY = 300  # seconds; a longer wait is terminal too
_CANCELLED = 499  # it tries this status again, as it does a rate limit


class Gemini(Agent):
    name = "gemini"
    variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # a new worktree is a folder that nobody has trusted yet

    def command_line(self, request: Request) -> list[str]:
        rules = [*(f"run_shell_command({command})" for command in request.commands), *request.host_rules]
        return [
            *("gemini", "--output-format", "stream-json"),
            *("--approval-mode", "auto_edit" if request.may_edit else "default"),
            *(f"--allowed-tools={rule}" for rule in rules),
            *request.model_unless_claude,
            *request.arguments,
            *("--prompt", "Begin."),  # it is added to the brief on stdin
        ]

    def read_ending(self, messages: list[Message], exit_code: int | None) -> Ending:
        if exit_code == _LOGIN_EXIT_CODE:
            return Ending(kind="logged-out", detail="no way to log in is set up")
        result = last_of(messages, "result")
        if not result:
            return no_result(exit_code)
        stats = result.get("stats") or {}
        read = stats.get("input_tokens", 0)
        # Only the total holds the tokens for thinking and for tools' prompts, which are billed too.
        written = max(stats.get("total_tokens", 0) - read, stats.get("output_tokens", 0))
        tokens = weighed_tokens(read=read, cached=stats.get("cached", 0), written=written)
        if result.get("status") == "success":
            return Ending(kind="finished", tokens=tokens, denied=_denied(messages), message=_last_reply(messages))
        error = result.get("error") or {}
        return Ending(kind=_kind(error, exit_code), detail=str(error.get("message", "")), tokens=tokens)

    def last_action(self, messages: list[Message]) -> str:
        use = last_of(messages, "tool_use")
        return action_of(use.get("tool_name"), use.get("parameters")) if use else ""


def _kind(error: Message, exit_code: int | None) -> Kind:
    text = str(error.get("message", ""))
    if "no capacity available" in text.lower():
        return "rate-limited"  # terminal to Gemini, which then offers another model; but it passes
    waits = [int(h or 0) * 3600 + int(m or 0) * 60 + int(s or 0) for h, m, s in _WAIT.findall(text)]
    is_long = any(wait > _LONGEST_RETRY for wait in waits)
    if error.get("type") == "TerminalQuotaError" or is_long or _QUOTA_IS_SPENT.search(text):
        return "out-of-quota"
    status = _STATUSES.get(exit_code or 0) or status_in(text)
    is_passing = error.get("type") == "RetryableQuotaError" or status == _CANCELLED or bool(waits)
    return "rate-limited" if is_passing else kind_of_status(status)


def _last_reply(messages: list[Message]) -> str:
    """A reply comes in pieces."""
    pieces: list[str] = []
    for each in messages:
        if each.get("type") == "tool_use":
            pieces = []
        elif each.get("type") == "message" and each.get("role") == "assistant":
            pieces.append(str(each.get("content") or ""))
    return "".join(pieces)


def _denied(messages: list[Message]) -> list[str]:
    names = {each.get("tool_id"): each.get("tool_name") for each in messages if each.get("type") == "tool_use"}
    results = (each for each in messages if each.get("type") == "tool_result")
    refused = (each for each in results if (each.get("error") or {}).get("type") == "policy_violation")
    return [str(names.get(each.get("tool_id"))) for each in refused]
