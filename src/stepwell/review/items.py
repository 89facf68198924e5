"""The one list of what waits for a person."""

from __future__ import annotations

from typing import Any

from stepwell.core import notes
from stepwell.core.queue import load_queue
from stepwell.model.proof import proof_of
from stepwell.model.queue import Queue
from stepwell.model.task import Task
from stepwell.model.text import one_line
from stepwell.review import doubts
from stepwell.review.item import KINDS, Item, ref_asked_about
from stepwell.review.landed import Branch, run_branches
from stepwell.review.waiting_gates import PlacedGate, in_worktree, is_worktree, task_of, waiting_gates
from stepwell.store.project import Project
from stepwell.store.records import note_files
from stepwell.store.state import parked, run_results
from stepwell.store.state.run_results import RunResult

_ARGUMENTS = {"reject": " --reason TEXT", "note": " TEXT"}


def list_items(project: Project, branches: list[Branch] | None = None) -> list[Item]:
    """From every worktree and run of the clone, doubtful work first. A task is listed once, for what is most urgent."""
    queue = load_queue(project)
    found: dict[str, Item] = {}
    for item in (
        *(gate_item(project, placed) for placed in waiting_gates(project)),
        *_questions(project, queue),
        *(
            closed_item(project, each.task, each.closing, branch.name)
            for branch in (run_branches(project) if branches is None else branches)
            for each in branch.waiting
        ),
        *_parked(project, queue),
    ):
        found.setdefault(item.id, item)
    return sorted(found.values(), key=lambda item: (-len(item.doubts), KINDS.index(item.kind)))


def gate_item(project: Project, placed: PlacedGate) -> Item:
    gate = placed.gate
    item = _item("gate", gate.target, task_of(project, placed), gate.question, "approve", "reject")
    if ref := ref_asked_about(gate):
        about = [task.title for task in load_queue(project).matching(ref)]
        item = item.replace(title=f"An agent asks to {gate.kind}: {about[0] if about else 'landed work'}")
    if placed.worktree is None:
        return _from_run(project, item)
    return item.replace(worktree=None if placed.worktree == project.root else placed.worktree)


def closed_item(project: Project, task: Task, closing: dict[str, Any], branch: str | None) -> Item:
    """Landed on `branch` or, with None, done on this one."""
    proof, result = proof_of(closing), run_results.read(project, task.id)
    summary = f"{task.result or 'done'}{', proven' if proof and proof.proven else ''}"
    verbs = ("accept", "reject") if branch else ("undo",)
    return _item("landed" if branch else "done", task.id, task, summary, *verbs).replace(
        proof=proof,
        result=task.result,
        doubts=doubts.doubts_in(closing),
        remarks=doubts.remarks_on(closing),
        branch=branch,
        cost_usd=(result and result.cost) or doubts.cost_in(closing),
    )


def _questions(project: Project, queue: Queue) -> list[Item]:
    """A run's agent may ask too, but its question waits only once the task is parked."""
    claimed = (claim.worktree for claim in queue.claims.values() if claim.owner != f"run-{claim.task}")
    items = []
    for root in (each for each in dict.fromkeys([project.root, *claimed]) if is_worktree(project, each)):
        with in_worktree(project, root) as there:
            tasks = queue.by_id if there is project else load_queue(there).by_id
            for task in tasks.open_among(note_files.tasks_with_notes(there.layout)):
                if question := notes.open_question(task.id, there.layout, *notes.places_of(project, task.id)):
                    item = _item("question", task.id, task, question.text, "note")
                    items.append(item.replace(worktree=None if there is project else root))
    return items


def _parked(project: Project, queue: Queue) -> list[Item]:
    items = []
    for task_id, reason in queue.parked.items():
        task, result = queue.by_id.get(task_id), run_results.read(project, task_id)
        if task and queue.status_of(task) != "parked":
            continue
        if not (result and result.state == "parked" and result.question):
            items.append(_from_run(project, _item("parked", task_id, task, reason, "reopen", "reject")))
        elif not _is_answered(project, result):
            items.append(_from_run(project, _item("question", task_id, task, result.question, "note")))
    return items


def _is_answered(project: Project, result: RunResult) -> bool:
    """The task then waits for the next run, not for a person."""
    asked = notes.in_commit(project, result.commit, result.task) if result.commit else []
    return bool(asked) and not notes.open_question(result.task, project.layout, besides=asked)


def _from_run(project: Project, item: Item) -> Item:
    result = run_results.read(project, item.id)
    branch = (result and result.branch) or parked.branch_of(project, item.id)
    return item.replace(branch=branch, cost_usd=(result and result.cost) or None)


def _item(kind: str, target: str, task: Task | None, summary: str, *verbs: str) -> Item:
    return Item(
        id=target,
        kind=kind,
        title=task.title if task else target,
        summary=one_line(summary),
        actions=[f"stepwell {verb} {target}{_ARGUMENTS.get(verb, '')}" for verb in verbs],
        verbs=list(verbs),
        step=task.step if task else None,
    )
