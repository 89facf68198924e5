"""What an agent is told when its session starts."""

from __future__ import annotations

from stepwell.model.text import clip, one_line
from stepwell.status.control_blocks import drift_block, snapshot_block, state_block, validate_block
from stepwell.status.folder_text import notes_parts, planner_part, run_folder_line
from stepwell.status.next_text import describe_next
from stepwell.status.note_text import urgent_lines
from stepwell.status.position_text import describe_gate_route, describe_position
from stepwell.store.layout import STATE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.status.overview import Overview

LIMIT = 2000
_LEFT_OUT = "More did not fit here: see `stepwell status --verbose`."
_SUBAGENT = "This is background. Do only what you were sent to do, and leave tasks to the agent that sent you."


def render_brief(overview: Overview, *, for_subagent: bool = False, news: str = "") -> str:
    """At most LIMIT characters. Parts come in order of importance, and one that does not fit is left out."""
    is_planner = overview.actor.role == "planner"
    facts = overview.session_facts()
    parts = [
        f"[stepwell] Next: {clip(describe_next(overview.next), 420)}",
        clip(news, 400),
        "Stepwell is paused: nothing is enforced until `stepwell unpause`." if overview.paused else "",
        _SUBAGENT if for_subagent else describe_gate_route(overview),
        *urgent_lines(overview.written, overview.position.plan_approved_at if overview.position else "", 300),
        describe_position(overview.position),
        planner_part(overview.queue, overview.unprepared) if is_planner else _task_line(overview, for_subagent),
        *(f"Unreadable: {clip(str(problem), 200)}" for problem in overview.problems[:2]),
        *_memory(overview),
        *(clip(report, 400) for report in facts.last_sessions[:2]),
        *map(drift_block, overview.findings[:5]),
        *map(validate_block, facts.faults),
        *([] if is_planner else notes_parts(overview.notes, 350)),
        *(
            f"Newer handoff by {clip(other.author, 60)}: {clip(one_line(other.summary), 100)} ({other.path})"
            for other in overview.other_handoffs[:2]
        ),
        state_block(facts),
        snapshot_block(facts) if facts.precompact else "",
        run_folder_line(overview.actor.session),
    ]
    kept, room = [], LIMIT - len(_LEFT_OUT)
    complete = len(overview.problems) <= 2 and len(overview.findings) <= 5
    for part in filter(None, parts):
        if len(part) < room:
            kept.append(part)
            room -= len(part) + 1
        else:
            complete = False
    return "\n".join(kept if complete else [*kept, _LEFT_OUT])


def _task_line(overview: Overview, for_subagent: bool) -> str:
    task = overview.next.task or next(overview.queue.ready(), None)
    if task is None:
        return ""
    facts = [
        "" if overview.next.task else f"Then task {task.ref}: {clip(task.title, 120)}.",
        f"File: {task.path}.",
        f"Command: `{clip(task.command, 120)}`." if task.command else "",
        f"[HALT] {clip(task.halt, 80)}: ask the person first." if task.halt else "",
        "" if for_subagent else "Begin when asked; close it with `stepwell done`.",
    ]
    return " ".join(filter(None, facts))


def _memory(overview: Overview) -> list[str]:
    state = overview.state
    if state is None:
        return []
    return [
        state.next_action and f"Next action: {_excerpt(state.next_action, 250, STATE)}",
        state.notes and f"Notes from the last session: {_excerpt(state.notes, 600, STATE)}",
    ]


def _excerpt(text: str, limit: int, path: str) -> str:
    return text if len(text) <= limit else f"{clip(text, limit)} (the rest is in {path})"
