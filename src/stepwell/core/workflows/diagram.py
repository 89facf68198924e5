"""A workflow as a Mermaid diagram."""

from __future__ import annotations

from stepwell.model.workflow import Workflow, stage_of, workflow_of
from stepwell.model.writable import TESTS


def mermaid(workflow: Workflow) -> str:
    """Thick arrows need approval, dotted ones are asked about, and rounded boxes are ends."""

    def node(place: str) -> str:
        return place.replace(".", "_").replace("-", "_")

    lines, others = ["flowchart TD"], {}
    for stage in workflow.stages:
        limit = "" if stage.writes is None else " (tests only)" if stage.writes == [TESTS] else " (read-only)"
        label = f'"{stage.name}{limit}"'
        lines.append(f"    {node(f'{workflow.name}.{stage.name}')}{f'([{label}])' if stage.end else f'[{label}]'}")
    for stage in workflow.stages:
        for way in stage.next:
            arrow = {"automatic": "-->", "ask": "-.->", "approval": "==>"}[way.mode]
            text = ": ".join(filter(None, ("approval" * (way.mode == "approval"), way.when))).replace('"', "#quot;")
            label = f'|"{text}"|' if text else ""
            lines.append(f"    {node(f'{workflow.name}.{stage.name}')} {arrow}{label} {node(way.to)}")
            if workflow_of(way.to) != workflow.name:
                others[way.to] = f'    {node(way.to)}[["{workflow_of(way.to)}: {stage_of(way.to)}"]]'
    return "\n".join([*lines, *others.values()])
