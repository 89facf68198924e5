"""Gemini CLI's payloads and replies."""

from __future__ import annotations

from stepwell.hosts.events import Answer, Event, Tool, as_own, edits_in, is_own, name_of, object_in, text_in
from stepwell.system.shell import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EDIT_TOOLS = ("write_file", "replace")
_SHELL_TOOL = "run_shell_command"
# PreCompress is left out: it fires before every request to the model.
HOOKS = (
    ("SessionStart", "session-start", None, 30),
    ("BeforeAgent", "prompt", None, 30),
    ("BeforeTool", "before-tool", "|".join((*_EDIT_TOOLS, _SHELL_TOOL)), 30),
    ("AfterTool", "after-tool", None, 30),
    ("AfterAgent", "stop", None, 30),
    ("SessionEnd", "session-end", None, 30),
)


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    prompt = text_in(payload, "prompt")
    if prompt.startswith("<hook_context>"):  # headless, the brief is glued to the first prompt
        prompt = prompt.partition("</hook_context>")[2].lstrip()
    return Event(
        kind=kind,
        host="gemini",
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
            "hookEventName": name_of(event.kind, HOOKS),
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
    if name in _EDIT_TOOLS and (path := text_in(arguments, "file_path")):
        return tool.replace(paths=[path], edits=edits_in(arguments, "content", "old_string", "new_string"))
    if name == _SHELL_TOOL:
        command, folder = text_in(arguments, "command"), text_in(arguments, "dir_path")
        return tool.replace(command=f"cd {quote(folder)}\n{command}" if folder else command)
    return tool
