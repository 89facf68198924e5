"""Claude Code's payloads and replies."""

from __future__ import annotations

from stepwell.hosts.events import Answer, Event, Tool, edits_in, object_in, objects_in, text_in
from stepwell.hosts.table import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOST = HOSTS["claude"]
_CONTEXT_LIMIT = 10_000  # past it, the model gets only a preview


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    prompt = text_in(payload, "prompt")
    name = text_in(payload, "hook_event_name") or _HOST.event_name(kind)
    background = payload.get("background_tasks")
    return Event(
        kind=kind,
        host=_HOST.name,
        name=name,
        session=text_in(payload, "session_id").strip() or None,
        cwd=text_in(payload, "cwd"),
        source=text_in(payload, "source") or text_in(payload, "reason") or text_in(payload, "trigger"),
        prompt=prompt,
        continues_turn=prompt.startswith("<task-notification>"),
        skill=text_in(payload, "command_name"),
        skill_arguments=text_in(payload, "command_args"),
        changed_file=text_in(payload, "file_path"),
        tool=_tool(payload, name),
        in_subagent=bool(payload.get("agent_id")),
        subagent=text_in(payload, "agent_type") if payload.get("agent_id") else "",
        background_work=isinstance(background, list) and bool(background),
    )


def write_answer(event: Event, answer: Answer) -> dict[str, Any]:
    output: dict[str, Any] = {}
    specific = {}
    if answer.context:
        specific["additionalContext"] = answer.context[:_CONTEXT_LIMIT]
    if answer.deny and event.kind != "before-tool":
        output |= {"decision": "block", "reason": answer.deny}
    elif answer.deny:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": answer.deny}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name or _HOST.event_name(event.kind), **specific}
    if answer.reply:
        # A `block` would put the prompt back in the input box.
        output |= {"continue": False, "stopReason": answer.reply}
    if answer.send_back:
        output |= {"decision": "block", "reason": answer.send_back}
    if answer.notice:
        output["systemMessage"] = answer.notice
    return output


def _tool(payload: dict[str, Any], event: str) -> Tool | None:
    name, arguments = text_in(payload, "tool_name"), payload.get("tool_input")
    if not name or not isinstance(arguments, dict):
        return None
    tool = Tool(
        name=name, arguments=arguments, response=payload.get("tool_response"), failed=event == "PostToolUseFailure"
    )
    # The model can fill in arguments, but only a dialog fills in the response.
    response = object_in(payload, "tool_response") if event == "PostToolUse" else {}
    if name in _HOST.edit_tools:
        path = text_in(arguments, "file_path") or text_in(arguments, "notebook_path")
        parts = objects_in(arguments, "edits") or [arguments]
        edits = [edit for part in parts for edit in edits_in(part, "content", "old_string", "new_string")]
        return tool.replace(paths=[path] if path else [], edits=edits)
    if name in _HOST.shell_tools:
        return tool.replace(command=text_in(arguments, "command"))
    if name in _HOST.scheduling_tools:
        return tool.replace(scheduled=text_in(arguments, "prompt"))
    if name == "Skill":
        return tool.replace(scheduled="/" + text_in(arguments, "skill").removeprefix("/"))
    if name == "AskUserQuestion":
        answers = {} if "afkTimeoutMs" in response else object_in(response, "answers")
        return tool.replace(answers={question: text_in(answers, question) for question in answers})
    if name == "ExitPlanMode" and isinstance(response.get("plan"), str):
        return tool.replace(approved_plan=response["plan"])
    return tool
