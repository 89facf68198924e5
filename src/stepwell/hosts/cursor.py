"""Cursor's payloads and replies, from its documentation. Not tried against the program."""

from __future__ import annotations

from stepwell.hosts.events import (
    Answer,
    Event,
    Tool,
    as_own,
    context_with_notice,
    edits_in,
    is_own,
    object_in,
    text_in,
)
from stepwell.hosts.table import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOST = HOSTS["cursor"]


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    if kind == "stop" and payload.get("status") in ("aborted", "error"):
        return None  # a follow-up would override the person's interrupt
    roots = payload.get("workspace_roots")
    prompt = text_in(payload, "prompt")
    return Event(
        kind=kind,
        host=_HOST.name,
        session=(text_in(payload, "conversation_id") or text_in(payload, "session_id")).strip() or None,
        cwd=text_in(payload, "cwd") or (str(roots[0]) if isinstance(roots, list) and roots else ""),
        source="startup" if kind == "session-start" else text_in(payload, "reason") or text_in(payload, "trigger"),
        prompt=prompt,
        continues_turn=is_own(prompt),
        tool=_tool(payload),
    )


def write_answer(event: Event, answer: Answer) -> dict[str, Any]:
    if answer.deny:
        return {"permission": "deny", "agent_message": answer.deny, "user_message": answer.deny}
    if answer.reply:
        return {"continue": False, "user_message": answer.reply}
    if answer.send_back:
        return {"followup_message": as_own(answer.send_back)}
    # Before a tool, a reply with no permission in it counts as malformed, and blocks.
    if (context := context_with_notice(answer)) and event.kind in ("session-start", "prompt", "after-tool"):
        return {"additional_context": context, **({"continue": True} if event.kind == "prompt" else {})}
    return {}


def _tool(payload: dict[str, Any]) -> Tool | None:
    name, arguments = text_in(payload, "tool_name"), object_in(payload, "tool_input")
    if not name:
        return None
    tool = Tool(name=name, arguments=arguments, response=payload.get("tool_output"))
    if name in _HOST.shell_tools:
        return tool.replace(command=text_in(arguments, "command"))
    path = text_in(arguments, "file_path") or text_in(arguments, "path")
    if name in _HOST.edit_tools and path:
        return tool.replace(paths=[path], edits=edits_in(arguments, "content", "old_string", "new_string"))
    return tool
