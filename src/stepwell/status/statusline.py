"""The status line: phase, task, stage and gate."""

from __future__ import annotations

from stepwell.model.text import clip, one_line, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.status.statusline_facts import StatusLineFacts


def render_statusline(facts: StatusLineFacts) -> str:
    phase, task, position, gate = facts.phase, facts.task, facts.position, facts.gate
    parts = [
        "Stepwell paused" if facts.paused else None,
        f"Phase {phase.number} {clip(phase.title, 20)}" if phase else None,
        f"{task.ref} {clip(task.title, 36)}" if task else "No task in progress",
        f"{position.workflow} {position.stage} {position.number}/{position.total}" if position else None,
        f"gate waiting: {gate.kind}" if gate else None,
    ]
    return printable(one_line(" · ".join(filter(None, parts))))


def statusline_json(facts: StatusLineFacts | None) -> dict[str, object]:
    phase, task, position, gate = (facts.phase, facts.task, facts.position, facts.gate) if facts else (None,) * 4
    return {
        "line": render_statusline(facts) if facts else "",
        "phase": phase.number if phase else None,
        "task": task.task if task else None,
        "workflow": position.workflow if position else None,
        "stage": position.stage if position else None,
        "gate": gate.kind if gate else None,
        "paused": bool(facts and facts.paused),
    }
