"""Codex's payloads and replies. It parses replies strictly, and lets the action through on any unknown key."""

from __future__ import annotations

from stepwell.hosts.events import Answer, Event, Tool, object_in, patched_paths, text_in
from stepwell.hosts.table import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOST = HOSTS["codex"]
_TAKE_CONTEXT = ("session-start", "subagent-start", "prompt", "before-tool", "after-tool")
_CONTEXT_LIMIT = 10_000  # past it, Codex cuts out the middle


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    return Event(
        kind=kind,
        host=_HOST.name,
        session=text_in(payload, "session_id").strip() or None,
        cwd=text_in(payload, "cwd"),
        source=text_in(payload, "source") or text_in(payload, "reason") or text_in(payload, "trigger"),
        prompt=text_in(payload, "prompt"),
        tool=_tool(payload),
        in_subagent=bool(payload.get("agent_id")),
    )


def write_answer(event: Event, answer: Answer) -> dict[str, Any]:
    output: dict[str, Any] = {}
    specific = {}
    if answer.context and event.kind in _TAKE_CONTEXT:
        specific["additionalContext"] = answer.context[:_CONTEXT_LIMIT]
    if answer.deny:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": answer.deny}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": _HOST.event_name(event.kind), **specific}
    if reason := answer.reply or answer.send_back:
        output |= {"decision": "block", "reason": reason}
    if answer.notice:
        output["systemMessage"] = answer.notice
    return output


def _tool(payload: dict[str, Any]) -> Tool | None:
    name, arguments = text_in(payload, "tool_name"), object_in(payload, "tool_input")
    if not name:
        return None
    return Tool(
        name=name,
        paths=patched_paths(text_in(arguments, "command")) if name in _HOST.edit_tools else [],
        command=text_in(arguments, "command") if name in _HOST.shell_tools else None,
        arguments=arguments,
        response=payload.get("tool_response"),
    )
