"""A task's progress through a workflow: the stage that it is at, and those that it has passed."""

from __future__ import annotations

from stepwell.model.record import Record
from stepwell.model.workflow import Chart, stage_of, workflow_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.workflow import Stage, Workflow


class Visit(Record):
    place: str
    at: float
    approval: dict[str, str | None] | None = None  # of the move that led here


class Position(Record):
    task: str
    workflow: str
    stage: str
    number: int
    total: int
    moved_at: float
    plan_approved_at: str = ""

    def __str__(self) -> str:
        return f"{self.stage}, {self.number} of {self.total}"


class Flow(Record):
    task: str
    workflows: dict[str, Workflow]  # as they stood when it began: editing their files opens no gate
    trail: list[Visit]  # from the beginning to the present stage; a way back shortens it
    work: str  # the work hash that a stage with limited writes is compared with
    started_at: float
    ended_at: float | None = None
    outcome: str | None = None  # completed, abandoned, restarted or replaced

    @property
    def chart(self) -> Chart:
        return Chart(self.workflows)

    @property
    def place(self) -> str:
        return self.trail[-1].place

    @property
    def stage(self) -> Stage:
        return self.chart.stages[self.place]

    @property
    def workflow(self) -> Workflow:
        return self.workflows[workflow_of(self.place)]

    @property
    def position(self) -> Position:
        counted = [not stage.optional for stage in self.workflow.stages]
        index = self.workflow.stage_names.index(stage_of(self.place))
        return Position(
            task=self.task,
            workflow=self.workflow.name,
            stage=stage_of(self.place),
            number=sum(counted[: index + 1]),
            total=sum(counted),
            moved_at=self.trail[-1].at,
            plan_approved_at=self.plan_approved_at,
        )

    def subject_of(self, index: int) -> str:
        """What the gate that led to a visit is bound to; empty if the workflow has no gate there."""
        way = self.chart.declared(self.trail[index - 1].place, self.trail[index].place) if index else None
        return way.subject if way and way.mode == "approval" else ""

    @property
    def rests_on_plan(self) -> bool:
        return "plan" in map(self.subject_of, range(len(self.trail)))

    @property
    def plan_approved_at(self) -> str:
        approvals = (visit.approval for index, visit in enumerate(self.trail) if self.subject_of(index) == "plan")
        return max((each["at"] or "" for each in approvals if each), default="")

    @property
    def review_reached(self) -> str | None:
        """The place of the review that the task is at, or has passed last."""
        stages = self.chart.stages
        return next((visit.place for visit in reversed(self.trail) if stages[visit.place].is_review), None)

    @property
    def owes_review(self) -> bool:
        return bool(self.review_reached) or any(each.is_review and not each.optional for each in self.workflow.stages)

    @property
    def place_of_rework(self) -> str | None:
        """Where a review sends the task: by its own way back, or else to the last stage that could write."""
        chart, review, been = self.chart, self.review_reached, [visit.place for visit in self.trail]
        if review is None:
            return None
        back = [way.to for way in chart.stages[review].next if chart.leads_back(review, way.to)]
        earlier = been[: been.index(review)][::-1]
        return next((place for place in (*back, *earlier) if chart.stages[place].writes != []), None)

    @property
    def approved_work(self) -> str:
        """The work hash that a person let into the present stage, if any."""
        approval = self.trail[-1].approval
        return (approval["subject"] or "") if approval and self.subject_of(len(self.trail) - 1) == "work" else ""

    def as_record(self) -> dict[str, object]:
        """As it is kept in a closed task."""
        first = workflow_of(self.trail[0].place)
        return {"workflow": first, "stages": [visit.place.removeprefix(f"{first}.") for visit in self.trail]}
