"""A report as Markdown, and as JSON. What people and agents wrote stays text."""

from __future__ import annotations

import re

from stepwell.model.proof import proof_of
from stepwell.model.task import Task
from stepwell.model.text import clip, counted, one_line, some_of
from stepwell.review import doubts
from stepwell.review.report import Closed, Report

# A code span is harmless as it is, and so is an underscore inside a word.
_MARKUP = re.compile(r"(?P<code>(?<!`)`[^`]+`(?!`))|[\\`*\[\]<>~|&]|(?<![^\W_])_|_(?![^\W_])")


def markdown(report: Report) -> str:
    flagged = sum(bool(doubts.doubts_in(each.closing)) for each in report.finished)
    proven = sum(bool((proof := proof_of(each.closing)) and proof.proven) for each in report.finished)
    period = f" since {report.since[:10]}" if report.since else ""
    tally = f"{counted(len(report.finished), 'task')}: {proven} proven, {flagged} to look at more closely."
    blocks = [f"## Finished{period}", *([tally, _listed(report.finished)] if report.finished else ["Nothing."])]
    if report.reopened:
        blocks += ["## Reopened", "\n".join(f"- {_name(task)}" for task in report.reopened)]
    if report.landed:
        blocks += ["## Landed, and waiting to be accepted", _listed(report.landed)]
    waiting = "\n".join(f"- {_name(task)}: {_text(why)}" for task, why in report.waiting)
    count = report.open_tasks and f"Open on this branch: {counted(report.open_tasks, 'task')}."
    if waiting or count:
        blocks += ["## Waiting", waiting, count or ""]
    if costs := _costs(report):
        known = f"known for {len(costs)} of {counted(len(report.finished) + len(report.landed), 'task')}"
        blocks += ["## Cost", f"${sum(costs):.2f}, {known}."]
    return "\n\n".join(filter(None, blocks))


def as_json(report: Report) -> dict[str, object]:
    return {
        "markdown": markdown(report),
        "since": report.since,
        "finished": [_closed_json(each) for each in report.finished],
        "landed": [_closed_json(each) for each in report.landed],
        "reopened": [_task_json(task) for task in report.reopened],
        "waiting": [{**_task_json(task), "reason": why} for task, why in report.waiting],
        "open": report.open_tasks,
        "cost_usd": round(sum(costs), 4) if (costs := _costs(report)) else None,
    }


def _costs(report: Report) -> list[float]:
    return [cost for each in (*report.finished, *report.landed) if (cost := doubts.cost_in(each.closing))]


def _listed(closed: list[Closed]) -> str:
    """Doubtful work first."""
    rows = []
    for each in sorted(closed, key=lambda each: -len(doubts.doubts_in(each.closing))):
        proof, remarks = proof_of(each.closing), doubts.remarks_on(each.closing)
        rows.append(f"- {_name(each.task)}: {each.task.result or 'marked done by hand'}")
        if proof:
            rows += [f"  - **Flag** {_text(f'`{flag.kind}`')}: {_text(flag.detail)}" for flag in proof.flags]
            rows += [f"  - Proven by {_text(some_of([f'`{name}`' for name in proof.by], 3))}"] * proof.proven
        rows += [f"  - Note: {_text(remark)}" for remark in (*(proof.remarks if proof else ()), *remarks)]
    return "\n".join(rows)


def _name(task: Task) -> str:
    return f"**{_text(task.title)}** ({task.ref})"


def _text(text: str) -> str:
    return _MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", clip(one_line(text), 500))


def _task_json(task: Task) -> dict[str, object]:
    return {"id": task.id, "step": task.step, "title": task.title}


def _closed_json(closed: Closed) -> dict[str, object]:
    proof = proof_of(closed.closing)
    return {
        **_task_json(closed.task),
        "result": closed.task.result,
        "proof": proof and proof.as_dict(),
        "remarks": doubts.remarks_on(closed.closing),
        "cost_usd": doubts.cost_in(closed.closing),
    }
