"""Shorthand for driving workflows, gates and guards."""

import json
import os
from unittest import mock

from stepwell.hooks.main import respond
from support.repo import agent

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
PLAN = "# Plan\n\n- [ ] Write it\n- [ ] Test it\n"


def fire(repo, kind, event, session="s1", env=None, cwd=".", **fields):
    """A hook of Claude Code's, in this process."""
    payload = {"session_id": session, "cwd": str(repo.path / cwd), "hook_event_name": event, **fields}
    with mock.patch.dict(os.environ, {**repo.env, **agent(session), **(env or {})}, clear=True):
        output = json.loads(respond("claude", kind, json.dumps(payload).encode()) or "{}")
    assert "could not do its job" not in output.get("systemMessage", ""), output
    return output


def denial(repo, tool, cwd=".", **arguments):
    """Why the tool is denied; empty when the hook is silent."""
    output = fire(repo, "before-tool", "PreToolUse", cwd=cwd, tool_name=tool, tool_input=arguments)
    if not output:
        return ""
    assert output["hookSpecificOutput"]["permissionDecision"] == "deny"
    return output["hookSpecificOutput"]["permissionDecisionReason"]


def shell_denial(repo, command, cwd="."):
    return denial(repo, "Bash", cwd, command=command)


def write_denial(repo, path, content="x"):
    return denial(repo, "Write", file_path=str(repo.path / path), content=content)


def type_approve(repo, arguments="", name="approve", env=ATTENDED):
    """Everything that the person and the model are told."""
    output = fire(repo, "expansion", "UserPromptExpansion", env=env, command_name=name, command_args=arguments)
    return told(output)


def told(output):
    context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    return "\n".join(filter(None, (context, output.get("stopReason"), output.get("systemMessage"))))


def stage(repo):
    return repo.ok("flow", "status")["stage"]


def plan_path(task):
    return f".stepwell/work/{task}/PLAN.md"


def at_plan_gate(repo, **options):
    task = repo.ok("flow", "start", "apex", "--stage", "plan", "--title", "Export", **options)["task"]
    repo.write(plan_path(task), PLAN)
    assert repo.refused("flow", "advance", **options)["code"] == "needs-approval"
    return task


def past_plan_gate(repo, **options):
    task = at_plan_gate(repo, **options)
    assert "Approved" in type_approve(repo)
    return task
