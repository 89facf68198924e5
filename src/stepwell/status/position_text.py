"""Where a task stands in its workflow, in a line. Unlike `workflow_text`, it needs no workflow loaded."""

from __future__ import annotations

import time

from stepwell.core.approvals import approve_skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.flow import Position
    from stepwell.status.overview import Overview

_STALE_HOURS = 24


def describe_position(position: Position | None) -> str:
    """One line for the brief and STATUS; empty without a workflow."""
    if position is None:
        return ""
    choice = (
        "Resume it (`stepwell flow status` has its instructions), "
        f"or start afresh (`stepwell flow start {position.workflow} {position.task}`)."
    )
    return " ".join(filter(None, (f"Workflow {position.workflow}: {position}.", describe_staleness(position), choice)))


def describe_gate_route(overview: Overview) -> str:
    """For the brief, whose reader cannot run the command that `next` names."""
    if overview.next.action != "gate":
        return ""
    skill = approve_skill(overview.config)
    return f"Only the person opens that gate: they type `{skill}` (Claude Code), or run that command in a terminal."


def describe_staleness(position: Position) -> str:
    hours = int((time.time() - position.moved_at) / 3600)
    return f"It is stale: it has not moved for {hours} hours, and may be out of date." if hours >= _STALE_HOURS else ""
