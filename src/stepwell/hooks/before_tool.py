"""Before a tool: deny, or say nothing. An explicit allow would skip the person's own permission prompts.

Each call gets a cheap first look here. Only a suspect one pays for `guards.objections` and the shell parser.
"""

from __future__ import annotations

import os

from stepwell.guards.write_limits import Limits
from stepwell.hosts.events import Answer
from stepwell.hosts.table import host_traces
from stepwell.store.layout import WORK
from stepwell.store.state import hook_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event, Tool
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    tool = event.tool
    if tool is None or hook_state.read_pause(layout):
        return None
    turn = hook_state.read_turn(layout, actor.session) if actor.session else None
    discussing = bool(turn and turn.mode == "discuss")
    reviewing = bool(event.subagent) and _is_reviewer(layout, event.subagent)
    limits = Limits(layout, _current_guard(layout, actor), host_traces(), discussing=discussing, reviewing=reviewing)
    reason = _to_command(limits, tool, event.cwd) or _to_edits(limits, tool, event.cwd) or _to_prompt(limits, tool)
    return Answer(deny=f"Stepwell: {reason}") if reason else None


def _is_reviewer(layout: Layout, subagent: str) -> bool:
    from stepwell.guards.reviewers import is_reviewer

    return is_reviewer(layout, subagent)


def _current_guard(layout: Layout, actor: Actor) -> hook_state.Guard | None:
    """Worked out again if an approved plan has been written to since."""
    guard = hook_state.read_guard(layout)
    if not (guard and guard.plan_mark) or guard.plan_mark == hook_state.file_mark(
        layout.at(f"{WORK}/{guard.task}/PLAN.md")
    ):
        return guard
    from stepwell.core.guard_state import refresh
    from stepwell.core.projects import project_at

    refresh(project_at(layout), actor, with_work=False)
    return hook_state.read_guard(layout)


def _to_command(limits: Limits, tool: Tool, cwd: str) -> str | None:
    if not (tool.command and _is_suspect(limits, tool.command, cwd)):
        return None
    from stepwell.guards.shell.quoted_text import without_prose

    if not _is_suspect(limits, without_prose(tool.command), cwd):
        return None
    from stepwell.guards import objections

    return objections.to_command(limits, tool.command, cwd, os.environ)


def _is_suspect(limits: Limits, command: str, cwd: str) -> bool:
    from stepwell.guards.shell.first_look import Screen

    screen = Screen(command, cwd.removeprefix(limits.layout.root))
    return (
        screen.may_pose_as_person(limits.hosts)
        or (limits.guard is not None and screen.may_weaken_rules(limits.hosts))
        or (
            limits.writes is not None
            and screen.may_write(lambda path: not limits.forbids(limits.layout.relative(path, cwd)))
        )
        or (limits.writes is not None and screen.may_move_refs())
        or (limits.guards_commits and screen.may_commit())
        or (limits.discussing and screen.may_run_stepwell())
    )


def _to_edits(limits: Limits, tool: Tool, cwd: str) -> str | None:
    for path in tool.paths:
        full = os.path.realpath(os.path.join(cwd, path))
        inside = limits.layout.relative(full, cwd)
        if limits.forbids(inside):
            return limits.why_read_only()
        if limits.may_hold_rules(full, inside):
            from stepwell.guards.protection import objection_to_edit

            if reason := objection_to_edit(limits, full, _edits_to(path, tool)):
                return reason
    return None


def _edits_to(path: str, tool: Tool) -> list[tuple[str | None, str]]:
    from stepwell.model.patch import edits_by_path

    patch = "\n".join(value for value in tool.arguments.values() if isinstance(value, str))
    return tool.edits or edits_by_path(patch).get(path, [])


def _to_prompt(limits: Limits, tool: Tool) -> str | None:
    """A scheduled prompt opens no gate in any case. Denying it tells the agent so."""
    if limits.guard and limits.guard.asked and tool.scheduled and not tool.scheduled.lstrip().startswith("/"):
        return "a question waits for the person, and a scheduled prompt would pass for their answer. Stop, and wait."
    if not (limits.guard and "approve" in tool.scheduled.lower()):
        return None
    from stepwell.guards import objections

    is_approval = objections.names_approve_skill(limits.layout, tool.scheduled)
    if is_approval and (limits.guard.at_gate or tool.scheduled.lstrip().startswith("/")):
        return objections.to_self_approval(limits.layout)
    return None
