"""What a person is shown to judge one item by."""

from __future__ import annotations

from stepwell.core import subjects
from stepwell.model.errors import Refused
from stepwell.review.item import Detail
from stepwell.review.items import gate_item
from stepwell.review.waiting_gates import in_worktree, waiting_gates
from stepwell.store.project import Project


def detail_of(project: Project, ref: str) -> Detail:
    placed = next((each for each in waiting_gates(project) if each.gate.target == ref), None)
    if placed is None:
        raise Refused("nothing-to-review", f"Nothing of `{ref}` waits for you.", "`stepwell review` lists what does.")
    gate = placed.gate
    with in_worktree(project, placed.worktree) as there:
        plan = subjects.read(there, gate.covers, gate.target) if gate.covers in ("plan", "notes") else None
        digest = subjects.digest(gate.kind, gate.subject, subjects.current(there, gate.covers, gate.target))
    return Detail(item=gate_item(project, placed), digest=digest, gate=gate, plan=plan)
