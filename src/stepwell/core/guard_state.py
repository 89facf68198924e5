"""Works out what the frequent hooks need to know about the worktree's task, and stores it for them."""

from __future__ import annotations

from stepwell.core import approvals, lost_claims, subjects
from stepwell.core.next import question_on
from stepwell.core.queue import load_queue
from stepwell.model.errors import Refused
from stepwell.store.state import claims, flow_runs, hook_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.model.actor import Actor
    from stepwell.model.flow import Flow
    from stepwell.model.queue import Queue
    from stepwell.store.project import Project


def publish(project: Project, queue: Queue | None = None) -> None:
    """The end of a write calls this: see `Project.writing`."""
    held = queue.claims if queue else claims.all_claims(project)
    if queue is None and any(each.started_at is not None and each.worktree == project.root for each in held.values()):
        queue = load_queue(project)
    claim, task = (queue.active_claim, queue.active) if queue else (None, None)
    guard = None
    if claim and task:
        guard = hook_state.Guard(
            task=task.id,
            ref=task.ref,
            title=task.title,
            owner=claim.owner,
            at_gate=any(gate.target == task.id for gate in approvals.waiting(project)),
            asked=question_on(project, task) is not None,
            stops_at_green=not project.config.commit.auto,
        )
        if flow := flow_runs.read_flow(project, task.id):
            guard = _with_stage(project, guard, flow)
        hook_state.take_lost(project.layout)  # no news once another task has begun
    hook_state.write_guard(project.layout, guard)
    lost_claims.follow_claims(project, held)


def refresh(project: Project, actor: Actor, *, with_work: bool = True) -> None:
    """Publish, having first looked for approvals that have lapsed or hold again."""
    from stepwell.core.workflows import flows

    queue = load_queue(project)
    if queue.active and not project.config_error:
        flows.settle(project, actor, queue.active, with_work=with_work)
    publish(project, queue)


def why_no_commit(project: Project) -> str | None:
    """Why an agent may not commit the work as it stands."""
    guard = hook_state.read_guard(project.layout)
    if guard is None:
        return None
    if not guard.commits:
        return f"task {guard.ref} needs a person's approval before a commit. `stepwell flow advance` asks for it."
    if guard.approved_work and guard.approved_work != subjects.current(project, "work", guard.task):
        return f"the work of task {guard.ref} has changed since its commit was approved. `stepwell done` asks again."
    return None


def require_may_commit(project: Project, actor: Actor) -> None:
    """For `stepwell commit`, which must keep to a commit gate where no hook runs."""
    if actor.in_agent and (reason := why_no_commit(project)):
        raise Refused("commit-gate", f"Nothing was committed: {reason}", "`stepwell flow status` says what to do next.")


def _with_stage(project: Project, guard: hook_state.Guard, flow: Flow) -> hook_state.Guard:
    from stepwell.core.workflows import flows

    # Taken before the plan is read, so that a write in between is noticed later.
    mark = hook_state.file_mark(project.layout.at(subjects.path_of("plan", flow.task)))
    owed = flows.owed_gate(project, flow, guard.ref, with_work=False)
    return guard.replace(
        stage=flow.stage.name,
        writes=flows.writable(project, flow, frozen=owed is not None),
        stage_work=flow.work,
        commits=flow.stage.commits and not owed,
        approved_work=flow.approved_work,
        owed=owed.context if owed else "",
        plan_mark=mark if flow.rests_on_plan else None,
    )
