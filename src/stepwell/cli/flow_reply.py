"""What the `flow` commands answer with."""

from __future__ import annotations

from stepwell.cli.base import Call, Reply, lines
from stepwell.core import approvals
from stepwell.core.queue import load_queue
from stepwell.model.flow import Flow
from stepwell.status.workflow_text import flow_json, render_stage, stage_line, stage_rules
from stepwell.store.state import flow_runs

_HISTORY_SHOWN = 5


def flow_reply(call: Call, flow: Flow | None, heading: str = "", *, with_instructions: bool = True) -> Reply:
    project = call.project
    gate = next((each for each in approvals.waiting(project) if not flow or each.target == flow.task), None)
    rejected = [each for each in approvals.rejected(project) if flow and each.target == flow.task]
    text = lines(
        heading,
        None if not flow else render_stage(flow) if with_instructions else lines(stage_line(flow), stage_rules(flow)),
        _review_line(call, flow) if flow and with_instructions else None,
        *(f"Rejected: {each.question} Reason: {each.reason}" for each in rejected),
        f"A gate is waiting.\n{gate.as_asked()}" if gate else None,
        approvals.how_to_approve(project, call.actor, gate) if gate else None,
    )
    data = flow_json(flow, gate, flow_runs.history(project, _HISTORY_SHOWN))
    return Reply(data={**data, "rejected": [each.as_dict() for each in rejected]}, text=text)


def _review_line(call: Call, flow: Flow) -> str | None:
    """Said in the last stage, while a review can still be had."""
    if not (flow.stage.end and flow.owes_review):
        return None
    from stepwell.core import baselines, verdicts
    from stepwell.core.content import read_content

    project = call.project
    baseline = baselines.current(project, call.actor, load_queue(project).find(flow.task))
    if baseline is None:
        return None
    lack = verdicts.standing(project, flow.task, baseline, read_content(project))[1]
    return lack and f"{lack}\n`done` will flag the task `unreviewed`, unless `stepwell flow verdict` approves it first."
