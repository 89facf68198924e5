"""The MCP server: eight tools over Stepwell's commands. None of them approves, waives or pauses."""

from __future__ import annotations

import json
from importlib import metadata
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from stepwell.mcp.commands import Commands

LISTED_TASKS = 100
_INSTRUCTIONS = (
    "Stepwell keeps this project's tasks. `status` names the next one, `start` begins it, and it is finished only when "
    "`done` succeeds. A refusal's hint says what moves things on. Only the user can open a gate."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(destructive_hint=False, open_world_hint=False)


def make_server(folder: str, owner: str | None = None) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "stepwell", instructions=_INSTRUCTIONS, version=metadata.version("stepwell"), log_level="WARNING"
    )
    run = Commands(folder, owner).run

    @server.tool(annotations=_READS)
    async def status(id: str | None = None, list_tasks: bool = False) -> CallToolResult:
        """Where the project stands and what to do next. With `id`, that task; with `list_tasks`, the open tasks."""
        if id or not list_tasks:
            return _result(await run("show" if id else "status", id))
        listed = await run("list")
        if "tasks" in listed:
            listed |= {"tasks": listed["tasks"][:LISTED_TASKS], "total": len(listed["tasks"])}
        return _result(listed)

    @server.tool(annotations=_WRITES)
    async def add(
        title: str,
        body: str | None = None,
        priority: Literal["critical", "high", "medium", "low"] | None = None,
        after: list[str] | None = None,
        phase: str | None = None,
        workflow: str | None = None,
    ) -> CallToolResult:
        """Add a task without starting it. `after` holds the ids of tasks that must be done first."""
        return _result(
            await run("add", title, body=body, priority=priority, after=after, phase=phase, workflow=workflow)
        )

    @server.tool(annotations=_WRITES)
    async def start(id: str | None = None, take_over: bool = False) -> CallToolResult:
        """Begin a task, by default the next, or resume the one in progress. Take it over only if its holder stopped.

        Follow the `brief` in the result.
        """
        return _result(await run("start", id, take_over=take_over))

    @server.tool()
    async def check(name: str | None = None, fresh: bool = False) -> CallToolResult:
        """Run the project's checks, or one of them. `fresh` runs them although this content is known to be green."""
        return _result(await run("check", name, fresh=fresh))

    @server.tool()
    async def done(
        subject: str | None = None,
        type: str | None = None,
        id: str | None = None,
        no_changes: str | None = None,
        lesson: str | None = None,
    ) -> CallToolResult:
        """Run the checks and, if green, close the task in a commit. `no_changes` says why no change was needed.

        `lesson` is kept for later tasks, even if this one is refused.
        """
        if lesson and "error" in (kept := await run("note", id, lesson, learning=True)):
            return _result(kept)
        return _result(await run("done", id, message=subject, type=type, no_changes=no_changes))

    @server.tool(annotations=_WRITES)
    async def block(reason: str, id: str | None = None, ask: bool = False) -> CallToolResult:
        """Set aside a task that cannot be finished, saying why. With `ask`, keep it, and put `reason` to the user."""
        return _result(await (run("ask", reason) if ask else run("block", id, reason=reason)))

    @server.tool(annotations=_WRITES)
    async def handoff(
        summary: str | None = None, next: str | None = None, notes: str | None = None, commit: bool = False
    ) -> CallToolResult:
        """Tell the next session what was done, the next action, and what it must know. `commit` commits the records."""
        return _result(await run("handoff", summary=summary, next=next, notes=notes, commit=commit))

    @server.tool()
    async def flow(
        action: Literal["status", "start", "advance", "verdict"] = "status",
        workflow: str | None = None,
        stage: str | None = None,
        title: str | None = None,
        verdict: Literal["approve", "changes"] | None = None,
        notes: str | None = None,
    ) -> CallToolResult:
        """Show the workflow's stage and gate, start a `workflow` (`title` names a new task), or advance to a stage.

        Or record a review's `verdict`, with its `notes`.
        """
        if action == "verdict":
            return _result(await run("flow verdict", verdict, notes=notes))
        if action == "start":
            return _result(await run("flow start", workflow, stage=stage, title=title))
        return _result(await run(f"flow {action}", stage if action == "advance" else None))

    return server


def _result(data: dict[str, Any]) -> CallToolResult:
    text = TextContent(type="text", text=json.dumps(data, ensure_ascii=False))
    return CallToolResult(content=[text], structured_content=data, is_error="error" in data)
