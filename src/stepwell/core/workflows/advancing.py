"""Moving a task from one stage to the next."""

from __future__ import annotations

import time
from collections.abc import Sequence

from stepwell.core import acceptance, approvals, checks, claiming, subjects
from stepwell.core.changed_checks import changed_checks_gate
from stepwell.core.checks import Progress, silent
from stepwell.core.content import has_commits, read_content, split_changes
from stepwell.core.proof.test_files import belongs_to_tests
from stepwell.core.queue import load_queue
from stepwell.core.workflows import flows
from stepwell.core.workflows.review_rounds import gate_on_going_back
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.flow import Flow, Visit
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.model.text import did_you_mean, some_of
from stepwell.model.workflow import stage_of
from stepwell.model.writable import may_write
from stepwell.store.project import Project
from stepwell.store.state import claims, events, flow_runs
from stepwell.system import trees

_SKIPPING = "Skipping to a later stage needs approval."


def active_flow(project: Project) -> tuple[Task, Flow]:
    queue = load_queue(project)
    task = claiming.named_or_active(queue, None) if queue.active_claim else None
    flow = flow_runs.read_flow(project, task.id) if task else None
    if not (task and flow):
        message = f"Task {task.ref} is in no workflow." if task else "No workflow is under way in this worktree."
        raise Refused("no-flow", message, "`stepwell flow start NAME` begins one; `stepwell flow list` names them.")
    return task, flow


def advance(
    project: Project,
    actor: Actor,
    stage: str | None = None,
    progress: Progress | None = silent,
    *,
    waive: Sequence[str] = (),
) -> Flow:
    """Move to `stage`, by default along the usual way. With no `progress`, checks are looked up and never run."""
    task, flow = active_flow(project)
    target = _target(flow, stage)
    chart, origin = flow.chart, flow.place
    way, been = chart.declared(origin, target), [visit.place for visit in flow.trail]
    is_back = chart.leads_back(origin, target) if way else target in been
    retraces = is_back and target in been and not (way and way.mode == "approval")
    needs, is_gated = [*flow.stage.needs, *way.needs] if way else [], bool(way and way.mode == "approval")
    runs_checks = "green" in needs or bool(way and way.checks_first and progress)
    if waive and not (is_gated and runs_checks):
        hint = "Leave it out. To pass a stage whose checks cannot turn green, name a later stage, which needs approval."
        raise WrongUsage("`--waive` is for a gate that runs the checks first, and this move has none.", hint)
    if not is_back:
        require_settled(project, actor, task)
        _require_needs(project, task, needs)
        if runs_checks:
            _require_green(project, actor, task, progress, waive, is_gated=is_gated)
    elif actor.in_agent and (limit := gate_on_going_back(project, flow, task.ref, target)):
        approvals.require(project, actor, limit)
    gate = None if retraces else flows.gate_on(project, flow, task.ref, origin, target)
    if gate and waive:
        gate = gate.replace(context=f"{gate.context} These checks were left out: {', '.join(waive)}.")
    approval = approvals.as_record(approvals.require(project, actor, gate)) if gate else None
    with project.writing():
        task, flow = active_flow(project)
        if [visit.place for visit in flow.trail] != been:
            raise Refused(
                "moved", f"Task {task.ref} has moved to {flow.stage.name} meanwhile.", "`stepwell flow status`"
            )
        flows.drop_gates(project, flow)
        if retraces:
            *trail, last = flow.trail[: len(been) - been[::-1].index(target)]
            moved = flow.replace(trail=[*trail, last.replace(at=time.time())])
        else:
            moved = flow.replace(trail=[*flow.trail, Visit(place=target, at=time.time(), approval=approval)])
        # Going back from one limited stage to another must not hide what was changed in the first.
        if not (is_back and flow.stage.writes is not None) and moved.stage.writes is not None:
            moved = moved.replace(work=read_content(project).work)
        flow_runs.save_flow(project, moved)
        flows.settle(project, actor, task, with_work=False)
    summary = f"stage {flow.stage.name} -> {moved.stage.name}"
    events.record(project.layout, actor, "transition", summary, task=task.id, workflow=moved.workflow.name)
    return moved


def require_settled(project: Project, actor: Actor, task: Task) -> None:
    """Refuses while an approval is owed, or while files have changed that the stage may not write."""
    if owed := flows.settle(project, actor, task):
        approvals.require(project, actor, owed)
    flow = flow_runs.read_flow(project, task.id)
    if flow is None or flow.stage.writes is None or (work := read_content(project).work) == flow.work:
        return
    if project.git.resolve(f"{flow.work}^{{tree}}") is None:
        return  # git has pruned what the stage began with
    changed = [
        path
        for path in trees.differences(project.git, flow.work, work)
        if not may_write(flow.stage.writes, path, belongs_to_tests)
    ]
    if changed:
        gate = Gate(
            kind="changed-files",
            target=task.id,
            subject=approvals.digest(flow.work, work),
            context=f"Stage {flow.stage.name} is read-only, yet these files changed during it: {some_of(changed)}.",
            question=f"Let task {task.ref} go on with the files changed during {flow.stage.name}?",
            # A plain `git restore` would go back to HEAD, and lose the work of earlier stages.
            recommendation=(
                "Approve if you made those changes. Otherwise have them put back, which needs no approval: "
                f"`git restore --source {flow.work[:12]} -- PATH` for a changed file, and `rm` for a new one."
            ),
            covers="work",
            seen=work,
        )
        approvals.require(project, actor, gate)


def _target(flow: Flow, stage: str | None) -> str:
    ways = [way.to for way in flow.stage.next]
    choices = f"From {flow.stage.name} the workflow leads to: {', '.join(map(stage_of, ways)) or 'nothing'}."
    if stage is None:
        if way := flow.chart.usual_way(flow.place):
            return way.to
        if flow.stage.end:
            raise Refused("last-stage", f"Stage {flow.stage.name} is the last.", "`stepwell done` closes the task.")
        raise Refused("which-stage", choices, "Name one: `stepwell flow advance STAGE`.")
    own = [f"{flow.workflow.name}.{name}" for name in flow.workflow.stage_names]
    places = [*ways, *own, *(visit.place for visit in reversed(flow.trail))]
    target = next((place for place in places if stage.lower() in (place, stage_of(place))), None)
    if target is None:
        guess = did_you_mean(stage.lower(), [stage_of(place) for place in places])
        raise Refused("no-such-stage", f"Workflow {flow.workflow.name} has no stage `{stage}`.{guess}", choices)
    if target == flow.place:
        raise Refused("same-stage", f"The task is already at stage {flow.stage.name}.", choices)
    return target


def _require_needs(project: Project, task: Task, needs: list[str]) -> None:
    for need in ("plan", "notes"):
        if need in needs and not subjects.read(project, need, task.id).strip():
            message = f"Nothing is written in {subjects.path_of(need, task.id)} yet."
            raise Refused(f"no-{need}", message, f"Write the {need} there, then run `stepwell flow advance` again.")
    baseline = claims.read_baseline(project, task.id)
    if "changes" in needs and baseline:
        content = read_content(project)
        if not (split_changes(content, baseline, [])[0] or has_commits(project, content, baseline)):
            raise Refused(
                "nothing-changed",
                f"Nothing has changed since task {task.ref} started.",
                "Make the change, then run `stepwell flow advance` again.",
            )


def _require_green(
    project: Project, actor: Actor, task: Task, progress: Progress | None, waive: Sequence[str], *, is_gated: bool
) -> None:
    baseline = claims.read_baseline(project, task.id)
    if baseline and (gate := changed_checks_gate(project, task, baseline)):
        approvals.require(project, actor, gate)
    if progress:
        owed = [*project.config.checks, *acceptance.checks_of(project, task)]
        names = [check.name for check in owed]
        if unknown := [name for name in waive if name not in names]:
            raise WrongUsage(f"There is no check `{unknown[0]}` to waive.", f"The checks are: {some_of(names, 20)}.")
        results, _ = checks.verify(project, actor, [each for each in owed if each.name not in waive], progress=progress)
        way_out = "If it cannot pass, `--waive CHECK` asks the person anyway." if is_gated else _SKIPPING
        checks.require_green(results, f"Fix the cause and run `stepwell flow advance` again. {way_out}")
    elif not checks.are_green(project):
        raise Refused(
            "no-evidence",
            "The checks have not passed on the files as they are now.",
            "Run `stepwell flow advance`, with the same flags as before.",
        )
