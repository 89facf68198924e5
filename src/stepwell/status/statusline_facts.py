"""What the status line shows. It reads no task file, so its cost does not grow with the project."""

from __future__ import annotations

from stepwell.core import approvals
from stepwell.core.workflows import flows
from stepwell.model.queue import Queue
from stepwell.model.record import Record
from stepwell.store.state import hook_state, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.flow import Position
    from stepwell.model.gate import Gate
    from stepwell.model.phase import Phase
    from stepwell.store.project import Project


class StatusLineFacts(Record):
    phase: Phase | None
    task: hook_state.Guard | None
    position: Position | None
    gate: Gate | None
    paused: bool


def read_statusline_facts(project: Project) -> StatusLineFacts:
    phases, _ = index.load_phases(project.layout)
    without_tasks = Queue(
        [], phases=phases, problems=[], claims={}, parked={}, done_elsewhere={}, worktree=project.root
    )
    task = hook_state.read_guard(project.layout)
    return StatusLineFacts(
        phase=without_tasks.current_phase,
        task=task,
        position=flows.position(project, task.task) if task else None,
        gate=next(iter(approvals.waiting(project)), None),
        paused=hook_state.read_pause(project.layout) is not None,
    )
