"""`codex exec`."""

from __future__ import annotations

import os
import re

from stepwell.hosts.headless.base import (
    Agent,
    Ending,
    Kind,
    Message,
    Request,
    kind_of_status,
    last_of,
    no_result,
    status_in,
    weighed_tokens,
)

# `codex exec` gives an error only as text. These are the wordings in its source, codex-rs/protocol/src/error.rs.
_KINDS: dict[Kind, re.Pattern[str]] = {
    "out-of-quota": re.compile(
        r"quota exceeded|insufficient_quota|exceeded your current quota|out of credits|spend cap|with your chatgpt plan"
    ),
    # A plan's usage limit opens again by itself.
    "rate-limited": re.compile(r"usage limit|at capacity|high demand|rate[ _]limit|overloaded|slow[ _]down"),
    "logged-out": re.compile(r"token could not be refreshed|missing environment variable"),
}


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
        message = str(last_of(_items(messages), "agent_message").get("text") or "")
        if result["type"] == "turn.failed":
            error = str((result.get("error") or {}).get("message", ""))
            named = (kind for kind, wording in _KINDS.items() if wording.search(error.lower()))
            return Ending(kind=next(named, kind_of_status(status_in(error))), detail=error, message=message)
        usage = result.get("usage") or {}  # its output tokens include those for reasoning
        tokens = weighed_tokens(
            read=usage.get("input_tokens", 0),
            cached=usage.get("cached_input_tokens", 0),
            written=usage.get("output_tokens", 0),
        )
        return Ending(kind="finished", tokens=tokens, message=message)

    def last_action(self, messages: list[Message]) -> str:
        item = last_of(_items(messages), "command_execution", "file_change")
        edited = (f"edit {os.path.basename(str(change.get('path')))}" for change in item.get("changes") or [])
        return str(item.get("command") or next(edited, ""))


def _items(messages: list[Message]) -> list[Message]:
    return [each["item"] for each in messages if isinstance(each.get("item"), dict)]
