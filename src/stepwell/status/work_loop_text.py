"""What `next --loop` tells the agent."""

from __future__ import annotations

from stepwell.status.work_loop import Round


def render_round(present: Round) -> str:
    if present.halt:
        return f"[HALT] {present.halt}"
    finish = (
        'Finish a task with `stepwell done -m "subject"`.'
        if present.commits
        else "Run `stepwell check` until it is green, then halt: the person commits."
    )
    conditions = ", ".join(condition.replace("_", " ") for condition in present.halt_conditions) or "none"
    return (
        f"This session has started {present.started} of at most {present.cap} tasks. {finish}\nHalt on: {conditions}."
    )
