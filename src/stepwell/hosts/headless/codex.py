"""`codex exec`."""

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


class Codex(Agent):
    name = "codex"

    def command_line(self, request: Request) -> list[str]:
        # Codex has a sandbox instead of rules. It keeps git's folders read-only unless they are named.
        writable = [part for folder in request.git_dirs for part in ("--add-dir", folder)]
        sandbox = ["workspace-write", *writable] if request.may_edit else ["read-only"]
        return [
            *("codex", "exec", "--json", "--sandbox", *sandbox),
            *("--config", "allow_login_shell=false"),  # a login shell would reset PATH, and lose `stepwell`
            *request.model_unless_claude,
            *request.arguments,
            "-",
        ]

    def read_ending(self, messages: list[Message], exit_code: int | None) -> Ending:
        result = last_of(messages, "turn.completed", "turn.failed")
        if not result:
            return no_result(exit_code)
        if result["type"] == "turn.failed":
            error = str((result.get("error") or {}).get("message", ""))
            if "usage limit" in error.lower():
                return Ending(kind="rate-limited", detail=error)
            return Ending(kind=kind_of_status(status_in(error)), detail=error)
        usage = result.get("usage") or {}
        tokens = weighed_tokens(
            read=usage.get("input_tokens", 0),
            cached=usage.get("cached_input_tokens", 0),
            written=usage.get("output_tokens", 0),
        )
        return Ending(kind="finished", tokens=tokens)
