"""`claude -p`."""

from __future__ import annotations

import os
import signal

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
    weighed_tokens,
)
from stepwell.hosts.table import HOSTS

_LOCAL_SETTINGS = HOSTS["claude"].local_settings


class Claude(Agent):
    name = "claude"
    keeps_budget = True
    stop_signal = signal.SIGINT  # after SIGTERM it reports no cost
    variables = {"CLAUDE_CODE_MAX_RETRIES": "3"}  # its own eleven tries hide a failed login for three minutes

    def command_line(self, request: Request) -> list[str]:
        rules = [*(f"Bash({command}:*)" for command in request.commands), *request.host_rules]
        local = f"{request.checkout}/{_LOCAL_SETTINGS}"  # untracked, so no new worktree has it
        return [
            *("claude", "-p", "--output-format", "stream-json", "--verbose"),
            *("--max-budget-usd", f"{request.budget:.4f}"),
            *([f"--model={request.model}"] if request.model else []),
            *(["--settings", local] if os.path.isfile(local) else []),
            # This mode allows edits inside the worktree only. Naming a mode keeps the user's default one out.
            *("--permission-mode", "acceptEdits" if request.may_edit else "manual"),
            *(["--allowedTools", *rules] if rules else []),
            *request.arguments,
        ]

    def read_ending(self, messages: list[Message], exit_code: int | None) -> Ending:
        result = last_of(messages, "result")
        if not result:
            return no_result(exit_code, _tokens_so_far(messages))
        return Ending(
            kind=_kind(result, last_of(messages, "assistant")),
            detail=str(result.get("result") or "; ".join(result.get("errors") or []) or result.get("subtype")),
            cost=result.get("total_cost_usd") or 0.0,
            denied=[_describe(denial) for denial in result.get("permission_denials") or []],
            message=str(result.get("result") or ""),
        )

    def last_action(self, messages: list[Message]) -> str:
        blocks = [block for reply in _replies(messages) for block in reply.get("content") or []]
        use = last_of(blocks, "tool_use")
        return action_of(use.get("name"), use.get("input")) if use else ""


def _replies(messages: list[Message]) -> list[Message]:
    return [each.get("message") or {} for each in messages if each.get("type") == "assistant"]


def _tokens_so_far(messages: list[Message]) -> float:
    """Of a session that was killed before it gave its cost. Each block of a reply repeats the reply's usage."""
    total = 0.0
    for usage in {reply.get("id"): reply.get("usage") or {} for reply in _replies(messages)}.values():
        cached = usage.get("cache_read_input_tokens") or 0
        read = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0) + cached
        total += weighed_tokens(read=read, cached=cached, written=usage.get("output_tokens") or 0)
    return total


def _kind(result: Message, reply: Message) -> Kind:
    # `subtype` says "success" after an API error, too.
    if not result.get("is_error"):
        return "finished"
    if result.get("terminal_reason") == "budget_exhausted":
        return "over-budget"
    if reply.get("error") == "billing_error":
        return "out-of-quota"
    # With no login at all, no request is made, so there is no status.
    if reply.get("error") == "authentication_failed":
        return "logged-out"
    return "rate-limited" if reply.get("error") == "rate_limit" else kind_of_status(result.get("api_error_status"))


def _describe(denial: Message) -> str:
    """The tool and, for a shell command, its program: the rest of the line may hold a secret."""
    words = str((denial.get("tool_input") or {}).get("command", "")).split()
    program = next((word for word in words if "=" not in word), None)
    return f"{denial.get('tool_name')}({program})" if program else str(denial.get("tool_name"))
