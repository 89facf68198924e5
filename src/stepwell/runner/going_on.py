"""Going on from kept work: an earlier attempt's, or what an earlier run parked and a person has answered."""

from __future__ import annotations

from contextlib import suppress

from stepwell.core import task_folders
from stepwell.core.content import read_content
from stepwell.core.parked_questions import has_commit, is_answered
from stepwell.core.proof.scratch import submodules
from stepwell.core.workflows import advancing
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused
from stepwell.model.gate import Gate
from stepwell.model.task import Task
from stepwell.runner.attempt import Attempt
from stepwell.runner.worktrees import BRANCH_PREFIX
from stepwell.store.layout import RECORDS, Layout, is_under
from stepwell.store.project import Project
from stepwell.store.state import flow_runs, run_results
from stepwell.system import trees
from stepwell.system.git import Git
from stepwell.system.nested import declared

_ENDED_FLOWS = 50
_MARKERS = (b"<<<<<<< ", b">>>>>>> ")


def with_its_past(project: Project, attempt: Attempt) -> Attempt:
    """A run's first attempt at a task, with what earlier runs left of it."""
    result = run_results.read(project, attempt.task)
    if result is None:
        return attempt
    attempt = attempt.replace(sessions=result.attempts, cost_before=result.cost)
    if result.state == "repair" and has_commit(project, result):
        touched = work_paths(list(trees.differences(project.git, f"{result.commit}^", str(result.commit))))
        return attempt.replace(
            setbacks=["conflict"], earlier_failure=result.reason, earlier_work=result.commit, touched=touched
        )
    gate = result.gate if result.gate and result.gate.verdict != "waiting" else None
    if result.state != "parked" or not (gate or is_answered(project, result)):
        return attempt
    return attempt.replace(
        earlier_work=result.commit,
        earlier_name=(result.branch or "").removeprefix(BRANCH_PREFIX),
        answer=_answer_to(gate) if gate else f"A person has answered your question ({result.question}); see the notes.",
        last_message=result.last_message,
    )


def reopen_flow(project: Project, task_id: str) -> None:
    """`done` ended the workflow of work that then did not land. Its stages and approvals still hold."""
    if flow_runs.read_flow(project, task_id):
        return
    flow = next((each for each in reversed(flow_runs.history(project, _ENDED_FLOWS)) if each.task == task_id), None)
    if flow and flow.outcome == "completed":
        with project.writing():
            flow_runs.save_flow(project, flow.replace(ended_at=None, outcome=None))


def carry_over(project: Project, checkout: Layout, task: Task, attempt: Attempt) -> Attempt:
    """Put the earlier work into the worktree, uncommitted, with markers where it conflicts with what has landed."""
    git = project.git
    if not (attempt.earlier_work and git.resolve(f"{attempt.earlier_work}^{{commit}}")):
        return attempt
    task_folders.tidy(project, task.id)  # its blank notes would be in the way of the written ones
    try:
        conflicts = apply_change(git, attempt.earlier_work)
    except Refused:
        git.run("reset", "--quiet", "--merge")
        task_folders.lay_out(project, task, is_new=True)
        return attempt
    if attempt.path in conflicts:  # with markers, the task could not be read
        git.run("restore", "--source=HEAD", "--staged", "--worktree", "--", f":(literal){attempt.path}")
    if declared(project.root):
        with suppress(Refused):  # the agent is told of the same failure, and can fix it
            submodules.check_out(checkout.root, project.root)
    git.run("reset", "--quiet", "--mixed")
    task_folders.lay_out(project, task, is_new=True)
    unresolved = with_markers(project, attempt.base, attempt.contested)
    conflicts = [path for path in dict.fromkeys([*conflicts, *unresolved]) if path != attempt.path]
    contested = list(dict.fromkeys([*attempt.contested, *conflicts]))
    return attempt.replace(carried=True, conflicts=conflicts, contested=contested)


def pass_gate(project: Project, actor: Actor, attempt: Attempt) -> Attempt:
    """Take up the workflow where it was left. Where only `done` was held up, no agent is needed."""
    result = run_results.read(project, attempt.task) if attempt.answer and not attempt.setbacks else None
    gate = result.gate if result else None
    flow = flow_runs.read_flow(project, attempt.task)
    # What was carried over was written in earlier stages, unless the gate said otherwise.
    if flow and attempt.carried and not (gate and gate.kind == "changed-files" and gate.verdict != "approved"):
        with project.writing():
            flow_runs.save_flow(project, flow.replace(work=read_content(project).work))
    if not (gate and gate.verdict == "approved") or attempt.conflicts:
        return attempt
    if gate.move:
        with suppress(Refused):  # the agent meets the same refusal, with its hint
            advancing.advance(project, actor, gate.move, progress=None)
        return attempt
    # A waiver is part of the agent's own command line.
    was_closing = gate.covers == "work" and gate.kind != "waiver" and (flow is None or flow.stage.end)
    return attempt.replace(needs_agent=not (was_closing and attempt.carried))


def apply_change(git: Git, commit: str) -> list[str]:
    """Stage a commit's change. Returns the paths with conflicts, and refuses if git could not even try."""
    code, _, error = git.call("-c", "rerere.enabled=false", "cherry-pick", "--no-commit", commit)
    conflicts = git.fields("diff", "-z", "--name-only", "--diff-filter=U") if code else []
    if code and not conflicts:
        raise Refused("conflict", f"git could not apply the change: {error.strip()}")
    return conflicts


def with_markers(project: Project, base: str, paths: list[str]) -> list[str]:
    """Those of these files that have more conflict markers than they had at `base`."""

    def count(content: bytes) -> int:
        return sum(line.startswith(_MARKERS) for line in content.splitlines())

    marked = []
    for path in paths:
        with suppress(OSError), open(project.layout.at(path), "rb") as file:
            found = count(file.read())
            if found and found > count((project.git.show(base, path) or "").encode(errors="replace")):
                marked.append(path)
    return marked


def work_paths(paths: list[str]) -> list[str]:
    return [path for path in paths if not is_under(path, RECORDS)]


def _answer_to(gate: Gate) -> str:
    if gate.verdict == "approved":
        return (
            f"This task waited at a gate, and a person has approved: {gate.question} {gate.context} "
            "If a command of yours was refused for that, run it again."
        )
    return f"This task waited at a gate: {gate.question} A person has rejected that: {gate.reason}."
