"""The status line: phase, task, stage and gate."""

from __future__ import annotations

from stepwell.model.text import clip, inert, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.status.statusline_facts import Glance


def render_statusline(glance: Glance) -> str:
    phase, task, position, gate = glance.phase, glance.task, glance.position, glance.gate
    parts = [
        "Stepwell paused" if glance.paused else None,
        f"Phase {phase.number} {clip(phase.title, 20)}" if phase else None,
        f"{task.ref} {clip(task.title, 36)}" if task else "No task in progress",
        f"{position.workflow} {position.stage} {position.number}/{position.total}" if position else None,
        f"gate waiting: {gate.kind}" if gate else None,
    ]
    return inert(one_line(" · ".join(filter(None, parts))))


def statusline_json(glance: Glance | None) -> dict[str, object]:
    phase, task, position, gate = (glance.phase, glance.task, glance.position, glance.gate) if glance else (None,) * 4
    return {
        "line": render_statusline(glance) if glance else "",
        "phase": phase.number if phase else None,
        "task": task.task if task else None,
        "workflow": position.workflow if position else None,
        "stage": position.stage if position else None,
        "gate": gate.kind if gate else None,
        "paused": bool(glance and glance.paused),
    }
