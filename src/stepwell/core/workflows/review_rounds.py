"""The bound on how often agents may pass a change back and forth before a person hears of it."""

from __future__ import annotations

from stepwell.core import approvals
from stepwell.model.flow import Flow
from stepwell.model.gate import Gate
from stepwell.model.note import AGENT
from stepwell.model.text import clip, one_line
from stepwell.model.workflow import ROUNDS, stage_of
from stepwell.store.project import Project
from stepwell.store.state import verdicts
from stepwell.system import clock


def is_overdue(project: Project, task_id: str) -> bool:
    """For a review outside a review stage, which no gate bounds: whether it has gone on for the usual rounds."""
    last = verdicts.of_task(project, task_id)[-ROUNDS:]
    return len(last) == ROUNDS and all(each.writer == AGENT and not each.approves for each in last)


def gate_on_going_back(project: Project, flow: Flow, ref: str, target: str) -> Gate | None:
    review, began = flow.review_reached, clock.stamp(flow.started_at, precise=True)
    if review is None or target == review:
        return None
    given = [each for each in verdicts.of_task(project, flow.task) if each.at >= began and each.writer == AGENT]
    rounds = sum(not each.approves for each in given)
    if rounds < flow.chart.stages[review].rounds or given[-1].approves:
        return None
    last = clip(one_line(given[-1].notes), 600)
    return Gate(
        kind="review-rounds",
        target=flow.task,
        subject=approvals.digest(began, str(rounds)),
        context=f"The review has asked for changes {rounds} times. The last time: {last}",
        question=f"Let task {ref} go back to {stage_of(target)} for another round?",
        recommendation=(
            "Approve if the findings are real and getting fewer. Otherwise settle the dispute yourself: "
            "`stepwell flow verdict approve --notes TEXT` accepts the change as it is."
        ),
        move=target,
    )
