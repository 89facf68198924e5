"""Workflows as their files define them, and the rules for moving from stage to stage."""

from __future__ import annotations

from stepwell.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

MODES = ("automatic", "ask", "approval")
SUBJECTS = ("plan", "work", "notes")
NEEDS = ("plan", "notes", "changes", "green")
ROUNDS = 3  # when a review has asked for changes this many times, a person must hear of it


class Transition(Record):
    to: str  # a place: `workflow.stage`
    mode: str = "automatic"
    when: str = ""
    subject: str = "work"  # what an approval is bound to
    question: str = ""
    needs: list[str] = []  # besides the stage's own
    checks_first: bool = False  # run before a gate is asked; unlike a need, it holds up no person who approves unasked


class Stage(Record):
    name: str
    instructions: str = ""
    writes: list[str] | None = None  # paths or patterns; None is anything
    commits: bool = True
    needs: list[str] = []
    optional: bool = False  # off the main line, and not counted in "4 of 6"
    end: bool = False  # the task may be closed here
    review: bool | None = None  # by default, a stage of that name is one
    rounds: int = ROUNDS
    next: list[Transition] = []

    @property
    def is_review(self) -> bool:
        return self.name == "review" if self.review is None else self.review


class Workflow(Record):
    name: str
    description: str = ""
    entries: list[str] = []  # where a run may begin, besides the first stage
    stages: list[Stage]

    @property
    def stage_names(self) -> list[str]:
        return [stage.name for stage in self.stages]

    @property
    def beginnings(self) -> list[str]:
        return [self.stages[0].name, *self.entries]


class Chart:
    """A workflow and those that it leads into. A place in it is written `workflow.stage`."""

    def __init__(self, workflows: Mapping[str, Workflow]) -> None:
        self.workflows = workflows
        self.stages = {f"{each.name}.{stage.name}": stage for each in workflows.values() for stage in each.stages}

    def declared(self, origin: str, target: str) -> Transition | None:
        return next((way for way in self.stages[origin].next if way.to == target), None)

    def leads_back(self, origin: str, target: str) -> bool:
        places = list(self.stages)
        return workflow_of(origin) == workflow_of(target) and places.index(target) < places.index(origin)

    def usual_way(self, origin: str) -> Transition | None:
        """The transition that is taken when none is named."""
        ways = self.stages[origin].next
        return next((way for way in ways if way.mode != "ask" and not self.leads_back(origin, way.to)), None)

    def gate_between(self, origin: str, target: str) -> str | None:
        """The kind of the gate on this move, if it has one. A move that the workflow does not offer is a skip."""
        way = self.declared(origin, target)
        kind = f"{stage_of(origin)}-to-{stage_of(target)}"
        return f"skip-{kind}" if way is None else kind if way.mode == "approval" else None

    def paths_from(self, origin: str) -> dict[str, list[str]]:
        """The shortest path to every place that can be reached."""
        paths, pending = {origin: [origin]}, [origin]
        for place in pending:
            for way in self.stages[place].next:
                if way.to in self.stages and way.to not in paths:
                    paths[way.to] = [*paths[place], way.to]
                    pending.append(way.to)
        return paths

    def may_begin_at(self, place: str) -> bool:
        return place in self.stages and stage_of(place) in self.workflows[workflow_of(place)].beginnings


def workflow_of(place: str) -> str:
    return place.partition(".")[0]


def stage_of(place: str) -> str:
    return place.partition(".")[2]


def place_of(name: str, workflow: str) -> str:
    """Records name a stage of their own workflow plainly, and that of another in full."""
    return name if "." in name else f"{workflow}.{name}"


def workflow_from(values: dict[str, Any]) -> Workflow:
    """The reverse of `as_dict`."""
    stages = [Stage(**{**each, "next": [Transition(**way) for way in each["next"]]}) for each in values["stages"]]
    return Workflow(**{**values, "stages": stages})


def missing_approvals(workflow: str | None, closed: Mapping[str, Any], workflows: Mapping[str, Workflow]) -> list[str]:
    """What a closed task's record lacks, a phrase each. `workflow` is the task's own key."""
    name, stages = str(closed.get("workflow") or workflow or ""), closed.get("stages")
    if not name or closed.get("result") == "imported":
        return []
    if not (isinstance(stages, list) and stages):
        return [f"no stage of workflow {name} is recorded"]
    chart = Chart(workflows)
    trail = [place_of(str(stage), name) for stage in stages]
    if not all(place in chart.stages for place in trail):
        return []  # the workflow has changed since, so nothing can be told
    approvals = closed.get("approvals")
    given = [each.get("gate") for each in approvals if isinstance(each, dict)] if isinstance(approvals, list) else []
    gates = map(chart.gate_between, trail, trail[1:])
    lacks = [f"gate {gate} was passed without approval" for gate in gates if gate and gate not in given]
    if not chart.may_begin_at(trail[0]):
        lacks.append(f"workflow {name} does not begin at stage {stage_of(trail[0])}")
    if not chart.stages[trail[-1]].end:
        lacks.append(f"it was closed at stage {stage_of(trail[-1])}, before the workflow's end")
    return lacks
