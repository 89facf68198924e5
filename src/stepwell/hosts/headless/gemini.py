"""`gemini -p`."""

from __future__ import annotations

from stepwell.hosts.headless.base import (
    Agent,
    Ending,
    Message,
    Request,
    kind_of_status,
    last_of,
    no_result,
    status_in,
    weighed_tokens,
)

_LOGIN_EXIT_CODE = 41
# After an API error it exits with the HTTP status, of which the system keeps one byte.
_STATUSES = {status % 256: status for status in (401, 403, 429, 503)}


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
        tokens = weighed_tokens(
            read=stats.get("input_tokens", 0), cached=stats.get("cached", 0), written=stats.get("output_tokens", 0)
        )
        if result.get("status") == "success":
            return Ending(kind="finished", tokens=tokens, denied=_denied(messages))
        error = str((result.get("error") or {}).get("message", ""))
        status = _STATUSES.get(exit_code or 0) or status_in(error)
        return Ending(kind=kind_of_status(status), detail=error, tokens=tokens)


def _denied(messages: list[Message]) -> list[str]:
    names = {each.get("tool_id"): each.get("tool_name") for each in messages if each.get("type") == "tool_use"}
    results = (each for each in messages if each.get("type") == "tool_result")
    refused = (each for each in results if (each.get("error") or {}).get("type") == "policy_violation")
    return [str(names.get(each.get("tool_id"))) for each in refused]
