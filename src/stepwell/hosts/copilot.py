"""GitHub Copilot CLI's payloads and replies. It spells keys its own way, or as Claude Code when it runs those hooks."""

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
    patched_paths,
    text_in,
)
from stepwell.hosts.table import HOSTS
from stepwell.system import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOST = HOSTS["copilot"]


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    prompt, source = text_in(payload, "prompt"), text_in(payload, "source") or text_in(payload, "reason")
    return Event(
        kind=kind,
        host=_HOST.name,
        session=(text_in(payload, "sessionId") or text_in(payload, "session_id")).strip() or None,
        cwd=text_in(payload, "cwd"),
        source="startup" if source == "new" else source,
        prompt=prompt,
        continues_turn=is_own(prompt),
        tool=_tool(payload),
    )


def write_answer(event: Event, answer: Answer) -> dict[str, Any]:
    output: dict[str, Any] = {}
    if context := context_with_notice(answer):
        output["additionalContext"] = context
    if answer.reply:
        output |= {"handled": True, "responseContent": answer.reply}
    if answer.deny:
        output |= {"permissionDecision": "deny", "permissionDecisionReason": answer.deny}
    if answer.send_back:
        output |= {"decision": "block", "reason": as_own(answer.send_back)}
    return output


def _tool(payload: dict[str, Any]) -> Tool | None:
    name = text_in(payload, "toolName") or text_in(payload, "tool_name")
    if not name:
        return None
    arguments = _arguments(payload.get("toolArgs", payload.get("tool_input")))
    result = object_in(payload, "toolResult")
    tool = Tool(name=name, arguments=arguments, response=result, failed=result.get("resultType") == "failure")
    if name.lower() in _HOST.shell_tools:
        return tool.replace(command=text_in(arguments, "command"))
    if name.lower() not in _HOST.edit_tools or arguments.get("command") == "view":
        return tool
    if path := text_in(arguments, "path"):
        return tool.replace(paths=[path], edits=edits_in(arguments, "file_text", "old_str", "new_str"))
    return tool.replace(paths=patched_paths(text_in(arguments, "input") or text_in(arguments, "patch")))


def _arguments(given: object) -> dict[str, Any]:
    """They come as an object, as JSON in a string, or as the bare text of a patch."""
    if isinstance(given, str):
        given = fastjson.loads(given) if given.startswith("{") else {"input": given}
    return given if isinstance(given, dict) else {}
