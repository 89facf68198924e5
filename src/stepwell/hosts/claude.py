"""Claude Code's payloads and replies."""

from __future__ import annotations

from stepwell.hosts.events import Answer, Event, Tool, text_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")

# Event, Stepwell's name for it, matcher, and time limit in seconds.
HOOKS = (
    ("SessionStart", "session-start", None, 30),
    ("SubagentStart", "subagent-start", None, 30),
    ("UserPromptSubmit", "prompt", None, 30),
    ("UserPromptExpansion", "expansion", None, 30),
    ("PreToolUse", "before-tool", "|".join((*EDIT_TOOLS, *SHELL_TOOLS)), 30),
    ("PostToolUse", "after-tool", None, 30),
    ("PostToolUseFailure", "after-tool", None, 30),
    ("Stop", "stop", None, 30),
    ("PreCompact", "before-compact", None, 30),
    ("ConfigChange", "config-change", None, 30),
    ("SessionEnd", "session-end", None, 30),
)
_CONTEXT_LIMIT = 10_000  # past it, the model gets only a preview


def read_event(kind: str, payload: dict[str, Any]) -> Event | None:
    prompt = text_in(payload, "prompt")
    name = text_in(payload, "hook_event_name") or next((hook[0] for hook in HOOKS if hook[1] == kind), "")
    background = payload.get("background_tasks")
    return Event(
        kind=kind,
        host="claude",
        name=name,
        session=text_in(payload, "session_id").strip() or None,
        cwd=text_in(payload, "cwd"),
        source=text_in(payload, "source") or text_in(payload, "reason") or text_in(payload, "trigger"),
        prompt=prompt,
        continues_turn=prompt.startswith("<task-notification>"),
        skill=text_in(payload, "command_name"),
        skill_arguments=text_in(payload, "command_args"),
        skill_source=text_in(payload, "command_source"),
        path=text_in(payload, "file_path"),
        permission_mode=text_in(payload, "permission_mode"),
        tool=_tool(payload, failed=name == "PostToolUseFailure"),
        in_subagent=bool(payload.get("agent_id")),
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
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if answer.reply:
        # A `block` would put the prompt back in the input box.
        output |= {"continue": False, "stopReason": answer.reply}
    if answer.send_back:
        output |= {"decision": "block", "reason": answer.send_back}
    if answer.notice:
        output["systemMessage"] = answer.notice
    return output


def _tool(payload: dict[str, Any], failed: bool) -> Tool | None:
    name, arguments = text_in(payload, "tool_name"), payload.get("tool_input")
    if not name or not isinstance(arguments, dict):
        return None
    path = text_in(arguments, "file_path") or text_in(arguments, "notebook_path")
    return Tool(
        name=name,
        paths=[path] if path and name in EDIT_TOOLS else [],
        command=text_in(arguments, "command") if name in SHELL_TOOLS else None,
        arguments=arguments,
        response=payload.get("tool_response"),
        failed=failed,
    )
