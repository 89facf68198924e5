"""What a person can do about an item. The commands and the board both call these.

`shown` is the digest of the detail that the person saw. `route` says how they answered: `terminal`, `board` or `agent`.
Only `approve` leaves it to the caller to make sure that a person is calling.
"""

from __future__ import annotations

from stepwell.core import notes
from stepwell.core.checks import Progress, silent
from stepwell.core.queue import load_queue
from stepwell.model.actor import Actor
from stepwell.model.errors import Refused, WrongUsage
from stepwell.model.task import Task
from stepwell.review import accept as accepting
from stepwell.review import gate_answers, permission, reopening, take_off, versions
from stepwell.review import undo as undoing
from stepwell.review.detail import detail_of
from stepwell.review.finished import name_of
from stepwell.review.gate_answers import RUN_GOES_ON
from stepwell.review.item import Outcome
from stepwell.review.landed import find_landed, run_branches
from stepwell.review.waiting_gates import digest_of, gates_named
from stepwell.store.project import Project
from stepwell.store.state import run_results, sent_back


def approve(project: Project, actor: Actor, ref: str, *, route: str, shown: str | None = None) -> Outcome:
    placed = gate_answers.find(project, actor, ref)
    permission.require_as_shown(shown, digest_of(project, placed))
    answered = gate_answers.approve(project, actor, placed, route=route)
    lines = (f"Approved: {placed.gate.question}", answered.held_up if placed.worktree else RUN_GOES_ON)
    return Outcome(text="\n".join(filter(None, lines)), data=gate_answers.as_json(answered))


def reject(
    project: Project,
    actor: Actor,
    ref: str | None,
    reason: str,
    *,
    route: str,
    shown: str | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Without `ref` it is only ever about a gate."""
    if not reason.strip():
        raise WrongUsage("The reason is empty.", "Say what should change.")
    if ref and not gates_named(project, ref) and find_landed(run_branches(project), ref):
        return take_off.reject(project, actor, ref, reason, shown, progress)
    try:
        placed = gate_answers.find(project, actor, ref)
    except Refused as refusal:
        if not ref or refusal.code != "no-gate" or len(found := load_queue(project).matching(ref)) != 1:
            raise
        return _reject_without_gate(project, actor, found[0], reason, shown) or _refuse(found[0], refusal)
    permission.require_as_shown(shown, digest_of(project, placed))
    answered = gate_answers.reject(project, actor, placed, reason, route=route)
    lines = [f"Rejected: {placed.gate.question}", f"Reason: {answered.gate.reason}"]
    return Outcome(text="\n".join(lines + [RUN_GOES_ON] * (not placed.worktree)), data=gate_answers.as_json(answered))


def accept(
    project: Project, actor: Actor, refs: list[str], *, shown: dict[str, str] | None = None, progress: Progress = silent
) -> Outcome:
    """With no `refs`, all landed work; `shown`, if given, must then name all of it."""
    return accepting.accept(project, actor, refs, shown, progress)


def undo(
    project: Project, actor: Actor, ref: str, reason: str = "", *, shown: str | None = None, progress: Progress = silent
) -> Outcome:
    return undoing.undo(project, actor, ref, reason, shown, progress)


def note(project: Project, actor: Actor, ref: str, text: str, *, shown: str | None = None) -> Outcome:
    detail = detail_of(project, ref)
    permission.require_as_shown(shown, detail.digest)
    item = detail.item
    written = notes.add(project, actor, item.id, text)
    answers_a_run = item.kind == "question" and item.branch and not actor.in_agent
    said = f"Noted on {item.ref} ({item.title})." + f" {RUN_GOES_ON}" * bool(answers_a_run)
    return Outcome(text=said, data={"id": item.id, "note": written.as_dict()})


def reopen(project: Project, actor: Actor, ref: str, reason: str = "", *, shown: str | None = None) -> Outcome:
    if shown is not None:
        permission.require_as_shown(shown, detail_of(project, ref).digest)
    done = reopening.reopen(project, actor, ref, reason)
    return Outcome(text=f"Reopened {name_of(done.task)}. {done.warning}".strip(), data={"id": done.task.id})


def _reject_without_gate(project: Project, actor: Actor, task: Task, reason: str, shown: str | None) -> Outcome | None:
    """A parked task starts afresh. The retry of an interrupted rejection finds its work done."""
    result = run_results.read(project, task.id)
    if load_queue(project).status_of(task) != "parked":
        if not (task.is_open and result and (result.state, result.reason) == ("taken-off", reason.strip())):
            return None
        return Outcome(text=f"{name_of(task)} was sent back already.", data={"id": task.id})
    permission.require_outside_run(project, actor, "reject")
    if shown is not None:
        permission.require_as_shown(shown, detail_of(project, task.id).digest)
    version, branch = versions.of_parked(project, task.id), versions.parked_branch(project, task.id)
    with project.writing():
        notes.send_back(project, actor, task.id, reason)
        run_results.note_taken_off(project, task.id, reason=reason.strip(), branch=branch)
        if version:
            sent_back.save(project, version.replace(reason=reason))
    kept = f" Its work is kept on {branch}." if branch else ""
    text = f"Sent back {name_of(task)}. The next `stepwell run` starts it afresh.{kept}"
    return Outcome(text=text, data={"id": task.id, "reopened": [task.id], "kept": {task.id: branch} if branch else {}})


def _refuse(task: Task, refusal: Refused) -> Outcome:
    if task.status == "done":
        refusal.hint = f"It is done on this branch. `stepwell undo {task.id} --reason TEXT` takes it back."
    raise refusal
