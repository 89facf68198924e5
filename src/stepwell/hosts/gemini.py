"""Gemini CLI's payloads and replies."""

from __future__ import annotations

from stepwell.hosts.events import Answer, Event, Tool, as_own, edits_in, is_own, object_in, text_in
from stepwell.hosts.table import HOSTS
from stepwell.system.shell import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOST = HOSTS["gemini"]


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    prompt = text_in(payload, "prompt")
    if prompt.startswith("<hook_context>"):  # headless, the brief is glued to the first prompt
        prompt = prompt.partition("</hook_context>")[2].lstrip()
    return Event(
        kind=kind,
        host=_HOST.name,
        session=text_in(payload, "session_id").strip() or None,
        cwd=text_in(payload, "cwd"),
        source=text_in(payload, "source") or text_in(payload, "reason"),
        prompt=prompt,
        continues_turn=is_own(prompt),
        tool=_tool(payload),
    )


def write_answer(event: Event, answer: Answer) -> dict[str, Any]:
    output: dict[str, Any] = {}
    if answer.context:
        output["hookSpecificOutput"] = {
            "hookEventName": _HOST.event_name(event.kind),
            "additionalContext": answer.context,
        }
    if answer.reply:
        output |= {"continue": False, "stopReason": answer.reply}
    if answer.deny:
        output |= {"decision": "deny", "reason": answer.deny}
    if answer.send_back:
        output |= {"decision": "block", "reason": as_own(answer.send_back)}
    if answer.notice:
        output["systemMessage"] = answer.notice
    return output


def _tool(payload: dict[str, Any]) -> Tool | None:
    name, arguments = text_in(payload, "tool_name"), object_in(payload, "tool_input")
    if not name:
        return None
    response = object_in(payload, "tool_response")
    tool = Tool(name=name, arguments=arguments, response=response, failed=bool(response.get("error")))
    if name in _HOST.edit_tools and (path := text_in(arguments, "file_path")):
        return tool.replace(paths=[path], edits=edits_in(arguments, "content", "old_string", "new_string"))
    if name in _HOST.shell_tools:
        command, folder = text_in(arguments, "command"), text_in(arguments, "dir_path")
        return tool.replace(command=f"cd {quote(folder)}\n{command}" if folder else command)
    return tool
