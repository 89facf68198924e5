"""The last steps: an attempt's worktree goes, and the job's result is written down."""

from __future__ import annotations

import json
import time

from stepwell.core import task_patch
from stepwell.model.gate import Gate
from stepwell.runner.attempt import Attempt
from stepwell.runner.ledger import phase_of_job
from stepwell.runner.worker import Interrupted, Worker
from stepwell.runner.worktrees import BRANCH_PREFIX, opened
from stepwell.store.state import run_results
from stepwell.store.state.run_results import RunResult


def tidy(worker: Worker, attempt: Attempt) -> Attempt:
    """Work that did not land stays on the attempt's branch. An earlier branch goes once later work holds all of it."""
    git, has_landed = worker.run_branch.git, attempt.outcome == "landed"
    is_kept = not has_landed and attempt.commit and git.resolve(f"{attempt.commit}^{{commit}}")
    if attempt.name:
        worker.worktrees.discard(attempt.name, held=attempt.held, keep=attempt.commit if is_kept else None, reuse=True)
    if attempt.carried and (has_landed or (is_kept and not attempt.conflicts)):
        for name in filter(None, [attempt.earlier_name, *(attempt.superseded if has_landed else ())]):
            if not worker.worktrees.is_kept(name):
                git.run("update-ref", "-d", f"refs/heads/{BRANCH_PREFIX}{name}")
    return attempt


def finish(worker: Worker, attempt: Attempt) -> Attempt:
    state, reason, git = attempt.outcome, attempt.reason, worker.run_branch.git
    names = [] if state == "landed" else [*attempt.superseded, attempt.earlier_name, attempt.name]
    if attempt.contested and not (attempt.gate or attempt.question):
        names.sort(key=lambda name: name == attempt.unmarked)  # a person is better off with that than with markers
    kept = [BRANCH_PREFIX + name for name in names if name and git.resolve(f"refs/heads/{BRANCH_PREFIX}{name}")]
    branch = kept[-1] if kept else None
    if branch:
        worker.run_branch.publish(branch)
    if state != "landed" and attempt.earlier_failure:
        reason += f"\n{'The first attempt failed' if attempt.setbacks == ['failed'] else 'Before that'}: "
        reason += attempt.earlier_failure
    if state == "skipped" and branch and (branch == attempt.branch or attempt.setbacks):
        state = "parked"  # somebody has to decide about that work
    # PostgreSQL stores neither NUL nor a file name's stray bytes.
    reason = reason.replace("\0", "").encode(errors="replace").decode()
    has_result = state != "skipped" and not phase_of_job(attempt.task)
    result = json.dumps(_result(worker, attempt, reason, kept).as_dict()) if has_result else ""
    ending = {"state": state, "reason": reason, "branch": branch, "result": result, "ended_at": time.time()}
    if not worker.ledger.update(attempt.task, **ending):
        raise Interrupted
    return attempt


def _result(worker: Worker, attempt: Attempt, reason: str, kept: list[str]) -> RunResult:
    has_landed, git = attempt.outcome == "landed", worker.run_branch.git
    commit = attempt.landed_as if has_landed else git.resolve(f"refs/heads/{kept[-1]}") if kept else None
    base = commit and git.resolve(f"{commit}^")
    with opened(worker.layout.root) as project:
        before = run_results.read(project, attempt.task) or RunResult(task=attempt.task, state="parked")
        patch = task_patch.between(project, base, commit) if commit and not has_landed else ""
    still_kept = [branch for branch in before.kept if git.resolve(f"refs/heads/{branch}")]
    standing = [gate for gate in before.approved if gate.covers != "work" or patch == before.patch]
    return RunResult(
        task=attempt.task,
        state="landed" if has_landed else "parked",
        run_branch=worker.run_branch.branch,
        commit=commit,
        base=base,
        branch=kept[-1] if kept else None,
        kept=list(dict.fromkeys([*still_kept, *kept])),
        reason=reason,
        gate=Gate(**attempt.gate) if attempt.gate else None,
        question=attempt.question,
        approvals=[] if has_landed else standing,
        patch=patch,
        cost=worker.cost_of(attempt),
        attempts=attempt.sessions,
        last_message=attempt.last_message,
    )
