"""The dependency graph as a Mermaid flowchart."""

from __future__ import annotations

import re
import sys

from stepwell.model.queue import Queue
from stepwell.model.task import Task

MARK = "%% Tasks of a Stepwell project"
BETWEEN = " · "
_STYLES = {
    "done": "fill:#d3f0d8,stroke:#2b7a3b,color:#111",
    "in_progress": "fill:#fff1c2,stroke:#9a7000,color:#111",
    "blocked": "fill:#fbd9d9,stroke:#b02a2a,color:#111",
    "dropped": "fill:#e6e6e6,stroke:#777,color:#555,stroke-dasharray:4",
}
# Mermaid obeys `direction TB` even inside quotes, and Markdown makes a link of `www.`.
_UNSAFE = re.compile(r"[^\w ,./'?-]|_|(?<=direction) |(?<=www)\.|^-|(?<=\d)\.(?= |$)", re.I)


def escape(text: str) -> str:
    """For a label in double quotes. Whatever Mermaid, Markdown or HTML could act on becomes a character code."""
    return _UNSAFE.sub(lambda letter: f"#{ord(letter[0])};", text)


def unescape(label: str) -> str:
    return re.sub(r"#([0-9]{1,7});", lambda code: chr(min(int(code[1]), sys.maxunicode)), label)


def render_graph(queue: Queue, tasks: list[Task]) -> str:
    """An arrow runs from a task to one that waits for it. Nodes are numbered, since an id could be a keyword."""
    nodes = {task.id: f"t{number}" for number, task in enumerate(tasks, 1)}
    by_phase: dict[str | None, list[str]] = {}
    for task in tasks:
        label = f"{escape(task.id)}{BETWEEN}{escape(task.title)}"
        by_phase.setdefault(task.phase, []).append(f'  {nodes[task.id]}["{label}"]')
    titles = {phase.number: phase.title for phase in queue.phases}
    lines = ["flowchart TD", f"  {MARK}"]
    for phase, members in by_phase.items():
        if phase:
            title = BETWEEN.join(filter(None, (f"Phase {phase}", escape(titles.get(phase, "")))))
            members = [f'  subgraph phase{phase}["{title}"]', *(f"  {line}" for line in members), "  end"]
        lines += members
    for task in tasks:
        lines += [f"  {nodes[other]} --> {nodes[task.id]}" for other in queue.dependencies(task) if other in nodes]
    lines += [f"  class {nodes[task.id]} {status}" for task in tasks if (status := queue.status_of(task)) in _STYLES]
    return "\n".join([*lines, *(f"  classDef {status} {style}" for status, style in _STYLES.items())]) + "\n"
